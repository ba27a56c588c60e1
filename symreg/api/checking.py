"""`symreg.check`: the verdict on one claim."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from symreg.errors import SymregError
from symreg.expr import Shape
from symreg.notation.bare_names import BareNames
from symreg.notation.printing import Declaration, unicode
from symreg.reports.data import finding_data, shapes_data
from symreg.reports.findings import Finding, claim_finding, declarations
from symreg.reports.terminal import Terminal
from symreg.reports.text import claim_text
from symreg.verify.judgement import Judgement, Mistake, Verdict
from symreg.verify.text import judge_text

_WORST_FIRST = (Verdict.UNREADABLE, Verdict.TESTED, Verdict.PROVED)


class CheckResult:
    """The verdict on a claim, with its evidence. True only when proved.

    A chain such as a = b = c is judged link by link. The result speaks of its first wrong link or,
    if none is wrong, of its weakest; `links` has them all.
    """

    def __init__(self, judgements: Sequence[Judgement], shapes: Mapping[str, Shape], text: str = "") -> None:
        self._judgements, self._text = judgements, text
        self._decisive = min(judgements, key=lambda j: -1 if j.verdict.is_wrong else _WORST_FIRST.index(j.verdict))
        self.shapes = dict(shapes)
        self.verdict: Verdict = self._decisive.verdict
        self.mistake: Mistake | None = self._decisive.mistake
        self.message = self._decisive.message

    @property
    def links(self) -> list["CheckResult"]:
        return [CheckResult([judgement], self.shapes, self._text) for judgement in self._judgements]

    @property
    def read_as(self) -> str | None:
        return unicode(self._decisive.claim) if self._decisive.claim else None

    @property
    def conditions(self) -> list[str]:
        """What must hold for the sides to be defined, such as "XᵀX is invertible". Each can be given to `let`."""
        return list(dict.fromkeys(unicode(item) for judgement in self._judgements for item in judgement.conditions))

    @property
    def repair(self) -> str | None:
        """A corrected claim, which has been proved."""
        return unicode(self._decisive.repair) if self._decisive.repair else None

    @cached_property
    def counterexample(self) -> dict[str, Any] | None:
        """The sizes as integers, and the values as SymPy matrices and numbers."""
        return self._decisive.counterexample.to_sympy() if self._decisive.counterexample else None

    def to_dict(self, *, hints: bool = False) -> dict[str, Any]:
        """What `symreg check --json` prints."""
        whole = finding_data(claim_finding(self._decisive, self._text, hints=hints))
        extra = {"conditions": self.conditions, "span": self._decisive.span, "shapes": shapes_data(self.shapes)}
        return {"claim": self._text} | whole | extra | {"links": list(map(finding_data, self._findings(hints)))}

    def to_text(self, *, hints: bool = False, terminal: Terminal | None = None) -> str:
        return claim_text(self._findings(hints), self._declarations(), terminal or Terminal())

    def _findings(self, hints: bool = False) -> list[Finding]:
        return [claim_finding(judgement, self._text, hints=hints) for judgement in self._judgements]

    def _declarations(self) -> list[Declaration]:
        return list(declarations(self.shapes, (judgement.claim for judgement in self._judgements)).values())

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PROVED

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from symreg.reports.html import render

        return render("claim.html", links=self._findings(), shapes=self._declarations(), summary="")


def check(claim: Any, rhs: Any = None, /, *, let: Iterable[Any] | str = (), layout: str | None = None) -> CheckResult:
    r"""Prove or refute a claim for all dimensions: a text, a SymPy relation, or two SymPy sides.

    `let` declares shapes, assumptions and definitions; what it leaves out is inferred.

    >>> result = check(r"\nabla_x x^T A x = 2Ax")
    >>> result.verdict == "refuted", result.mistake == "needs-assumption"
    (True, True)
    >>> assert check(r"\nabla_x x^T A x = 2Ax", let=["A symmetric"])
    """
    items = (let,) if isinstance(let, str) else tuple(let or ())
    if not isinstance(claim, str):
        from symreg.verify.symbolic import judge_sympy

        return CheckResult(*judge_sympy(claim, rhs, items, layout))
    if rhs is not None:
        raise SymregError('a claim in text is one string, "left = right"; assumptions are given as let=[...]')
    if not all(isinstance(item, str) for item in items):
        raise SymregError('beside a claim in text, each item of let is a text too, such as "A symmetric"')
    claim, *spelt = map(BareNames.of("\n".join((claim, *items))).spelt_out, (claim, *items))
    return CheckResult(*judge_text(claim, spelt, layout), claim)
