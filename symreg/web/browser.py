"""What worker.js calls in Pyodide."""

import json
import sys
from types import ModuleType

from symreg.api import page
from symreg.errors import SymregError
from symreg.web.jobs import JOBS, arguments

TICK = int(page.TICK)

# These have no wheel for browsers, and are imported but not called. pdfminer needs the first for encrypted files
# only. The code generator needs SciPy to run what it makes, which the page only saves.
_ABSENT = (
    "cryptography",
    "cryptography.hazmat",
    "cryptography.hazmat.backends",
    "cryptography.hazmat.primitives",
    "cryptography.hazmat.primitives.ciphers",
    "scipy",
    "scipy.linalg",
    "scipy.special",
)


class _Absent(ModuleType):
    """Anything can be imported from it, and fails if it is called."""

    def __getattr__(self, name: str) -> ModuleType | None:
        if name.startswith("__"):
            raise AttributeError(name)
        return sys.modules.get(f"{self.__name__}.{name}")


def start() -> None:
    sys.modules.update({name: _Absent(name) for name in _ABSENT})
    page.start_worker()


def answer(name: str, body: str) -> str | bytes:
    """A file, or JSON with the `result`, the `error`, or the module that has to be fetched first, as `needs`."""
    try:
        result = JOBS[name](**arguments(JOBS[name], body))
    except (SymregError, ModuleNotFoundError) as error:
        lack = error.__cause__ or error
        needs = lack.name if isinstance(lack, ModuleNotFoundError) else None
        return json.dumps({"error": str(error), "needs": needs})
    return result if isinstance(result, bytes) else json.dumps({"result": result})
