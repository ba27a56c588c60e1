"""Questions for the class: one choice is proved, and each of the others is a typical mistake that is refuted."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from symreg import expr as e
from symreg.errors import SymregError
from symreg.expr import Claim, Expr, Relation, Statement
from symreg.notation.printing import unicode
from symreg.slides.lecture import Choice, Lecture, Sentence, Setting, Topic, heads
from symreg.slides.mistakes import mistakes
from symreg.verify import Counterexample, Judgement, Verdict, judge
from symreg.verify.steps import Step

_TIE = "\u00a0"
_LABELS = "ABCD"
_MOST_QUESTIONS = 3
_MOST_TRIES = 24
_LONGEST_COUNTEREXAMPLE = 110


class _Question(NamedTuple):
    subject: Expr
    answer: Expr
    assumptions: tuple[Statement, ...]


def questions_on(lecture: Lecture) -> Lecture:
    """The questions, and then their key."""
    asked: list[Topic] = []
    keys: list[Topic] = []
    for question in _results(lecture.steps):
        choices = _choices(question)
        if not choices:
            continue
        number = len(asked) + 1
        given = Setting().introduce([question.subject, question.answer], question.assumptions)
        prompt: Sentence = ("Which of these equals ", question.subject, "?")
        asked.append(
            Topic((f"Question {number}",), (*given, prompt, *(replace(c, note=()) for c in choices)), new_frame=True)
        )
        label = next(choice.label for choice in choices if choice.value is question.answer)
        claim = Claim(Relation("=", question.subject, question.answer), question.assumptions)
        proof = Step(claim.conclusion, (f"the answer is ({label})",), judgement=Judgement(Verdict.PROVED, claim))
        wrong = [choice for choice in choices if choice.label != label]
        keys.append(Topic((f"Answer key: question {number}",), (proof, *wrong), new_frame=True, new_page=number == 1))
        if number == _MOST_QUESTIONS:
            break
    if not asked:
        raise SymregError("there is no proved identity here to ask a question about")
    footer = "Each answer is proved, and each other choice refuted, by symreg"
    return Lecture((*lecture.title, ": questions"), (*asked, *keys), footer)


def _results(steps: list[Step]) -> list[_Question]:
    """Where each chain of equalities starts and ends. Those about a named function are the ones worth asking."""
    ends: dict[Expr, _Question] = {}
    starts = heads(steps)
    for step in steps:
        head = starts.get(id(step)) if step.relation == "=" else None
        if isinstance(head, e.Named) and head.value == step.rhs:
            head = step.lhs  # δ = ∇L = …, where to say what δ is would give the answer away
        if head and step.claim and step.verdict is Verdict.PROVED and not step.claim.premises:
            ends[head] = _Question(head, step.rhs, step.claim.assumptions)
    worked = [end for end in ends.values() if not _has_derivative(end.answer)]
    return [end for end in worked if _is_named(end.subject)] or worked


def _has_derivative(node: Expr) -> bool:
    return any(isinstance(part, e.Derivative) for part in e.walk(node))


def _is_named(node: Expr) -> bool:
    if isinstance(node, e.Derivative):
        return _is_named(node.body)
    return isinstance(node, e.Named) and bool(node.args) and all(isinstance(arg, e.Symbol) for arg in node.args)


def _verdict(left: Expr, right: Expr, question: _Question) -> Verdict:
    return judge(Claim(Relation("=", left, right), question.assumptions), explain=False).verdict


def _choices(question: _Question) -> list[Choice]:
    """None at all, unless the answer is proved and enough different mistakes are refuted."""
    if _verdict(question.subject, question.answer, question) is not Verdict.PROVED:
        return []
    options: list[tuple[Expr, Sentence]] = []
    for wrong, slip in islice(mistakes(question.answer), _MOST_TRIES):
        rivals = [question.answer, *(value for value, _ in options)]
        if all(_verdict(rival, wrong, question) is Verdict.REFUTED for rival in rivals):
            found = judge(Claim(Relation("=", question.subject, wrong), question.assumptions)).counterexample
            options += [(wrong, (f"{slip}: ", *_evidence(found)))] if found else []
        if len(options) == len(_LABELS) - 1:
            # The place of the answer follows no pattern, yet is the same in every run and every format.
            options.insert(crc32(unicode(question.answer).encode()) % len(_LABELS), (question.answer, ()))
            return [Choice(label, *option) for label, option in zip(_LABELS, options, strict=True)]
    return []


def _evidence(found: Counterexample) -> Sentence:
    right, wrong = found.side_texts()
    values = dict(found.assignments())
    shown = [(symbol, values[unicode(symbol)]) for symbol in found.symbols.values()]
    if found.indices or sum(len(value) + 5 for _, value in shown) + len(right + wrong) > _LONGEST_COUNTEREXAMPLE:
        return ("an exact counterexample refutes it",)
    given = [part for symbol, value in shown for part in (symbol, f" = {value},".replace(" ", _TIE), " ")]
    return ("at ", *given, f"it is {wrong}, not {right}")
