"""Verdicts on claims: proofs, counterexamples and diagnoses."""

from symreg.verify.counterexample import Counterexample
from symreg.verify.judge import judge
from symreg.verify.judgement import Judgement, Mistake, Verdict

__all__ = ["Counterexample", "Judgement", "Mistake", "Verdict", "judge"]
