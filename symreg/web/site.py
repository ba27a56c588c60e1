"""The page as static files. Nothing is written until all of it is at hand."""

import gzip
import hashlib
import io
import json
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from symreg.api import page
from symreg.errors import SymregError
from symreg.web import downloads

PACKAGE = Path(__file__).parent.parent
STATIC = PACKAGE / "web" / "static"
MANIFEST, RUNTIME = "site.json", "symreg-runtime"


def write_site(folder: Path, course: dict[str, Any], say: Callable[[str], object]) -> int:
    """Returns its size in bytes. Files in `folder` that are not the site's own are left alone."""
    try:
        _refuse_foreign(folder)
        say(f"downloading Pyodide {downloads.PYODIDE} with npm")
        pyodide = downloads.pyodide()
        say("downloading the wheels with pip")
        # With hints only there are no slides, so Typst is not needed.
        wanted = [wheel for wheel in downloads.WHEELS if not (course["hints"] and wheel.wanted_by == "typst")]
        files = _files(course, pyodide, downloads.wheels(wanted))
        _put(files, folder.resolve())
    except OSError as error:
        raise SymregError(f"cannot write {folder}: {error.strerror}") from error
    return sum(map(len, files.values()))


def _refuse_foreign(folder: Path) -> None:
    is_used = folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir())
    if is_used and not ((folder / MANIFEST).is_file() and (folder / RUNTIME).is_dir()):
        raise SymregError(f"{folder} has files that are not a symreg site: name a new or empty folder")


def _files(course: dict[str, Any], pyodide: dict[str, bytes], wheels: dict[downloads.Wheel, bytes]) -> dict[str, bytes]:
    """By path, the manifest last. The suffixes are ones that every host serves with the right type."""
    files: dict[str, bytes] = {}

    def add(name: str, content: bytes) -> dict[str, Any]:
        """The name has the hash in it, so a browser may keep the file for good."""
        path = f"{RUNTIME}/{hashlib.sha256(content).hexdigest()[:12]}-{name}"
        files[path] = content
        return {"path": path, "size": len(content)}

    archives = [add("symreg.zip", _zipped_package()) | {"wantedBy": ""}]
    archives += [
        add(f"{wheel.requirement.replace('==', '-')}.zip", content) | {"wantedBy": wheel.wanted_by}
        for wheel, content in wheels.items()
    ]
    runtime = {
        "loader": add("pyodide.js", pyodide["pyodide.mjs"]),
        "module": add("pyodide.asm.js", pyodide["pyodide.asm.mjs"]),
        "wasm": add("pyodide.wasm.gz.bin", gzip.compress(pyodide["pyodide.asm.wasm"], 6, mtime=0)),
        "library": add("python_stdlib.zip", pyodide["python_stdlib.zip"]),
        "lock": {"info": json.loads(pyodide["pyodide-lock.json"])["info"], "packages": {}},
        "archives": archives,
    }
    files |= {path.name: path.read_bytes() for path in sorted(STATIC.iterdir())}
    files["report.css"] = page.report_style().encode()
    shell = ["./", MANIFEST, *(path for path in files if not path.endswith((".zip", ".bin")))]
    return files | {MANIFEST: json.dumps({"course": course, "runtime": runtime, "shell": shell}, indent=1).encode()}


def _package_files() -> Iterator[Path]:
    for path in sorted(PACKAGE.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts and not path.is_relative_to(STATIC):
            yield path


def _zipped_package() -> bytes:
    """Without dates, so that building again does not make every student fetch it again."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in _package_files():
            name = zipfile.ZipInfo(path.relative_to(PACKAGE.parent).as_posix())
            archive.writestr(name, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _put(files: dict[str, bytes], folder: Path) -> None:
    """All is written beside the site first, where a full disk does no harm, and is then only renamed."""
    is_new = not folder.exists()
    draft = (folder.parent if is_new else folder) / f".symreg-site.{os.getpid()}.part"
    try:
        (draft / RUNTIME).mkdir(parents=True)
        for path, content in files.items():
            (draft / path).write_bytes(content)
        if is_new:
            draft.rename(folder)
            return
        (folder / RUNTIME).mkdir(exist_ok=True)
        for path in files:
            (draft / path).replace(folder / path)
        for old in (folder / RUNTIME).iterdir():
            if f"{RUNTIME}/{old.name}" not in files:
                old.unlink()
    finally:
        shutil.rmtree(draft, ignore_errors=True)
