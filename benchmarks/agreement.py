"""Hold the kernel against the exact evaluator on random claims: python -m benchmarks.agreement COUNT [FIRST_SEED]."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from benchmarks.timing import table
from symreg.notation.printing import unicode
from tests.random_claims.generator import examine, minimised, random_claim

OUTCOMES = {
    "proved": "proved, and every sample agrees",
    "refuted": "not proved, and a sample refutes it",
    "open": "not proved, and no sample refutes it",
    "undefined": "no sample at which it is defined",
    "limit": "past a limit",
    "DISAGREEMENT": "proved, yet a sample refutes it",
    "CRASH": "an unexpected error",
}


def outcome(seed: int) -> str:
    try:
        claim = random_claim(seed)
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
    args = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        counts = Counter(pool.map(outcome, range(args.first_seed, args.first_seed + args.count), chunksize=50))
    rows = [(meaning, counts[name]) for name, meaning in OUTCOMES.items()]
    table(f"The kernel against the exact evaluator, on {args.count:,} random claims", ("outcome", "claims"), rows)
    sys.exit(bool(counts["DISAGREEMENT"] or counts["CRASH"]))


if __name__ == "__main__":
    main()
