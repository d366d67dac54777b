"""Format 1 of the isolation forest."""

from collections.abc import Callable

from isogrove.storage.parts import State


def _stream(state: State) -> State:
    """One list held either dense blocks or the three arrays of a sparse matrix."""
    arrays = state.pop("reservoir")
    dense = arrays[0].ndim == 2
    return state | {"blocks": arrays if dense else [], "csr": None if dense else arrays}


TRANSLATIONS: dict[str, Callable[[State], State]] = {"Stream": _stream}
