"""Reading one claim for the tests of this folder."""

from symreg.notation import read_claim
from symreg.verify import judge

DATA = "X in R^(n x d); y in R^n; w in R^d"
SQUARE = "A in R^(n x n); B in R^(n x n); C in R^(n x n); u in R^n; v in R^n; x in R^n"


def claim(text, let=""):
    (only,) = read_claim(text, let=[item for item in let.split("; ") if item]).claims
    return only


def judged(text, let="", **options):
    return judge(claim(text, let), **options)
