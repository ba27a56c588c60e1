"""Canonical names for the summed indices of one connected product.

Whatever this returns is only a renaming of what it was given, so a poor choice can cost a proof
but never make a false one.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise

Rational = int | Fraction
Indices = tuple[int, ...]
Factor = tuple[int, Indices, Rational]  # a head, at these indices, to this power
Component = tuple[Factor, ...]  # a product summed over its indices −1, −2, …


def canonical(factors: Sequence[Factor], orient: Callable[[int, Indices], Indices]) -> Component:
    """Rename the negative indices by their role alone. `orient` applies a head's symmetries."""
    colours = {index: -1 for _, indices, _ in factors for index in indices if index < 0}
    while len(set(colours.values())) < len(colours):
        refined = _refine(factors, colours, orient)
        if len(set(refined.values())) == len(set(colours.values())):
            # Indices that nothing tells apart are nearly always interchangeable: single out any one.
            shared = sorted(refined.values())
            tied = next(a for a, b in pairwise(shared) if a == b)
            chosen = next(index for index in refined if refined[index] == tied)
            refined = {index: 2 * colour + (index == chosen) for index, colour in refined.items()}
        colours = refined
    names = {index: -rank for rank, index in enumerate(sorted(colours, key=colours.__getitem__), 1)}
    powers: dict[tuple[int, Indices], Rational] = {}
    for head, indices, power in factors:
        key = head, orient(head, tuple(map(names.get, indices, indices)))
        powers[key] = powers.get(key, 0) + power
    return tuple(sorted([(head, indices, power) for (head, indices), power in powers.items()]))


def _refine(
    factors: Sequence[Factor], colours: dict[int, int], orient: Callable[[int, Indices], Indices]
) -> dict[int, int]:
    itself = min(colours.values()) - 1
    roles = {}
    for summed, colour in colours.items():
        marked = colours | {summed: itself}
        seen = [
            (head, orient(head, tuple(map(marked.get, indices, indices))), power)
            for head, indices, power in factors
            if summed in indices
        ]
        roles[summed] = colour, tuple(sorted(seen))
    ranks = {role: -rank for rank, role in enumerate(sorted(set(roles.values())), 1)}
    return {summed: ranks[role] for summed, role in roles.items()}
