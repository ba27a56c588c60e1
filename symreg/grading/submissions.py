"""Finding the submissions of a class among files, folders and zips."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from symreg.documents.source.files import KINDS
from symreg.errors import SymregError
from symreg.grading.archives import is_zip, unpack
from symreg.grading.downloads import grouped
from symreg.grading.marks import Student

# What TeX needs or leaves behind is nobody's submission. Any other file is, so that a scan is not lost in silence.
_BY_PRODUCTS: tuple[str, ...] = (".sty", ".cls", ".bib", ".bbl", ".blg", ".aux", ".log", ".out", ".toc", ".synctex.gz")
_BY_PRODUCTS += (".fls", ".fdb_latexmk", ".toml", ".nav", ".snm", "~")
_SYSTEM_FILES = (".", "~$", "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "timestamp.txt")
_MOST_WRAPPERS = 3


@dataclass(frozen=True)
class Submission:
    name: str
    path: Path  # a file, or a folder of one student's files
    origin: str  # where the marker finds it, which for an unpacked one is the download
    students: tuple[Student, ...] = ()  # as a platform knows them
    beside: tuple[Path, ...] = ()  # files of the class's folder that are named after it, such as its PDF or a scan


def is_source(path: Path) -> bool:
    return KINDS.get(path.suffix.lower(), "pdf") != "pdf"


def members(folder: Path) -> list[Path]:
    try:
        found = sorted(path for path in folder.iterdir() if not path.name.startswith(_SYSTEM_FILES))
    except OSError as error:
        raise SymregError(f"cannot read {folder}: {error.strerror}") from error
    return [path for path in found if not (path.name.endswith(_BY_PRODUCTS) and path.is_file())]


def find_submissions(
    paths: Sequence[Path], workspace: Path, *, single: bool, ignored: Collection[Path]
) -> list[Submission]:
    """A folder or zip given alone holds a class, unless `single`. Otherwise each path is one student's."""
    for path in paths:
        if not path.exists():
            raise SymregError(f"{path}: no such file or folder")
    if single and len(paths) != 1:
        raise SymregError("results for a platform are about one submission: give one file or folder")
    skipped = {path.resolve() for path in ignored}
    if len(paths) == 1 and not single and (paths[0].is_dir() or is_zip(paths[0])):
        found = _of_class(paths[0], workspace, skipped)
    else:
        own = [path for path in dict.fromkeys(paths) if path.resolve() not in skipped]
        found = [Submission(name, path, str(path)) for name, path in zip(_names(own), own, strict=True)]
    if not found:
        raise SymregError("there are no submissions to mark")
    return found


def _of_class(given: Path, workspace: Path, skipped: Collection[Path]) -> list[Submission]:
    def within(folder: Path) -> list[Path]:
        """Of a course's folder in nbgrader, only what was submitted."""
        collected = folder / "submitted"
        return [
            path
            for path in members(collected if _holds_students(collected) else folder)
            if path.resolve() not in skipped
        ]

    def origin(path: Path) -> str:
        return str(given if path.is_relative_to(workspace) else path)

    found = within(unpack(given, workspace / "class") if is_zip(given) else given)
    groups = grouped(found, workspace)
    inner, depth = found, 0
    # Zipping puts more folders or another zip around the class. Outside a zip, a lone folder is one student's.
    while groups is None and len(inner) == 1 and depth < _MOST_WRAPPERS:
        (lone,), depth = inner, depth + 1
        if not (lone.is_dir() or (is_zip(lone) and is_zip(given))):
            break
        inner = within(unpack(lone, workspace / f"class{depth}") if is_zip(lone) else lone)
        is_one_students = depth > 1 and len(inner) == 1 and inner[0].is_file()
        groups, found = grouped(inner, workspace), inner if is_zip(given) and not is_one_students else found
    if groups is not None:
        uses = Counter(name for name, _, _ in groups)
        return [
            Submission(_printable(name if uses[name] == 1 else f"{name} ({path.name})"), path, origin(path), students)
            for name, students, path in groups
        ]
    sources = {path.stem for path in found if is_source(path)}
    extras = [path for path in found if path.is_file() and not is_source(path)]
    own = [path for path in found if not (path in extras and path.stem in sources)]
    return [
        Submission(name, path, origin(path), beside=tuple(each for each in extras if _is_named_after(each, path)))
        for name, path in zip(_names(own), own, strict=True)
    ]


def _holds_students(folder: Path) -> bool:
    return folder.is_dir() and all(path.is_dir() for path in members(folder))


def _is_named_after(extra: Path, path: Path) -> bool:
    return extra != path and extra.name.startswith(tuple(path.stem + mark for mark in "._- "))


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest kind of name that tells each submission from the others."""
    options = [
        [path.absolute().name if path.is_dir() else path.stem, path.name, path.absolute().parent.name, str(path)]
        for path in paths
    ]
    uses = Counter(name for names in options for name in set(names))
    return [_printable(next((name for name in names if uses[name] == 1), names[-1])) for names in options]


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
