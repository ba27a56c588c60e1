"""Unpacking a zip file. Its table of contents is checked first, so that a bad one is refused before any work."""

import shutil
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from symreg.errors import LimitError, SymregError

MAX_FILES = 20_000
MAX_MEGABYTES = 4_000
MAX_RATIO = 200  # of what is unpacked to the zip itself, beyond the first megabytes
_FREE_BYTES = 20 * 10**6
_UTF8_NAME = 0x800


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def unpack(archive: Path, folder: Path, max_megabytes: int = MAX_MEGABYTES) -> Path:
    """Links become ordinary files, and no file grows past the size that the table gives for it."""
    try:
        with ZipFile(archive) as packed:
            members = [member for member in packed.infolist() if not member.filename.endswith(("/", "\\"))]
            _check_sizes(archive, members, max_megabytes)
            targets = [folder / _inner_path(archive, member) for member in members]
            folder.mkdir(parents=True, exist_ok=True)
            for member, target in zip(members, targets, strict=True):
                target.parent.mkdir(parents=True, exist_ok=True)
                with packed.open(member) as source, target.open("xb") as copy:
                    shutil.copyfileobj(source, copy)
    except FileExistsError as error:
        raise SymregError(f"{archive} holds two files called {Path(error.filename).name}") from error
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, OSError) as error:
        raise SymregError(f"{archive} cannot be unpacked: {getattr(error, 'strerror', None) or error}") from error
    return folder


def _check_sizes(archive: Path, members: list[ZipInfo], max_megabytes: int) -> None:
    size = sum(member.file_size for member in members)
    if len(members) > MAX_FILES:
        raise LimitError(f"{archive}: a zip may hold {MAX_FILES:,} files, and this holds more")
    if size > max_megabytes * 10**6:
        raise LimitError(f"{archive}: a zip may unpack to {max_megabytes:,} MB, and this holds more")
    if size > _FREE_BYTES + MAX_RATIO * archive.stat().st_size:
        raise LimitError(f"{archive}: a zip may unpack to {MAX_RATIO} times its size, and this holds more")
    if any(member.flag_bits & 1 for member in members):
        raise SymregError(f"{archive} is locked with a password: unpack it first")


def _inner_path(archive: Path, member: ZipInfo) -> PurePosixPath:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:  # macOS and Canvas write UTF-8 without saying so
        repaired = name.encode("cp437", "replace").decode(errors="replace")
        name = name if "\ufffd" in repaired else repaired
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or PureWindowsPath(name).drive or ".." in path.parts or not path.parts:
        raise SymregError(f"{archive} has a path that leads outside it: {name!r}")
    return path
