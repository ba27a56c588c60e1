"""The one kind of error that a user's input can cause, and the end of work that takes too long."""


class SymregError(ValueError):
    """Bad input. The message names the place and the cause, and is shown without a traceback."""


class LimitError(SymregError):
    """Input, or the work that it asks for, is past a stated limit."""


class MissingExtraError(SymregError):
    """A feature whose libraries were not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs the "{extra}" extra: in the clone, run pip install ".[{extra}]"')


class Stopped(BaseException):
    """Work was broken off for taking too long. It is no Exception, so that no handler takes it for a failed guess."""
