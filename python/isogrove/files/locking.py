"""One process at a time for a file that is read, changed and saved."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isogrove.errors import InputError

_POLL = 0.05


@contextmanager
def locked(path: str | os.PathLike[str], patience: float = 300) -> Iterator[None]:
    """Wait up to ``patience`` seconds for a turn. The system ends it if the process dies.

    Saving replaces the file itself, so the lock is on an empty file beside it, which stays.
    """
    target = Path(path).resolve()
    with target.with_name(f".{target.name}.lock").open("a") as file:
        deadline = time.monotonic() + patience
        while not _try_lock(file.fileno()):
            if time.monotonic() > deadline:
                raise InputError(f"another run has held {path} for {patience:g} s; try again later")
            time.sleep(_POLL)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
