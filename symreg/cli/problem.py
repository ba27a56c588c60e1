"""`symreg problem`: a first problem file for `symreg grade`, from the staff's solution."""

import argparse

from symreg.api.grading import start_problem

EXAMPLES = """example, in docs/examples/homework:
  symreg problem solution.tex -o draft.toml"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("solution", metavar="SOLUTION", help="a document with a heading for each question")
    parser.add_argument("-o", "--output", default="problem.toml", metavar="FILE", help="default: %(default)s")
    parser.add_argument("--let", action="append", default=[], metavar="ITEM", help="a given that the solution lacks")
    parser.epilog = EXAMPLES


def run(args: argparse.Namespace) -> int:
    problem = start_problem(args.solution, args.output, let=args.let)
    for question in problem.questions:
        print(f"question {question.name}: {question.goal_text}")
    print(f"wrote {args.output}: check the givens and the goals, and set the points")
    return 0
