"""Format 1 of the dense detectors."""

from collections.abc import Callable

from isogrove.storage.parts import State

TRANSLATIONS: dict[str, Callable[[State], State]] = {}
