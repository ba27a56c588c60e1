"""Pyodide and the wheels that symreg needs in it. npm and pip fetch them, and each is held to a fixed hash."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from symreg.errors import SymregError

PYODIDE = "314.0.8"
_PYODIDE_SHA256 = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
_PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
_PYTHON = "3.14"
# MarkupSafe has no wheel for browsers. Any other will do, since it runs without its compiled part.
_PLATFORMS = ("pyemscripten_2026_0_wasm32", "win_amd64")
_SECONDS = 900


class Wheel(NamedTuple):
    requirement: str
    sha256: str
    wanted_by: str = ""  # the module whose first import fetches it; otherwise it is fetched at the start


WHEELS = (
    Wheel("charset-normalizer==3.5.3", "96e268b0cbda016ac519513294fcd17032264085b600abaac58b93049477e132"),
    Wheel("jinja2==3.1.6", "85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67"),
    Wheel("markdown-it-py==4.4.0", "54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad"),
    Wheel("markupsafe==3.0.4", "c1bc67752d5f21013cfe430df4062441714eab79f65a6a05e01505957e9c35fe"),
    Wheel("mdit-py-plugins==0.8.0", "f8a0ef23a46fd7f647512f9df77b66aefeabd9909ac0fa384ccfa5619c06f31d"),
    Wheel("mdurl==0.1.2", "84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8"),
    Wheel("pdfminer.six==20260107", "366585ba97e80dffa8f00cebe303d2f381884d8637af4ce422f1df3ef38111a9", "pdfminer"),
    Wheel("pylatexenc==2.11", "e78e7391d6c104f1ed150e21cfaa58016cdb50aa54406a2eecb793649ffdfdd0"),
    Wheel("python-flint==0.9.0", "b31f5c00e0e36040ab58d00b3025156e20869b990d776e4bf90f870b1ee11ad3"),
    Wheel("typst==0.15.2", "39f9320f7a07623e90b0a53cc5e913649cf381d2ff7e9293a5bc327831811a36", "typst"),
    Wheel("sympy==1.14.0", "e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5", "sympy"),
    Wheel("mpmath==1.3.0", "a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c", "sympy"),
    Wheel("numpy==2.6.0", "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc", "numpy"),
)


def pyodide() -> dict[str, bytes]:
    npm = shutil.which("npm")
    if npm is None:
        raise SymregError("symreg site downloads Pyodide with npm, which was not found: install Node.js")
    with TemporaryDirectory() as folder:
        _run("Pyodide", [npm, "pack", f"pyodide@{PYODIDE}", "--ignore-scripts", "--pack-destination", folder])
        archive = Path(folder, f"pyodide-{PYODIDE}.tgz")
        if not archive.is_file() or _digest(archive) != _PYODIDE_SHA256:
            raise SymregError(f"what npm downloaded is not Pyodide {PYODIDE}: it has another hash")
        with tarfile.open(archive) as package:
            found = {name: package.extractfile(f"package/{name}") for name in _PYODIDE_FILES}
            return {name: file.read() for name, file in found.items() if file}


def wheels(wanted: Sequence[Wheel]) -> dict[Wheel, bytes]:
    with TemporaryDirectory() as folder:
        pins = Path(folder, "requirements.txt")
        pins.write_text("".join(f"{wheel.requirement} --hash=sha256:{wheel.sha256}\n" for wheel in wanted))
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
        command += [
            "--only-binary=:all:",
            f"--python-version={_PYTHON}",
            *(f"--platform={each}" for each in _PLATFORMS),
        ]
        _run("the wheels", [*command, "--require-hashes", "--requirement", str(pins), "--dest", folder])
        found = {_digest(path): path for path in Path(folder).glob("*.whl")}
        return {wheel: found[wheel.sha256].read_bytes() for wheel in wanted}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _run(what: str, command: list[str]) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise SymregError(f"downloading {what} took more than {_SECONDS // 60} minutes, and was stopped") from error
    if done.returncode:
        said = "".join(f"\n  {line}" for line in done.stderr.strip().splitlines()[-8:])
        raise SymregError(f"could not download {what}, so no site was written:{said}")
