"""Finding the submissions of a class, and the one document that each of them is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from symreg.documents.checking import check_file
from symreg.documents.source.files import SUFFIXES, find_documents, read_text
from symreg.documents.steps import Cause, Report
from symreg.errors import SymregError
from symreg.grading.problem import Problem

# What TeX needs or leaves behind is nobody's submission. Any other file is, so that a PDF is not lost in silence.
_BY_PRODUCTS = (".sty", ".cls", ".bib", ".aux", ".log", ".out", ".toc", ".synctex.gz", ".fls", ".fdb_latexmk", ".toml")
_SYSTEM_FILES = (".", "__MACOSX", "Thumbs.db", "desktop.ini")
_PHOTOS = (".jpg", ".jpeg", ".png", ".heic")
_PICTURE = re.compile(r"\\include(?:graphics|pdf)|!\[[^]\n]{0,200}\]\(|<img\b")


@dataclass(frozen=True)
class Submission:
    name: str
    path: Path  # a file, or a folder of one student's files


def find_submissions(paths: Sequence[Path], *, single: bool, ignored: Collection[Path]) -> list[Submission]:
    """A folder given alone holds a class, unless `single`. Otherwise each path is one student's."""
    for path in paths:
        if not path.exists():
            raise SymregError(f"{path}: no such file or folder")
    if single and len(paths) != 1:
        raise SymregError("results for a platform are about one submission: give one file or folder")
    found = _members(paths[0]) if len(paths) == 1 and paths[0].is_dir() and not single else list(dict.fromkeys(paths))
    skipped = {path.resolve() for path in ignored}
    found = [path for path in found if path.resolve() not in skipped]
    if not found:
        raise SymregError("there are no submissions to mark")
    return [Submission(name, path) for name, path in zip(_names(found), found, strict=True)]


def _members(folder: Path) -> list[Path]:
    try:
        members = sorted(path for path in folder.iterdir() if not path.name.startswith(_SYSTEM_FILES))
    except OSError as error:
        raise SymregError(f"cannot read {folder}: {error.strerror}") from error
    sources = {path.stem for path in members if path.suffix.lower() in set(SUFFIXES) - {".pdf"}}
    compiled = [path for path in members if path.suffix.lower() == ".pdf" and path.stem in sources]
    left_over = {*compiled, *(path for path in members if path.name.endswith(_BY_PRODUCTS) and path.is_file())}
    return [path for path in members if path not in left_over]


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest kind of name that tells each submission from the others."""
    options = [
        [path.absolute().name if path.is_dir() else path.stem, path.name, path.absolute().parent.name, str(path)]
        for path in paths
    ]
    uses = Counter(name for names in options for name in set(names))
    chosen = (next((name for name in names if uses[name] == 1), names[-1]) for names in options)
    return [name.encode(errors="replace").decode() for name in chosen]


def read_submission(path: Path, problem: Problem, given: Iterable[str], classmates: Collection[Path]) -> Report:
    """The checked document. Raises SymregError, with the reason, where a person has to look instead."""
    if path.is_symlink() and not path.resolve().is_relative_to(path.parent.resolve()):
        raise SymregError("this is a link to something outside its folder")
    root = path if path.is_dir() else path.parent

    def checked(file: Path) -> Report:
        return check_file(
            file,
            let=tuple(given),
            layout=problem.layout,
            macros=problem.macros,
            root=root,
            settings=False,
            closed=True,
            as_seen=True,
        )

    if not path.is_dir():
        report = checked(path)
        others = {Path(step.file).resolve() for step in report.steps} - {path.resolve()}
        if any(file == mate or mate in file.parents for file in others for mate in classmates):
            raise SymregError("it includes lines from another submission")
        return report
    files = [file for file in find_documents(path) if file.resolve().is_relative_to(path.resolve())]
    if not files:
        raise SymregError(f"the folder holds no document: hand in the source, as {', '.join(SUFFIXES)}")
    return _main_document([checked(file) for file in files])


def unseen_work(path: Path, report: Report) -> str:
    """Where steps that seem to be missing may stand, out of the checker's sight. Empty if nowhere."""
    if any(note.cause is Cause.MISSING_FILE for note in report.passed):
        return "it includes a file that was not handed in"
    has_photo = any(file.suffix.lower() in _PHOTOS for file in path.rglob("*"))
    if has_photo or any(_PICTURE.search(read_text(Path(file))) for file in report.files):
        return "it has a picture, which may show the steps"
    return ""


def _main_document(reports: list[Report]) -> Report:
    included = {Path(file).resolve() for report in reports for file in report.files if file != report.file}
    mains = [report for report in reports if Path(report.file).resolve() not in included] or reports
    with_steps = [report for report in mains if report.steps] or mains[:1]
    if len(with_steps) > 1:
        names = ", ".join(Path(report.file).name for report in with_steps)
        raise SymregError(f"several documents could be the answer: {names}")
    return with_steps[0]
