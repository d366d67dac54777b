"""Notes and errors: one line each on standard error, in the command line's own terms."""

import sys
from collections.abc import Callable

from isogrove.errors import InputError, Option

NOTES: dict[str, str] = {}  # the running command's, by topic


def printable(text: str) -> str:
    """Put users' text on one line, with no code in it that a terminal would obey."""
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)


def note(message: str, topic: str | None = None) -> None:
    """Keep something to tell the user, when the command has succeeded; of one topic, the last."""
    NOTES[topic or message] = message


def print_notes() -> None:
    """Tell the user what was noted."""
    sys.stdout.flush()
    for message in NOTES.values():
        print(f"note: {printable(message)}", file=sys.stderr)


def complain(message: str) -> None:
    """Tell the user why the command stopped."""
    print(f"isogrove: error: {printable(message)}", file=sys.stderr)


def describe(error: Exception | str, option: Callable[[Option], str]) -> str:
    """Word an exception or a warning for somebody who is not writing Python."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory; `detect` and `fit` need less with a lower --max-rows"
    text = error.worded(option) if isinstance(error, InputError) else str(error)
    text = " ".join([text, *getattr(error, "__notes__", [])])
    if isinstance(error, ValueError | ImportError | OSError | Warning):
        return text
    return f"{type(error).__name__}: {text}"
