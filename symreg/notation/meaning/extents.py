"""How far a function or an exponent reaches where no brackets or braces say it."""

from dataclasses import replace

from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt
from symreg.notation.syntax import (
    Node,
    constant,
    core_of,
    cover,
    factors_of,
    is_name,
    product,
    replaced,
    transposed_part,
)


def extend_functions(attempt: Attempt, parts: list[Node], signs: str) -> tuple[list[Node], str]:
    """An unbracketed log takes one factor, but may be meant to take more, and does in log xᵀAx."""
    for place, part in enumerate(parts[:-1]):
        is_trace_of_brackets = part.text == "trace" and type(core_of(parts[place + 1])) is tree.Group
        if type(part) is not tree.Call or not (part.style == "open" or is_trace_of_brackets):
            continue
        innermost = part
        while type(innermost.args[0]) is tree.Call and innermost.args[0].style == "open":
            innermost = innermost.args[0]
        operand = innermost.args[0]
        juxtaposed = len(signs[place:]) - len(signs[place:].lstrip(" "))
        is_unfinished = innermost.text != "trace" and transposed_part(factors_of(operand)[-1]) is not None
        counts = list(dict.fromkeys([juxtaposed * is_unfinished, 0, 1, juxtaposed]))
        doubt = f"how far this {innermost.text} reaches is unclear: add brackets"
        if count := counts[attempt.ask(("reach", part.span), len(counts), part, doubt)]:
            first = tree.Group("paren", (operand,), operand.span) if type(operand) is tree.Add else operand
            longer = product([first, *parts[place + 1 : place + 1 + count]], signs[place : place + count])
            call = replaced(part, innermost, tree.Call(innermost.text, (longer,), cover(innermost, longer)))
            rest = [*parts[:place], replace(call, style=""), *parts[place + 1 + count :]]
            return extend_functions(attempt, rest, signs[:place] + signs[place + count :])
    return parts, signs


def extend_exponents(attempt: Attempt, parts: list[Node], signs: str) -> tuple[list[Node], str]:
    """Without braces an exponent is one token, but e^-2t and x^1/2 may mean all that is typed without a space."""
    for place, part in enumerate(parts[:-1]):
        if (
            type(part) is not tree.Sup
            or not part.args[0].span[1] < part.args[1].span[0] < part.args[1].span[1] == part.span[1]
        ):
            continue
        (base, exponent), end = part.args, place + 1
        while end < len(parts) and parts[end].span[0] - parts[end - 1].span[1] == {" ": 0, "/": 1}.get(signs[end - 1]):
            end += 1
        if not is_name(base, "e"):
            is_ratio = constant(exponent) in (1, -1) and signs[place] == "/" and type(parts[place + 1]) is tree.Number
            end = min(end, place + 1 + is_ratio)
        doubt = "how far this exponent reaches is unclear: add brackets"
        if end > place + 1 and attempt.ask("long exponents", 2, part, doubt):
            longer = product([exponent, *parts[place + 1 : end]], signs[place : end - 1])
            raised = tree.Sup(args=(base, longer), span=cover(part, longer), style=part.style)
            return extend_exponents(attempt, [*parts[:place], raised, *parts[end:]], signs[:place] + signs[end - 1 :])
    return parts, signs
