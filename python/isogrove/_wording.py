"""Counts and lists of names, as messages write them."""

from collections.abc import Callable, Iterable


def counted(count: int, noun: str) -> str:
    """Write "1 row" or "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    """Write "rows" or "stretches"."""
    return noun + ("es" if noun.endswith("ch") else "s")


def listed(names: Iterable[object], most: int = 12, spell: Callable[[object], str] = repr) -> str:
    """Write the first few of some names, in quotes unless ``spell`` is ``str``."""
    shown = list(map(spell, names))
    return ", ".join(shown[:most]) + f" and {len(shown) - most:,} more" * (len(shown) > most)
