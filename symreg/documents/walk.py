"""Going through a document in order: each sentence is heard, and then each of its links is decided."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile

from symreg.documents import entries, learning
from symreg.documents.context import Context
from symreg.documents.decision import decide
from symreg.documents.decisions import Chain, Decision, not_checked, passed_over
from symreg.documents.derivatives import with_its_loss
from symreg.documents.examining import kind_of, value_of
from symreg.documents.facts import Definition, Fact
from symreg.documents.items import facts_in
from symreg.documents.lineage import Draft, Entry, linked
from symreg.documents.outline import Link, Passage
from symreg.documents.prose.cues import Cue
from symreg.documents.prose.descriptions import Part
from symreg.documents.prose.reservations import says_dependent, unfixed, withdrawn
from symreg.documents.provisos import Provisos, provisos_in
from symreg.documents.relevance import unavoidable
from symreg.documents.resuming import Stretch, comments_key, passage_keys, state_of
from symreg.documents.scopes import Setting
from symreg.documents.source import Source
from symreg.documents.source.blocks import Heading, Level
from symreg.documents.source.headings import answered_in, asked_in
from symreg.documents.source.text import Text
from symreg.documents.steps import Cause, Note, NoteKind, StepKind
from symreg.errors import Stopped, SymregError
from symreg.notation import is_zero
from symreg.notation.knowledge import Work
from symreg.notation.names import keys_in
from symreg.verify.memory import Memory, memory_in_use

MAX_PARTS = 3_000  # of formulas read for one step, in all its readings
_AHEAD = 2  # sentences in which a name that a step brings in may still be defined
FAULT = "a fault in symreg kept this step from being checked"

Limit = Callable[[], AbstractContextManager[object]]  # around one step; it may raise Stopped


class Walk:
    def __init__(self, source: Source, context: Context, limit: Limit = nullcontext) -> None:
        self._source, self._context, self._limit = source, context, limit
        self._drafts: list[Draft] = []
        self._chains: dict[int, Chain] = {}
        self._premises: set[int] = set()
        self._longer: set[int] = set()  # the chains of more than one link
        self._problems: dict[str | None, Context] = {}  # as each ended, by its number
        self._lets = sorted(source.directives.lets, key=lambda item: -item.origins[0])

    def entries(self, items: Sequence[Passage | Heading]) -> tuple[Entry, ...]:
        for name in self._source.missing:
            self._note(name, NoteKind.PASSED, cause=Cause.MISSING_FILE, reason="this included file was not found")
        for page in self._source.pictures:
            self._note(page, NoteKind.PASSED, cause=Cause.PICTURE, reason="a scan or a picture is not checked")
        for hidden in self._source.hidden:
            self._note(hidden, NoteKind.PASSED, cause=Cause.HIDDEN, reason="no reader sees this, so it is left out")
        top = _top_level(items)
        links = [link for item in items if isinstance(item, Passage) for link in item.links if not link.is_remark]
        self._premises = {link.chain for link, following in pairwise(links) if following.arrow}
        self._longer = {link.chain for link in links if link.before}
        memory = memory_in_use()
        if memory and memory.follows_edits:
            self._resume(items, top, memory)
        else:
            for number, item in enumerate(items):
                if isinstance(item, Heading):
                    self._enter(item, number, top)
                else:
                    self._read(item, _ahead(items, number))
        return tuple(linked(self._drafts))

    def _resume(self, items: Sequence[Passage | Heading], top: int, memory: Memory) -> None:
        sources, formulas = self._context.sources, self._context.formulas
        keys, comments = passage_keys(items, sources), comments_key(self._source)
        state = None
        for number, item in enumerate(items):
            if isinstance(item, Heading):
                self._enter(item, number, top)
                state = None
                continue
            ahead = _ahead(items, number)
            chains = tuple(
                (state_of(self._chains.get(chain)), chain in self._premises, chain in self._longer)
                for chain in dict.fromkeys(link.chain for link in item.links)
            )
            written = keys[number : number + 1 + len(ahead)], comments, len(self._lets)
            key = state or state_of(self._context), chains, written
            stretch = memory.recall_with_parts(key, partial(self._stretch, item, ahead))
            self._drafts += stretch.drafts
            self._chains |= stretch.chains
            self._context = stretch.context.but(sources=sources, formulas=formulas, work=copy(stretch.context.work))
            del self._lets[stretch.lets_left :]
            state = stretch.state

    def _stretch(self, passage: Passage, ahead: Sequence[Passage]) -> Stretch:
        start = len(self._drafts)
        self._read(passage, ahead)
        added, self._drafts[start:] = tuple(self._drafts[start:]), ()
        chains = {link.chain: self._chains[link.chain] for link in passage.links}
        return Stretch(added, chains, self._context, len(self._lets), state_of(self._context))

    def _enter(self, heading: Heading, number: int, top: int) -> None:
        context = self._context
        problems = [asked for _, each in context.headings if (asked := asked_in(each))]
        self._problems |= dict.fromkeys(problems[-1:], context)
        answered = answered_in(heading)
        if answered in problems:
            return  # the answer goes on within its own problem
        if answered in self._problems:
            self._context = context.reopening(self._problems[answered])
        else:
            is_new_subject = (heading.is_problem or heading.level <= top) and not _goes_on(heading, context)
            self._context = context.under(heading, number, is_new_subject)

    def _note(self, text: Text, kind: NoteKind, facts: tuple[Fact, ...] = (), **details: object) -> None:
        note = Note(**entries.placed(text.origins[0], text.string, self._context), kind=kind, has_sign=False, **details)  # type: ignore[arg-type]
        self._drafts.append(Draft(entries.described(note, facts, self._context) if facts else note))

    def _read(self, passage: Passage, ahead: Sequence[Passage]) -> None:
        self._context = self._context.but(sentence=self._context.sentence + 1, is_in_a_case=False)
        glosses = [each for each in ahead[:1] if passage.links and each.is_gloss]
        links = [link for each in (passage, *glosses) for link in each.links if not self._is_skipped(link)]
        later = [link for each in ahead[len(glosses) :] for link in each.links if not self._is_skipped(link)]
        self._obey(max((link.text.origins[-1] for link in passage.links), default=-1))
        for names in withdrawn(passage.parts):
            self._context = self._context.withdrawing(names)
        self._unfix(passage.parts)
        self._context = self._context.without_independence() if says_dependent(passage.parts) else self._context
        for words, facts in learning.said(passage, self._context):
            if words and self._source.directives.skips(words.origins[0]):
                continue
            if words and facts:
                self._note(words, NoteKind.ASSUMPTION, facts)
            self._context = self._context.knowing(*facts)
        for gloss in glosses:
            said = learning.said(gloss, self._context)
            is_reason = Cue.EXPLAINS in gloss.cues
            self._context = self._context.knowing(*(f for words, facts in said if words or is_reason for f in facts))
        self._context = self._context.knowing(*self._valued(learning.foreseen(links, later, self._context)))
        self._context = learning.with_goals(passage, self._context)
        provisos = provisos_in(passage.links)
        vanishing = {link.chain for link in passage.links if is_zero(link.right.node) or is_zero(link.first.left.node)}
        for link in passage.links:
            self._link(link, provisos.get(link.number, Provisos()), link.chain in vanishing)
            self._context = self._context.but(is_in_a_case=True) if Cue.CASE in link.cues else self._context
        self._unfix(passage.ending)
        if updated := keys_in(*(link.left.node for link in passage.links if link.sign == "<-")):
            self._context = self._context.without_values(updated)

    def _unfix(self, parts: Sequence[Part]) -> None:
        for names in unfixed(parts):
            self._context = self._context.without_values(names)

    def _obey(self, until: int) -> None:
        while self._lets and self._lets[-1].origins[0] <= until:
            item = self._lets.pop()
            try:
                facts = self._valued(facts_in(item.string, self._context.licence(item), self._context))
            except SymregError as error:
                raise SymregError(
                    f"{self._source.sources.place(item.origins[0])}: cannot read this let item {error}"
                ) from error
            self._note(item, NoteKind.ASSUMPTION, facts)
            self._context = self._context.knowing(*(replace(fact, is_lasting=True) for fact in facts))

    def _valued(self, facts: Iterable[Fact]) -> tuple[Fact, ...]:
        """A defined name has the shape of its value, also where a step is read without that value."""
        found = []
        for fact in facts:
            if isinstance(fact, Definition) and fact.is_name and fact.value is None:
                known = self._context.but(work=Work(MAX_PARTS // 10)).knowing(fact)
                others = known.definitions(fact.uses) if known.is_closed else unavoidable([fact.body], known)
                value = value_of(
                    fact.head,
                    Setting(tuple(dict.fromkeys((fact, *(each for each in others if each.about != fact.about))))),
                    known,
                )
                fact = replace(fact, value=value, kind=kind_of(value.shape) if value else None)
            found.append(fact)
        return tuple(found)

    def _is_skipped(self, link: Link) -> bool:
        return link.has_blank or self._source.directives.skips(link.formula.opened_at, link.right.text.origins[0])

    def _link(self, link: Link, provisos: Provisos, vanishes: bool) -> None:
        first = with_its_loss(link.left.node, self._context)
        chain = self._chains.get(link.chain) or Chain.starting(first, link.chain in self._premises)
        chain = replace(chain, last=chain.head) if provisos.is_next_case else chain
        context = self._context if link.is_remark else learning.with_objectives(link.nodes, self._context)
        context = context.but(work=Work(MAX_PARTS), is_lone=link.chain not in self._longer, vanishes=vanishes)
        try:
            decision = provisos.heeded(link, self._decided(link, chain, provisos.granted(context)), context)
            decision = replace(decision, facts=self._valued(decision.facts))
            made = entries.drafts_for(link, decision, chain, context)
            self._context = learning.learned(link, decision, chain.after(link, decision), context)
        except Exception as error:  # whatever goes wrong with one step, the others still get their verdicts
            cause = str(error) if isinstance(error, SymregError) else f"{FAULT}: {error!r}"
            decision = not_checked(StepKind.CLAIM, Cause.NOTATION, cause)
            made = entries.drafts_for(link, decision, chain, context)
        self._drafts += made
        self._chains[link.chain] = chain.after(link, decision)

    def _decided(self, link: Link, chain: Chain, context: Context) -> Decision:
        if link.has_blank:
            return passed_over(Cause.BLANK, "a blank that is not filled in")
        if self._is_skipped(link):
            return passed_over(Cause.SKIPPED, "a comment says to skip it")
        try:
            with self._limit():
                return decide(link, chain, context)
        except Stopped:
            return not_checked(StepKind.CLAIM, Cause.UNSETTLED, "this step took too long, and was stopped")


def _ahead(items: Sequence[Passage | Heading], number: int) -> list[Passage]:
    following = takewhile(lambda each: isinstance(each, Passage), items[number + 1 : number + 1 + _AHEAD])
    return [each for each in following if isinstance(each, Passage)]


def _goes_on(heading: Heading, context: Context) -> bool:
    """A slide such as "Curvature (2 of 3)" or "Curvature (cont.)" has the subject of the one before."""
    titles = [each.title for _, each in context.headings if each.level == heading.level]
    stem, _, remark = heading.title.rpartition(" (")
    is_part = heading.is_problem and not (" of " in remark or remark.startswith("cont"))
    return not is_part and stem in (title.rpartition(" (")[0] or title for title in titles)


def _top_level(items: Sequence[Passage | Heading]) -> int:
    """The level of the headings that part a document into its subjects. A lone title above them does not."""
    counts = Counter(item.level for item in items if isinstance(item, Heading) and item.level < Level.PART)
    return min((level for level, count in counts.items() if count > 1), default=-1)
