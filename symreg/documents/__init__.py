"""From files to judged steps with their places."""

from symreg.documents.steps import Mark, Note, NoteKind, Placed, Report, Step, StepKind

__all__ = ["Mark", "Note", "NoteKind", "Placed", "Report", "Step", "StepKind"]
