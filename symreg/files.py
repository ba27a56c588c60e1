"""Users' files: bytes into text, and results written so that a failed run loses nothing."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from symreg.errors import SymregError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decoded(content: bytes) -> "CharsetMatch | None":
    """The first of ENCODINGS that fits: `.encoding` names it, and `str()` gives the text."""
    from charset_normalizer import from_bytes

    # Formulas and tables look like noise to the library, so its limit on noise and its ranking are not used.
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    return min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)


def write_output(path: str | Path, content: str | bytes, *, inputs: Iterable[str | Path] = ()) -> Path:
    """Write the whole file or none of it. Refuses to replace any of `inputs`."""
    target = Path(path)
    if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise SymregError(f"{target} is also an input: choose another name for the output")
    draft = target.parent / f".{target.name}.{os.getpid()}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SymregError(f"cannot write {target}: {error.strerror}") from error
    return target
