"""The entries of a report as they are made, each given its place."""

from typing import Any

from symreg.documents.chains import Tape
from symreg.documents.passages import Passage
from symreg.documents.steps import Mark, Note, NoteKind, Step
from symreg.documents.text import Sources, Text
from symreg.verify.judgement import Judgement


class Ledger:
    def __init__(self, sources: Sources, tape: Tape) -> None:
        self.entries: list[Step | Note] = []
        self.headings: list[Passage] = []
        self._sources = sources
        self._tape = tape
        self._chains = 0

    def enter(self, heading: Passage) -> None:
        self.headings = [*(outer for outer in self.headings if outer.level < heading.level), heading]

    def new_chain(self) -> int:
        self._chains += 1
        return self._chains

    def note(self, kind: NoteKind, text: Text, **details: Any) -> Note:
        note = Note(kind=kind, **self._place(text.origins[0], text.string), **details)
        self.entries.append(note)
        return note

    def step(self, judgement: Judgement, text: str, right: Text, left_side: Text | None = None, **details: Any) -> Step:
        """`right` is the step's right side, where it is placed. `left_side` may be marked too, if it is new."""
        mark = None
        if not judgement.verdict.holds:
            blamed = self._tape.origins(judgement.span) if judgement.span else []
            own = {*right.origins, *(left_side.origins if left_side and not set(blamed) & set(right.origins) else ())}
            spot, columns = self._sources.columns([origin for origin in blamed if origin in own] or right.origins)
            mark = Mark(spot.line, spot.source, columns)
        step = Step(judgement=judgement, mark=mark, **self._place(right.origins[0], text), **details)
        self.entries.append(step)
        return step

    def _place(self, origin: int, text: str) -> dict[str, Any]:
        spot = self._sources.spot(origin)
        section = tuple(" ".join(heading.text.string.split()) for heading in self.headings)
        where = {"file": spot.file, "line": spot.line, "cell": spot.cell, "source": spot.source}
        return where | {"text": " ".join(text.split()), "section": section}
