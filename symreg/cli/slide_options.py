"""The options that every command which writes slides has."""

import argparse
from typing import Any

from symreg.errors import SymregError

_SWITCHES = {
    "handout": "pages to print, in place of slides",
    "blanks": "leave what each step changes blank, to fill in during class",
    "question": "multiple-choice questions on the steps, with an answer key",
    "fragment": "without a preamble, to go into another file",
}


def add_slide_options(
    parser: argparse.ArgumentParser, *output_flags: str, formats: str = ".tex, .md, .qmd, .html or .pdf"
) -> None:
    group = parser.add_argument_group("slides")
    group.add_argument(*output_flags, dest="slides", metavar="FILE", help=f"write {formats}")
    for option, meaning in _SWITCHES.items():
        group.add_argument(f"--{option}", action="store_true", help=meaning)
    group.add_argument("--title", metavar="TEXT", help="of the first slide")


def slide_options(args: argparse.Namespace, output_flag: str) -> dict[str, Any]:
    options = {option: value for option in (*_SWITCHES, "title") if (value := getattr(args, option))}
    if options and not args.slides:
        raise SymregError(f"--{next(iter(options))} is for slides: name a file with {output_flag}")
    return options
