"""`symreg derive`: the steps from a loss to its minimum."""

import argparse
import shutil
import sys

from symreg.api.deriving import derive
from symreg.api.reports import Terminal, exit_status
from symreg.cli.slide_options import add_slide_options, slide_options
from symreg.errors import SymregError

EXAMPLES = r"""examples:
  symreg derive '\frac1n \|y - Xw\|^2' --wrt w
  symreg derive '\|y - Xw\|^2 + \lambda \|w\|^2' --wrt w --let '\lambda > 0' -o ridge.pdf
  symreg derive '\sum_{i=1}^n (y_i - (w_0 + w_1 x_i))^2' --wrt w_0,w_1
  symreg derive 'u^T S u' --wrt u --let 'S symmetric' --subject-to 'u^T u = 1' --maximise

exit status: 0 every step is proved; 2 bad call; 3 some step is only tested"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("loss", metavar="LOSS", help="in LaTeX, Unicode or NumPy style; it may be named, as in 'J(w) = ...'")
    add("--wrt", action="append", required=True, metavar="NAMES", help="the unknown, or several with commas between")
    add("--let", action="append", default=[], metavar="ITEM", help="a shape, assumption or definition; repeatable")
    add(
        "--subject-to",
        action="append",
        default=[],
        metavar="EQUATION",
        help="a constraint, with =, <= or >=; repeatable",
    )
    add("--maximise", "--maximize", action="store_true", help="a product of densities is taken through its logarithm")
    add("--until", choices=("gradient", "solution"), default="solution", help="where to stop (default: solution)")
    add("--detail", choices=("full", "brief"), default="full", help="brief joins small steps (default: full)")
    add(
        "--method",
        choices=("auto", "expand", "chain"),
        default="auto",
        help="multiply out first, or use the chain rule (default: expand a quadratic in matrix notation)",
    )
    add("--data", metavar="FILE", help="a table, to end with the fit on it")
    add("--use", action="append", default=[], metavar="NAME=WHAT", help="columns or a number, as X=1,area or lambda=2")
    add("--backend", choices=("numpy", "torch", "jax"), help="the library for -o FILE.py (default: numpy)")
    add_slide_options(parser, "-o", "--output", formats=".tex, .md, .qmd, .html or .pdf, or the code as .py")
    parser.epilog = EXAMPLES


def _use(item: str) -> tuple[str, str]:
    name, sign, value = item.partition("=")
    if not sign:
        raise SymregError(f"--use takes a symbol and what stands for it, as in y=rent, and not {item!r}")
    return name.strip(), value


def run(args: argparse.Namespace) -> int:
    options = slide_options(args, "-o")
    if args.backend and not args.slides:
        raise SymregError("--backend is for code: name a .py file with -o")
    result = derive(
        args.loss,
        args.wrt,
        let=args.let,
        subject_to=args.subject_to,
        maximise=args.maximise,
        until=args.until,
        detail=args.detail,
        method=args.method,
        data=args.data,
        use=dict(map(_use, args.use)),
    )
    written = args.slides and result.save(args.slides, backend=args.backend, **options)
    print(result.to_text(columns=shutil.get_terminal_size((120, 24)).columns, terminal=Terminal.of(sys.stdout)))
    if written:
        print(f"wrote {written}", file=sys.stderr)
    return exit_status([result.verdict])
