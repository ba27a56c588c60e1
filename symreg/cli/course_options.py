"""The options by which a course makes the page its own, under `serve` and `site` alike."""

import argparse
from pathlib import Path
from typing import Any

from symreg.api.page.course import course


def add_course_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("built in, where students can read it").add_argument
    add("--title", default="", metavar="TEXT", help="of the page")
    add("--settings", type=Path, metavar="FILE", help="a symreg.toml, with givens, macros and a layout")
    add("--let", action="append", default=[], metavar="ITEM", help="a shape, assumption or definition; repeatable")
    add("--macros", action="append", default=[], type=Path, metavar="FILE", help="LaTeX definitions; repeatable")
    add("--problems", action="append", default=[], type=Path, metavar="FILE", help="a problem file; repeatable")
    add("--hints", action="store_true", help="name only the kind of each mistake, and leave out Derive")


def course_of(args: argparse.Namespace) -> dict[str, Any]:
    return course(
        title=args.title,
        settings=args.settings,
        let=args.let,
        macros=args.macros,
        hints=args.hints,
        problems=args.problems,
    )
