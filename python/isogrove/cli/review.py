"""``review``: an analyst marks one row at a time, and the next is chosen in that light."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from isogrove._wording import counted
from isogrove.cli import inputs
from isogrove.cli.marks import MARK, MarkedRows, read_marks, with_rows
from isogrove.cli.methods import fit_detector
from isogrove.cli.options.tables import ReviewOptions
from isogrove.cli.paths import check_outputs
from isogrove.cli.sections import cell_text
from isogrove.cli.terminal import print_lines
from isogrove.errors import InputError
from isogrove.files.writing import write_table
from isogrove.table.reasons import NOTHING, SEPARATOR

_PROMPT = "[a] anomaly  [n] normal  [s] skip  [u] undo  [q] quit"
_KEYS = {"y": "a", "1": "a", "0": "n", "": "q", "\x04": "q"} | {key: key for key in "ansuq"}
_SHOWN_CELLS = 30


def review(args: ReviewOptions) -> None:
    """Ask about rows until told to stop. The file of marks is the only state."""
    if args.file == "-":
        raise InputError("review takes its keys from standard input, so give it a file's name")
    check_outputs(args, tables=[("marks", args.marks)])
    read_marks(args.marks, may_be_new=True)  # a bad file is refused before the work
    with inputs.open_file(args) as file, _keyboard() as press:
        data = inputs.read_training(file, args)
        with inputs.reading_cells(data.table):
            unmarked = fit_detector(args, data.X, data=data)
        rows = MarkedRows(file, data, inputs.id_column(file, args, unmarked.schema_))
        keys, skipped = rows.keys(unmarked), list[int]()
        while True:
            marks = rows.complete(read_marks(args.marks, may_be_new=True))
            detector = rows.teach(copy.copy(unmarked), marks, args.marks)
            seen = keys.is_in(rows.keys(unmarked, marks).drop_nulls().to_list()).arg_true()
            best = detector.suggest(data.X, 1, exclude=[*seen, *skipped])
            if not len(best):
                print_lines(["", "No row is left."], sys.stdout)
                break
            print_lines(["", *_described(detector, rows, int(best[0])), _PROMPT], sys.stdout)
            if (key := _answer(press)) == "q":
                break
            marks = read_marks(args.marks, may_be_new=True)  # another review may have added some
            if key == "s":
                skipped.append(int(best[0]))
            elif key == "u":
                print("Took the last mark back." if len(marks) else "There is no mark to undo.")
                write_table(args.marks, marks.head(-1))
            else:
                mark = "anomaly" if key == "a" else "normal"
                write_table(args.marks, with_rows(marks, data.table.cells[best], mark))
    found = int((marks[MARK] == "anomaly").sum())
    total = f"{args.marks} has {counted(len(marks), 'mark')}: {found:,} anomalous"
    print_lines([total], sys.stdout)


def _described(detector: Any, rows: MarkedRows, row: int) -> list[str]:
    X, cells = rows.data.X[np.array([row])], rows.data.table.cells.row(row, named=True)
    score = detector.anomaly_score(X)[0]
    name = "" if rows.id_column is None else f" ({rows.id_column} {cells[rows.id_column]})"
    verdict = "flagged" if score > detector.threshold_ else "not flagged"
    shown = list(cells.items())[:_SHOWN_CELLS]
    width = max(len(name) for name, _ in shown)
    return [
        f"Row {row + 1:,}{name}: score {score:.4g}, {verdict}",
        *(f"  {column:<{width}}  {cell_text(cell)}" for column, cell in shown),
        *(f"Why: {part}" for part in (detector.reasons(X)[0] or NOTHING).split(SEPARATOR)),
    ]


def _answer(press: Callable[[], str]) -> str:
    sys.stdout.flush()
    while (key := press().lower()) not in _KEYS:
        pass
    return _KEYS[key]


@contextmanager
def _keyboard() -> Iterator[Callable[[], str]]:
    """Give a function that waits for one key, with no Enter after it. At the end it gives ""."""
    if not sys.stdin.isatty():
        yield lambda: sys.stdin.read(1)
    elif sys.platform == "win32":
        import msvcrt

        yield msvcrt.getwch
    else:
        import termios
        import tty

        earlier = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        try:
            yield lambda: sys.stdin.read(1)
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, earlier)
