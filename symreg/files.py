"""Writing results so that a failed run leaves nothing half-written and no input is lost."""

import os
from collections.abc import Iterable
from pathlib import Path

from symreg.errors import SymregError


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
