"""Let items that declare an unknown function: g: ℝ → ℝ, K: ℝᵈ × ℝᵈ → ℝ."""

import re
from typing import TYPE_CHECKING

from symreg.expr import ONE
from symreg.notation.knowledge import Declared, Signature, name_in
from symreg.notation.spaces import Space, space_in
from symreg.notation.syntax import EMPTY

if TYPE_CHECKING:
    from symreg.notation.items import Item

_SMOOTH = (
    r"(?:is|are|an?|any|be|twice|continuously|differentiable|smooth|arbitrary|unknown|functions?|entrywise|elementwise)"
)
_SIGNATURE = re.compile(
    r"(?P<names>[^:=]+?)\s*(?::|\\colon)(?P<domain>[^:=]+?)(?:-+>|→|⟶|\\(?:to|(?:long)?rightarrow|mapsto)(?![a-z]))"
    r"\s*(?P<result>.+?)(?:,? (?P<words>[a-z]{2}[a-z ,-]*))?"
)
_FACTORS = re.compile(r"(?:\\times|×|\sx\s|,)\s*(?=\\math|\\R|[Rℝ])")


def is_signature(text: str) -> bool:
    return "=" not in text and _SIGNATURE.fullmatch(text.strip()) is not None


def declare(item: "Item", text: str) -> bool:
    """Whether `text` is such an item."""
    found, known = _SIGNATURE.fullmatch(text), item.known
    if not found:
        return False
    domains, result = [space_in(part) for part in _FACTORS.split(found["domain"])], space_in(found["result"])
    links = [link for trait in result.traits for link in trait(EMPTY)]
    is_positive = [(link.operator, link.rhs.text) for link in links] == [(">", "0")]
    if (links and not is_positive) or not re.fullmatch(rf"(?:{_SMOOTH}|[ ,]|and)*", found["words"] or ""):
        known.caveats[f'of "{text}", only the shapes were used'] = None
    signature = Signature(tuple(map(_shape, domains)), _shape(result), is_positive)
    for subject in item.subjects(found["names"]):
        name = name_in(subject)
        known.signatures[name.key] = signature
        known.words.add(name.look.base)
    for shape in (*signature.parameters, signature.result):
        known.sizes.update(name for size in (shape.rows, shape.cols) if size for name in size.names)
    return True


def _shape(space: Space) -> Declared:
    return space.shape or Declared(ONE, ONE)
