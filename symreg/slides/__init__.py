"""A derivation as slides, a handout or a question for the class, in LaTeX, Markdown, HTML or PDF."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

from symreg.derivation.steps import Derivation, has_free_sizes
from symreg.errors import SymregError
from symreg.files import write_output
from symreg.notation.printing import latex
from symreg.slides import beamer, markdown, pdf, webpage
from symreg.slides.arranging import arrange
from symreg.slides.deck import Deck, Page
from symreg.slides.entries import words
from symreg.slides.lecture import Lecture
from symreg.slides.planning import lecture_of
from symreg.slides.questions import questions_on
from symreg.verify.judgement import Verdict
from symreg.verify.steps import plain

__all__ = ["SUFFIXES", "Lecture", "Options", "notebook_html", "render", "save"]

_WRITERS: dict[str, Callable[[Deck], str | bytes]] = {
    ".tex": beamer.write,
    ".md": markdown.write_marp,
    ".qmd": markdown.write_quarto,
    ".html": webpage.write,
    ".pdf": pdf.write,
}
SUFFIXES = tuple(_WRITERS)

_WIDE = Page(width=41.0, height=19.3, reason=12.5)
# A fragment has to fit the smallest page that it may land on: Beamer's default of 4:3, or an article's column.
_NARROW = Page(width=33.5, height=21.5, reason=10.0)
_KEY_SHARE = 0.4  # of the width, for why a choice is wrong


class Options(TypedDict, total=False):
    handout: bool  # pages to print, in place of slides
    blanks: bool  # what each step changes is left blank
    question: bool  # multiple-choice questions and their answer key, in place of the steps
    fragment: bool  # without a preamble, to go into another file
    title: str | None


def save(
    source: Derivation | Lecture, path: str | Path, *, inputs: Iterable[str | Path] = (), **options: Unpack[Options]
) -> Path:
    """Write the format that the suffix names. None of `inputs` is ever replaced."""
    return write_output(path, render(source, Path(path).suffix, **options), inputs=inputs)


def render(source: Derivation | Lecture, suffix: str, **options: Unpack[Options]) -> bytes:
    suffix = suffix.lower()
    if suffix not in _WRITERS:
        raise SymregError(f"the name of the file picks the format of the slides: end the name in {', '.join(SUFFIXES)}")
    if suffix == ".pdf" and options.get("fragment"):
        raise SymregError("a PDF cannot be a fragment: write .tex, .md, .qmd or .html")
    written = _WRITERS[suffix](_deck(source, **options))
    return written.encode() if isinstance(written, str) else written


def notebook_html(source: Derivation | Lecture) -> str:
    return render(source, ".html", handout=True, fragment=True).decode()


def _deck(
    source: Derivation | Lecture,
    *,
    handout: bool = False,
    blanks: bool = False,
    question: bool = False,
    fragment: bool = False,
    title: str | None = None,
) -> Deck:
    if blanks and question:
        raise SymregError("a question has no steps to leave blank: ask for blanks or for a question")
    lecture = lecture_of(source, with_summary=not blanks) if isinstance(source, Derivation) else source
    if question:
        lecture = questions_on(lecture)
    heading = (title,) if title else lecture.title
    page = _NARROW if fragment and not handout else _WIDE
    if question:
        page = page._replace(reason=page.width * _KEY_SHARE)
    if handout:
        lecture = replace(lecture, topics=tuple(replace(topic, large=False) for topic in lecture.topics))
    frames = arrange(lecture, page, blanks=blanks, paged=not handout)
    footer, givens = lecture.footer or _footer(lecture), tuple(map(latex, lecture.givens))
    return Deck(words(heading), plain(heading), footer, frames, page, handout, fragment, givens)


def _footer(lecture: Lecture) -> str:
    verdicts = [step.verdict for step in lecture.steps if step.claim]
    proved = verdicts.count(Verdict.PROVED)
    reach = ", for all dimensions," * has_free_sizes(lecture.steps)
    subject = "Every step shown is" if proved == len(verdicts) else f"{proved} of {len(verdicts)} steps are"
    return f"{subject} proved{reach} by symreg"
