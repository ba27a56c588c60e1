"""A loss as the steps of its deck, and as files to download."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from symreg.api.page import patience
from symreg.api.page.fields import Deck, Loss, items
from symreg.errors import Stopped, SymregError
from symreg.notation.printing.statements import RELATIONS
from symreg.reports.html import render

if TYPE_CHECKING:
    from symreg.api.deriving import DerivationResult


@contextmanager
def _in_time() -> Iterator[None]:
    try:
        with patience.within(patience.DERIVATION_SECONDS):
            yield
    except Stopped:
        raise SymregError(f"this took more than {patience.DERIVATION_SECONDS} seconds, and was stopped") from None


@lru_cache(maxsize=4)
def _derived(loss: Loss) -> "DerivationResult":
    from symreg.api.deriving import derive  # a page that only checks starts sooner without it

    if not (loss.loss.strip() and loss.wrt.strip()):
        raise SymregError("enter a loss, and the unknown to differentiate by")
    with _in_time():
        return derive(
            loss.loss,
            loss.wrt,
            let=items(loss.let),
            subject_to=items(loss.subject_to),
            maximise=loss.maximise,
            until=loss.until,
            method=loss.method,
            detail=loss.detail,
        )


def derive_view(loss: Loss, deck: Deck) -> dict[str, Any]:
    from symreg.slides.lecture import Choice, Remark
    from symreg.slides.planning import lecture_of
    from symreg.slides.questions import questions_on

    lecture = lecture_of(_derived(loss).derivation, with_summary=deck.show != "blanks")
    with _in_time():
        lecture = questions_on(lecture) if deck.show == "quiz" else lecture
    kinds = {tuple: "sentence", Remark: "remark", Choice: "choice"}
    topics = [(topic, [(kinds.get(type(item)), item) for item in topic.items]) for topic in lecture.topics]
    return {"html": render("derivation.html", topics=topics, RELATIONS=RELATIONS), "show": deck.show}


def loss_slides(loss: Loss, deck: Deck, suffix: str) -> bytes:
    from symreg import slides

    return slides.render(_derived(loss).derivation, f".{suffix}", **deck.options)


def code(loss: Loss, backend: str) -> bytes:
    from symreg.api.deriving import code_of

    return code_of(_derived(loss).derivation, backend).encode()
