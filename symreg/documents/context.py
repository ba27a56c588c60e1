"""The third stage: what the text has established up to some point. A context never changes; facts make a new one."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import TypeVar

from symreg.documents.facts import (
    Assumption,
    Definition,
    Equation,
    Fact,
    Gradient,
    Item,
    Law,
    Shape,
    Standing,
    Unexplained,
)
from symreg.documents.outline import Anchor, Formulas
from symreg.documents.prose.cues import Cue
from symreg.documents.source.blocks import Heading, Level
from symreg.documents.source.text import Sources, Text
from symreg.documents.steps import Licence
from symreg.notation import Node, head_of, nodes, tree
from symreg.notation.knowledge import Declared, Work
from symreg.notation.names import keys_in
from symreg.notation.vocabulary import INDEX_LETTERS

Kind = TypeVar("Kind", bound=Fact)

# How much is kept, so that the time for a step does not grow with the length of the document.
_PER_NAME, _EQUATIONS, _GRADIENTS = 16, 16, 6
_INDEPENDENCE = re.compile("independent|uncorrelated")
_SUPPOSED = 4  # equations that were assumed, and so outlast those that came after them


@dataclass(frozen=True)
class Context:
    sources: Sources
    formulas: Formulas
    layout: str | None = None  # if it was given from outside
    is_closed: bool = False  # the givens are all that may be assumed, as in a problem file
    words: frozenset[str] = frozenset()
    headings: tuple[tuple[int, Heading], ...] = ()  # with their numbers
    sentence: int = 0
    facts: Mapping[str, tuple[Fact, ...]] = field(default_factory=dict)  # by name, oldest first
    equations: tuple[Equation, ...] = ()
    gradients: tuple[Gradient, ...] = ()
    unknowns: tuple[Node, ...] = ()  # what has been differentiated by or minimised over, the latest last
    losses: tuple[tuple[Node, Node], ...] = ()  # each with an unknown of it
    objective: Node | None = None  # what was last said in words to be minimised
    recent: tuple[Node, ...] = ()  # the last few sides, which show how names are used
    last_chain: int = 0
    used: Mapping[str, Declared] = field(default_factory=dict)  # each name as a proved step has used it
    layouts: frozenset[str] = frozenset()  # those that proved steps have needed
    subject: int = -1  # the number of the heading that began the present problem or section
    has_steps: bool = False  # since then
    problem: int = -1  # the number of the heading at which the last problem ended
    count: int = 0  # of facts
    count_at_last_step: int = 0
    is_lone: bool = False  # the step being decided is a whole chain by itself
    vanishes: bool = False  # its chain starts or ends with 0
    is_in_a_case: bool = False  # its sentence has begun with "if" or "when" and a formula
    work: Work = field(default_factory=Work, compare=False)  # what is left for the step being decided

    def but(self, **changes: object) -> "Context":
        """As `replace`, in a fifth of the time: a walk makes some ten contexts for each step."""
        twin = object.__new__(Context)
        vars(twin).update(vars(self), **changes)
        return twin

    @property
    def section(self) -> tuple[int, ...]:
        return tuple(number for number, _ in self.headings)

    def is_open(self, fact: Fact) -> bool:
        """Whether the section that states it has not ended."""
        return fact.is_lasting or self.section[: len(fact.section)] == fact.section

    def is_stale(self, fact: Fact) -> bool:
        """Whether it is left over from an earlier problem. It may still prove a step, but accuses none."""
        return not self.is_open(fact) and fact.section[-1] < self.problem

    def is_of_subject(self, fact: Fact) -> bool:
        return self.is_open(fact) or fact.section[-1] >= self.subject

    def is_written(self, key: str) -> bool:
        """Whether a name has a shape or a sign, or stands in the definition of a loss."""
        return bool(self.about([key], Item)) or key in self.unfolded(keys_in(*(loss for loss, _ in self.losses[-1:])))

    def licence(self, text: Text) -> Licence:
        spot = self.sources.spot(text.origins[0])
        return Licence(" ".join(text.string.split()), spot.line, spot.cell, spot.page)

    def until(self, cues: Cue) -> int | None:
        """What is said after "if" or "when" holds for its own sentence, and after "case" for a few more."""
        return self.sentence + 3 * (Cue.CASE_OPENS in cues) if Cue.CASE in cues else None

    def gradient_like(self, head: Node) -> Gradient | None:
        return next(
            (each for each in reversed(self.gradients) if keys_in(each.head) & keys_in(head) - keys_in(each.variable)),
            None,
        )

    def about(self, letters: Iterable[str], kind: type[Kind]) -> list[Kind]:
        known = self.facts
        found = [fact for letter in sorted(known.keys() & letters) for fact in known[letter] if isinstance(fact, kind)]
        return [fact for fact in dict.fromkeys(found) if self.is_live(fact)] if found else found

    def is_live(self, fact: Fact) -> bool:
        """A sign such as x > 0 is mostly said of one case, and so ends with its own subsection."""
        if isinstance(fact, Assumption) and fact.is_sign and not fact.is_supposed and not self.is_open(fact):
            return False
        return fact.until is None or self.sentence <= fact.until

    def definition(self, key: str) -> Definition | None:
        for fact in reversed(self.facts.get(key, ())):
            if isinstance(fact, Definition) and fact.is_name and self.is_live(fact):
                return fact
        return None

    def definitions(self, letters: Iterable[str], kept: Set[str] = frozenset()) -> list[Definition]:
        """Those of some names, and of all the names that these rest on. The names that are `kept` stay as they are."""
        found: list[Definition] = []
        seen, wanted = set(kept), set(letters) - kept
        while wanted:
            seen |= wanted
            new = [fact for fact in self.about(wanted, Definition) if fact not in found and fact.about <= seen]
            found += new
            wanted = {letter for fact in new for letter in fact.uses} - seen
        return found

    def unfolded(self, letters: Iterable[str]) -> frozenset[str]:
        letters = frozenset(letters)
        return letters.union(*(fact.uses for fact in self.definitions(letters)))

    def under(self, heading: Heading, number: int, is_new_subject: bool) -> "Context":
        """A new subject ends all that was assumed for the last one, unless that had no steps and only set things up."""
        outer = tuple(each for each in self.headings if each[1].level < heading.level)
        is_section = heading.level < Level.PART or heading.is_problem
        new = self.but(headings=(*outer, (number, heading)))
        new = new.but(used={}, recent=()) if is_section else new
        was_problem = any(each.is_problem for _, each in self.headings[len(outer) :])
        if not is_new_subject:
            return new
        if not (self.has_steps or was_problem):
            return new._with_setup_of(self)

        def lasts(fact: Fact) -> bool:
            return new.is_open(fact) or isinstance(fact, Definition)

        return new.but(
            facts={name: kept for name, facts in self.facts.items() if (kept := _left_of(facts, lasts))},
            equations=tuple(
                each
                for each in self.equations
                if lasts(each) or not (was_problem or each.standing is Standing.SUPPOSED)
            ),
            subject=number,
            problem=number if was_problem else self.problem,
            has_steps=False,
        )

    def withdrawing(self, names: Set[str] | None) -> "Context":
        """Without what the text has assumed of these names, or else of those that it last assumed anything of."""
        assumed = [fact for fact in self.about(self.facts, Assumption) if not fact.is_lasting]
        supposed = [*assumed, *self._supposed_equations(names)]
        # An equation that came after the last property may be meant as well as that, so both end.
        latest = {max((fact.licence.line or 0 for fact in some), default=0) for some in (assumed, supposed)}
        ended = [fact for fact in supposed if (fact.licence.line in latest if names is None else fact.about & names)]
        facts = {name: _left_of(facts, lambda fact: fact not in ended) for name, facts in self.facts.items()}
        rest = (old for old in self.equations if not any(old.order >= f.order and old.about & f.about for f in ended))
        recalled = (Unexplained(about=f.about, licence=f.licence) for f in ended if not isinstance(f, Assumption))
        return self.but(facts=facts, equations=tuple(rest)).knowing(*recalled) if ended else self

    def _supposed_equations(self, names: Set[str] | None) -> list[Fact]:
        """Such as XᵀX = I and E[ε] = 0. The model y = Xw assumes nothing of X, and values end by other words."""
        equations = [
            each
            for each in self.equations
            if each.standing is Standing.SUPPOSED and not each.is_value
            if (head := head_of(each.relation.lhs)) is None or head.key in (names or ())
        ]
        moments = [law for law in self.about(self.facts, Law) if "=" in law.text and not law.is_drawn_from]
        return [fact for fact in (*equations, *moments) if not fact.is_lasting]

    def without_values(self, names: Set[str] | None) -> "Context":
        """Without the numbers that examples have put in for these names, or else for any."""

        def is_ended(old: Equation) -> bool:
            return not old.is_lasting and (old.is_value if names is None else bool(old.about) and old.about <= names)

        ended = [old for old in self.equations if is_ended(old)]
        left = self.but(equations=tuple(old for old in self.equations if old not in ended))
        return left.knowing(*(Unexplained(about=old.about, licence=old.licence, may_suppose=False) for old in ended))

    def without(self, *ended: Fact) -> "Context":
        return self.but(facts={name: tuple(f for f in facts if f not in ended) for name, facts in self.facts.items()})

    def without_independence(self) -> "Context":
        laws = (law for law in self.about(self.facts, Law) if not law.is_lasting)
        return self.without(*(law for law in laws if _INDEPENDENCE.search(law.text)))

    def in_case(self, facts: Sequence[Fact]) -> "Context":
        """With conditions that take the place of the signs and cases said of the same names before."""
        cases = {fact.about for fact in facts}

        def stays(old: Fact) -> bool:
            is_case = old.until is not None or (isinstance(old, Assumption) and old.is_sign and not old.is_lasting)
            return not (is_case and old.about in cases)

        kept = {name: tuple(filter(stays, known)) for name, known in self.facts.items()}
        return self.but(facts=kept, equations=tuple(filter(stays, self.equations))).knowing(*facts)

    def reopening(self, earlier: "Context") -> "Context":
        """What held at the end of an `earlier` problem, whose answer is only now given."""
        lasting = {fact: None for facts in self.facts.values() for fact in facts if fact.is_lasting}
        context = earlier.but(sentence=self.sentence, count=self.count, last_chain=self.last_chain)
        context = context.but(sources=self.sources, formulas=self.formulas, work=self.work)
        return context.knowing(*(fact for fact in lasting if fact.order >= earlier.count))

    def _with_setup_of(self, before: "Context") -> "Context":
        """What the subject `before` said now holds for all those beside it."""
        own = {
            fact
            for facts in self.facts.values()
            for fact in facts
            if before.is_of_subject(fact) and not self.is_open(fact)
        }
        moved = {fact: replace(fact, section=self.section[:-1]) for fact in own if self.is_live(fact)}
        facts = {name: tuple(moved.get(fact, fact) for fact in facts) for name, facts in self.facts.items()}
        equations = tuple(
            replace(each, section=self.section[:-1]) if before.is_of_subject(each) and not self.is_open(each) else each
            for each in self.equations
        )
        return self.but(facts=facts, equations=equations, subject=self.section[-1])

    def knowing(self, *facts: Fact) -> "Context":
        context = self
        for fact in facts:
            context = context._with(replace(fact, section=self.section, order=context.count))
        return context

    def _with(self, fact: Fact) -> "Context":
        count = self.count + 1
        if isinstance(fact, Equation):
            latest = (*(old for old in self.equations if not _outdates(fact, old)), fact)
            supposed = [old for old in latest[:-_EQUATIONS] if old.standing is Standing.SUPPOSED and self.is_open(old)]
            gradients = tuple(old for old in self.gradients if not _is_superseded(fact, old.variable, old.link))
            equations = (*supposed[-_SUPPOSED:], *latest[-_EQUATIONS:])
            return self.but(count=count, equations=equations, gradients=gradients)
        if isinstance(fact, Gradient):
            gradients = (*(old for old in self.gradients if old.head != fact.head), fact)
            return self.but(count=count, gradients=gradients[-_GRADIENTS:])
        facts = dict(self.facts)
        for name in fact.about:
            kept = [old for old in facts.get(name, ()) if self.is_live(old) and not self._replaces(fact, old)]
            if len(kept) >= _PER_NAME:
                spare = next((old for old in (*kept, fact) if isinstance(old, Unexplained)), kept[-1])
                facts[name] = tuple(old for old in (*kept, fact) if old is not spare)
            else:
                facts[name] = (*kept, fact)
        is_redefined = isinstance(fact, Definition) and fact.is_name and self.definition(min(fact.about)) is not None
        if not is_redefined:
            return self.but(count=count, facts=facts, equations=self._equations_beside(fact))
        equations = tuple(old for old in self.equations if old.about.isdisjoint(fact.about))
        gradients = tuple(old for old in self.gradients if keys_in(old.head).isdisjoint(fact.about))
        return self.but(count=count, facts=facts, equations=equations, gradients=gradients)

    def _equations_beside(self, new: Fact) -> tuple[Equation, ...]:
        """What was solved for in the case w > 0 is no premise in the case w < 0."""
        if not (isinstance(new, Assumption) and new.until):
            return self.equations
        earlier = (old for name in new.about for old in self.facts.get(name, ()) if isinstance(old, Assumption))
        cases = [old for old in earlier if old.until and old.text != new.text and self._replaces(new, old)]
        since = min((old.order for old in cases), default=self.count)
        return tuple(
            old for old in self.equations if not (old.is_drawn and old.order > since and old.about & new.about)
        )

    def _replaces(self, new: Fact, old: Fact) -> bool:
        """A name that is introduced again, after the section that last introduced it has ended, starts afresh."""
        if new.about == old.about and new.about <= INDEX_LETTERS and len(new.about) == 2:
            return True
        if isinstance(new, Law) and isinstance(old, Law):
            return new.text == old.text or (new.about == old.about and new.is_drawn_from and old.is_drawn_from)
        if isinstance(new, Definition) and isinstance(old, Definition):
            return new.is_name == old.is_name and (not _is_term_of(new, old) if new.is_name else new.head == old.head)
        if old.is_lasting or (new.until is not None and (old.until is None or not isinstance(new, Assumption))):
            return False
        if isinstance(new, Shape) or (isinstance(new, Definition) and new.is_name):
            return not self.is_open(old) and not (isinstance(old, Definition) and not old.is_name)
        is_sign = isinstance(new, Assumption) and isinstance(old, Assumption) and new.is_sign and old.is_sign
        is_later = old.order < self.count_at_last_step or (new.until is None and new.licence.line != old.licence.line)
        return is_sign and new.about == old.about and is_later

    def with_unknown(self, variable: Node, loss: Node | None = None) -> "Context":
        unknowns = (*(old for old in self.unknowns if old != variable), variable)[-_GRADIENTS:]
        if loss is None:
            return self.but(unknowns=unknowns)
        # A gradient of an earlier loss is not what a later line sets to zero.
        gradients = tuple(old for old in self.gradients if old.variable != variable)
        names = keys_in(variable)
        solved = {key for old in self.equations for key in old.about if key in names or key.partition("_")[0] in names}
        equations = tuple(old for old in self.equations if not old.is_drawn or old.about.isdisjoint(solved))
        losses = (*self.losses, (loss, variable))[-_GRADIENTS:]
        return self.but(unknowns=unknowns, losses=losses, gradients=gradients, equations=equations)


def _left_of(facts: tuple[Fact, ...], lasts: Callable[[Fact], bool]) -> tuple[Fact, ...]:
    """An assumption that has ended proves nothing, but the author may still have it in mind."""
    ended = (fact for fact in facts if isinstance(fact, Assumption) and not lasts(fact))
    recalled = (Unexplained(about=fact.about, licence=fact.licence, section=fact.section) for fact in ended)
    return (*filter(lasts, facts), *recalled)


def _outdates(new: Equation, old: Equation) -> bool:
    """A chain says only where it has come to, and a name has one value at a time."""
    is_revalued = new.is_value and old.is_value and new.relation.lhs == old.relation.lhs and not old.is_lasting
    is_continued = bool(old.link and new.link and old.link.chain == new.link.chain)
    return is_revalued or is_continued or (old.root != new.root and _is_superseded(new, old.by, old.link))


def _is_superseded(new: Equation, variable: Node | None, link: Anchor | None) -> bool:
    """A gradient that is set to zero starts anew, whatever an earlier one by the same variable gave."""
    is_root = new.by is not None and new.link is not None and new.root == new.link.chain
    return is_root and new.by == variable and link is not None and new.link is not None and link.chain < new.link.chain


def _is_term_of(new: Definition, old: Definition) -> bool:
    """ℓᵢ, defined after ℓ(β), a given ℓ or ℓ = ∑ …, is one term of that loss and leaves it as it is."""
    term, whole = head_of(new.head), head_of(old.head)
    if not (term and whole and term.indices) or whole.indices:
        return False
    return bool(whole.params) or old.is_lasting or any(type(node) is tree.Sum for node in nodes(old.body))
