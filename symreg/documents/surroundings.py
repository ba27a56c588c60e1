"""What the words and signs around a formula say of how it is put forward."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from symreg.documents.joining import has_relation
from symreg.documents.prose.cues import Cue, changes_the_subject, cues_in, may_be_a_side
from symreg.documents.prose.sentences import Word, words_of
from symreg.documents.source.blocks import Formula, Prose

_CONSTANTS = ("c", "C", "+c", "+C")  # above a sign
_LEADS_TO_A_CONDITION = re.compile(r"(?:only )?(?:if|when|whenever|for|at|as|provided|assuming|since|and)(?: \w+){0,2}")
_UNIT = re.compile(r"(?:%|per ?cent|thousand|[mb]illion|[kKMG]B?|[kKMG]iB|ms|bytes?)(?!\w)")
_AFTERWARDS_LOOSE = re.compile(r"(?:[,(] )?(?:up to|(?:where|with) the (?:2|factor|constant))\b")
_NEXT_CLAUSE = re.compile(r"$|[.;]|(?:, )?(?:and|but|while) (?:if|when)")


def adjoins(formula: Formula, lead: Sequence[str], follows_a_condition: bool) -> bool:
    """After a result, "and" leads to another result."""
    words = " ".join(word for word in lead if word not in ",(")
    is_result = "=" in formula.text.string or lead[:2] == [",", "and"]
    if words.startswith("and") and is_result and not follows_a_condition:
        return Cue.CASE in cues_in(lead)
    return _LEADS_TO_A_CONDITION.fullmatch(words) is not None if words else formula.is_beside or not formula.is_display


def has_words_for_a_side(formula: Formula, parts: Sequence[Word | Formula], lead: Sequence[str]) -> bool:
    if not (formula.text.string.startswith("=") and parts and isinstance(last := parts[-1], Word)):
        return False
    is_in_row = not formula.is_display or last.origin >= formula.opened_at
    is_marked_up = formula.opened_at >= 0  # in bare text, such a formula starts a line
    return is_marked_up and (may_be_a_side(lead) if is_in_row else changes_the_subject(lead))


def ends_a_clause(rest: Sequence[Word | Formula]) -> bool:
    """Then the second formula of "if x < 0, |x| = −x" is no further condition."""
    words = [part.text if isinstance(part, Word) else "_" for part in rest[:3]]
    return _NEXT_CLAUSE.match(" ".join(words)) is not None


def is_question(parts: Sequence[Word | Formula]) -> bool:
    """A question in brackets after the last relation is an aside, and takes nothing back."""
    marks = "".join(part.text if isinstance(part, Word) else "=" * has_relation(part.text.string) for part in parts)
    return "?" in re.sub(r"\([^()=]*\?\)?$", "", marks)


def cues_after(parts: Sequence[Word | Formula]) -> Cue:
    """ "… is false", "… does not hold" and "… or …"; or a row that could be the rest of this one."""
    if parts and isinstance(below := parts[0], Formula) and below.is_stacked and not has_relation(below.text.string):
        return Cue.MAY_GO_ON
    words = [part.text for part in takewhile(lambda part: isinstance(part, Word), parts) if isinstance(part, Word)]
    if (
        (words == ["or"] and parts[1:])
        or words[:1] == ["fails"]
        or Cue.RETRACTS in cues_in([word for word in words if word != ","])
    ):
        return Cue.DENIES
    if _UNIT.match(" ".join(words)):
        return Cue.HAS_A_UNIT
    if {"rounding", "rounded"} & set(words) or _AFTERWARDS_LOOSE.match(" ".join(words)):
        return Cue.LOOSENS
    return cues_in(words[:4]) & Cue.DENIES if words[:1] in (["is"], ["does"]) else _limiting(words)


def cues_beside(remarks: Sequence[Prose | Formula]) -> Cue:
    words = _words_in(remarks)
    if any(each.text.string in _CONSTANTS for each in remarks):
        return Cue.LOOSENS
    return Cue.DENIES if words in (["or"], ["?"]) else cues_in(words) & Cue.SETS_TO_ZERO | _limiting(words)


def _limiting(words: Sequence[str]) -> Cue:
    match [word.lower() for word in words if word not in ",("]:
        case ["otherwise" | "else"] | ["otherwise" | "else", "." | ")", *_]:
            return Cue.IS_LIMITED | Cue.OTHERWISE
        case ["if" | "when" | "whenever" | "unless" | "provided", *_] if words[0].islower() or words[0] in ",(":
            return Cue.IS_LIMITED
    return Cue.NONE


def _words_in(blocks: Iterable[Prose | Formula]) -> list[str]:
    return [word.text for block in blocks if isinstance(block, Prose) for word in words_of(block.text)]
