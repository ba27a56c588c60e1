"""What the page asks for. Text comes in and HTML goes out; no file is read or written."""

from symreg.api.page.checking import check_view, document_slides, repaired, start_worker, warm_up
from symreg.api.page.deriving import code, derive_view, loss_slides
from symreg.api.page.opening import opened
from symreg.api.page.patience import TICK
from symreg.reports.html import style as report_style

__all__ = [
    "TICK",
    "check_view",
    "code",
    "derive_view",
    "document_slides",
    "loss_slides",
    "opened",
    "repaired",
    "report_style",
    "start_worker",
    "warm_up",
]
