"""The `symreg` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from symreg.errors import SymregError

COMMANDS = {
    "check": "prove or refute a claim, or every step of a document",
    "derive": "derive the gradient and the minimum of a loss, step by step",
    "fit": "fit a regression to a table",
    "grade": "mark submissions against a problem file",
    "serve": "open a page that checks a derivation as you type",
}
EXAMPLE = 'example:\n  symreg check "(AB)^T = B^T A^T"'
BAD_CALL, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal or pipe may lack ᵀ and ∇
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="symreg",
        description="Prove or refute matrix calculus, for all dimensions.",
        epilog=EXAMPLE,
        formatter_class=layout,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, formatter_class=layout)
        # Only the chosen command is imported, since start-up is most of the time that a check takes.
        if words[:1] == [name]:
            module = import_module(f"symreg.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args([_shield_formula(word) for word in words])
    try:
        return int(args.run(args))
    except SymregError as error:
        print(f"symreg: {error}", file=sys.stderr)
        return BAD_CALL
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else the flush at exit fails again
        return PIPE_CLOSED


def _shield_formula(word: str) -> str:
    """A formula may begin with a minus sign; argparse takes a word with a space in it for a value."""
    is_formula = word.startswith("-") and not word.startswith("--") and any(sign in word for sign in "=^(\\|")
    return f" {word}" if is_formula else word
