"""Where a command's results go, checked before any work is done."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from isogrove.cli.options.flags import Command
from isogrove.files import Table, table_writer
from isogrove.files.writing import check_writable

Paths = Sequence[tuple[str, str | None]]


def check_outputs(
    args: Command, table: bool = True, tables: Paths = (), others: Paths = ()
) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output.

    ``tables`` and ``others`` are a command's further outputs, each with its option's name.
    """
    taken = {"the input": args.file or None, "the model": args.model}
    if "marks" not in dict(tables):
        taken["the marks"] = getattr(args, "marks", None)
    for option, path in (("output", args.output), ("report", args.report), *tables, *others):
        if path is None or (path == "-" and table and option == "output"):
            continue
        if path in ("", "-") or os.path.isdir(path) or path.endswith(os.sep):
            raise ValueError(f"--{option} {path!r} is not a file's name; give one")
        for role, other in taken.items():
            if other is not None and _same_file(path, other):
                raise ValueError(f"--{option} {path} would replace {role}; choose another name")
        folder = Path(path).resolve().parent
        if not os.path.exists(path) and not folder.is_dir():
            raise ValueError(f"--{option} {path}: there is no folder {folder}; create it first")
        if not os.access(path if os.path.exists(path) else folder, os.W_OK):
            raise ValueError(f"--{option} {path}: you have no permission to write there")
        if (table and option == "output") or (option, path) in tables:
            check_writable(path)
        taken[f"the {option}"] = path


def _same_file(path: str, other: str) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.stat(0 if other == "-" else other))
    except OSError:
        return Path(path).resolve() == Path(other).resolve()


def rows_go_to_stdout(args: Command) -> bool:
    """Whether standard output is for the rows, so that all else must stay off it."""
    return args.output in ("-", "/dev/stdout") or (args.output is None and not sys.stdout.isatty())


def row_output(args: Command) -> AbstractContextManager[Callable[[Table], None] | None]:
    """Give the function that writes scored rows, or None if a person is only looking."""
    path = "-" if rows_go_to_stdout(args) else args.output
    return nullcontext() if path is None else table_writer(path)
