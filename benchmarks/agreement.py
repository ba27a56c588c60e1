"""Hold the kernel against the exact evaluator on random claims: python -m benchmarks.agreement COUNT [FIRST_SEED]."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.timing import table
from symreg.expr import Claim
from symreg.notation.printing import unicode
from tests.random_claims.generator import examine, minimised, random_claim
from tests.random_claims.wider import random_wider_claim

OUTCOMES = {
    "proved": "proved, and every sample agrees",
    "refuted": "not proved, and a sample refutes it",
    "open": "not proved, and no sample refutes it",
    "undefined": "no sample at which it is defined",
    "limit": "past a limit",
    "DISAGREEMENT": "proved, yet a sample refutes it",
    "CRASH": "an unexpected error",
}


def outcome(generate: Callable[[int], Claim], seed: int) -> str:
    try:
        claim = generate(seed)
        found = examine(claim)
    except Exception as error:
        print(f"seed {seed}: {error!r}", flush=True)
        return "CRASH"
    if found == "DISAGREEMENT":
        small = minimised(claim, lambda smaller: examine(smaller) == found)
        print(f"seed {seed}: {unicode(small)}, assuming {[unicode(given) for given in small.assumptions]}", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=3000)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    parser.add_argument("--wider", action="store_true", help="claims on chance, functions, integrals and series")
    args = parser.parse_args()
    examined = partial(outcome, random_wider_claim if args.wider else random_claim)
    with ProcessPoolExecutor() as pool:
        counts = Counter(pool.map(examined, range(args.first_seed, args.first_seed + args.count), chunksize=50))
    rows = [(meaning, counts[name]) for name, meaning in OUTCOMES.items()]
    table(f"The kernel against the exact evaluator, on {args.count:,} random claims", ("outcome", "claims"), rows)
    sys.exit(bool(counts["DISAGREEMENT"] or counts["CRASH"]))


if __name__ == "__main__":
    main()
