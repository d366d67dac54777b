"""The ``isogrove`` command. Nothing heavy is imported until a command runs."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from isogrove._extras import needs
from isogrove.cli.messages import NOTES, complain, describe, note, print_notes
from isogrove.cli.parser import COMMANDS, build_parser

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. An error is one line on standard error."""
    parser = build_parser()
    given = parser.parse_args(arguments)
    if given.command is None:
        parser.print_help()
        return 0
    module, options = COMMANDS[given.command]
    args = options.parsed(given)
    NOTES.clear()
    try:
        with _tidy_endings(), warnings.catch_warnings():
            warnings.showwarning = lambda warning, *_, **__: note(describe(warning, args.worded))
            with needs("cli"):
                command = getattr(import_module(f"isogrove.cli.{module}"), given.command)
            from isogrove.table import BadCellsWarning, LeftOutWarning

            for kind in (BadCellsWarning, LeftOutWarning):  # the commands sum these up themselves
                warnings.simplefilter("ignore", kind)
            command(args)
        print_notes()
    except KeyboardInterrupt:
        complain("interrupted")
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader has what it wanted, as `head` does. Python would flush again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if os.environ.get("ISOGROVE_TRACEBACK"):
            raise
        complain(describe(error, args.worded))
        return 1
    return 0


@contextmanager
def _tidy_endings() -> Iterator[None]:
    """Turn a polite kill into an exception, so that temporary files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
