"""`symreg site`: the page as static files."""

import argparse
import sys
from pathlib import Path

from symreg.cli.course_options import add_course_options, course_of
from symreg.web.site import write_site

EXAMPLES = """examples:
  symreg site public
  symreg site public --title "Machine Learning 1" --problems homework/problem.toml --hints

Pyodide and the wheels are downloaded by npm and pip, from the registries that those are set up to use."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a new or empty one, or a site to bring up to date")
    add_course_options(parser)
    parser.epilog = EXAMPLES


def run(args: argparse.Namespace) -> int:
    size = write_site(args.folder, course_of(args), lambda doing: print(doing, file=sys.stderr, flush=True))
    print(f"wrote {args.folder / 'index.html'} and the files beside it, {size / 1e6:.0f} MB: put them on any web host")
    return 0
