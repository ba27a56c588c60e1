"""What the page may ask for. A request is one JSON object of fields, wherever it is answered."""

import inspect
import json
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

from symreg.api import page
from symreg.errors import SymregError

Job = Callable[..., Any]
JOBS: dict[str, Job] = {
    "check": page.check_view,
    "repair": page.repaired,
    "open": page.opened,
    "derive": page.derive_view,
    "document-slides": page.document_slides,
    "loss-slides": page.loss_slides,
    "code": page.code,
}


def arguments(job: Job, body: str | bytes) -> dict[str, Any]:
    """The request's fields, held against the job's own signature. A dataclass in it stands for all of its fields."""
    try:
        fields = json.loads(body)
        json.dumps(fields, ensure_ascii=False).encode()  # JSON can spell half a character, which no answer can hold
        fields = {**fields}
        taken = _taken(job, fields)
        if fields:
            raise TypeError(f"there is no field {next(iter(fields))!r}")
    except (ValueError, TypeError, RecursionError) as error:
        raise SymregError(f"the request is malformed: {error}") from error
    return taken


def _taken(function: Job, fields: dict[str, Any]) -> dict[str, Any]:
    taken = {}
    for name, parameter in inspect.signature(function).parameters.items():
        expected: type = parameter.annotation
        if is_dataclass(expected):
            taken[name] = expected(**_taken(expected, fields))
        elif name in fields or parameter.default is parameter.empty:
            taken[name] = fields.pop(name, None)
            if not isinstance(taken[name], expected):
                raise TypeError(f"{name} must be a {expected.__name__}")
    return taken
