"""One process at a time for a file that is read, changed and saved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from isogrove.errors import InputError


@contextmanager
def locked(path: str | os.PathLike[str], patience: float = 300) -> Iterator[None]:
    """Wait up to ``patience`` seconds for a turn. The system ends it if the process dies.

    Saving replaces the file itself, so the lock is on an empty file beside it.
    """
    target = Path(path).resolve()
    try:
        with FileLock(target.with_name(f".{target.name}.lock"), patience):
            yield
    except Timeout:
        raise InputError(
            f"another run has held {path} for {patience:g} s; try again later"
        ) from None
