"""Declare a flag as a field of a dataclass, and add such fields to a parser."""

import argparse
import inspect
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Self

from isogrove.errors import Option


@dataclass(frozen=True)
class _Flag:
    names: tuple[str, ...]
    group: str | None
    exclusive: bool
    arguments: dict[str, Any]


def flag(
    help: str,
    *names: str,
    default: Any = None,
    group: str | None = None,
    exclusive: bool = False,
    **arguments: Any,
) -> Any:
    """Declare a field that the command line sets.

    The field ``max_rows`` is the flag ``--max-rows``, unless ``names`` are given. A default of
    ``False`` makes a switch, and ``()`` a flag that can be repeated. ``group`` is a heading in the
    help, under which one ``exclusive`` flag at most may be given. The rest goes to argparse.
    """
    if default is False:
        arguments["action"] = "store_true"
    elif default == ():
        arguments["action"] = "append"
    declared = _Flag(names, group, exclusive, arguments | {"help": help})
    return field(default=default, metadata={"flag": declared})


def positional(help: str, name: str) -> Any:
    """Declare a field that is given by its position."""
    return flag(help, name, default="", metavar=name.upper())


def whole(low: int) -> Callable[[str], int]:
    """Return the ``type`` of a flag that takes a whole number from ``low`` up."""

    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < low:
            raise argparse.ArgumentTypeError(f"give a whole number from {low} up, not {text!r}")
        return int(text)

    return convert


@dataclass(frozen=True)
class Command:
    """The base of all options: the files that any command may name."""

    file: str = ""
    model: str | None = None
    output: str | None = None
    report: str | None = None

    @classmethod
    def declare(cls, parser: argparse.ArgumentParser) -> None:
        """Add the flags to a parser."""
        groups: dict[str | None, Any] = {None: parser}
        exclusive: dict[str | None, Any] = {}
        for name, (one, default) in cls._flags().items():
            if one.group not in groups:
                groups[one.group] = parser.add_argument_group(one.group)
            if one.exclusive and one.group not in exclusive:
                exclusive[one.group] = groups[one.group].add_mutually_exclusive_group()
            arguments: dict[str, Any] = one.arguments | {
                "default": [] if default == () else default
            }
            if one.names != (name,):
                arguments["dest"] = name
            add = (exclusive if one.exclusive else groups)[one.group].add_argument
            add(*one.names or [_dashed(name)], **arguments)

    @classmethod
    def parsed(cls, values: argparse.Namespace) -> Self:
        """Take the values of the flags from a parser's result."""
        given = {name: getattr(values, name) for name in cls._flags()}
        given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
        return cls(**given)

    def worded(self, option: Option) -> str:
        """Write a Python parameter as a user of this command would give it."""
        flags, value = self._flags(), option.value
        if option.name not in flags:
            return f"--set {option}" if "set" in flags else str(option)
        names = flags[option.name][0].names
        name = next((name for name in names if name.startswith("--")), _dashed(option.name))
        if value is ... or value is True:
            return name
        if isinstance(value, dict):
            value = [f"{key}={kind}" for key, kind in value.items()]
        texts = map(str, value if isinstance(value, list | tuple) else [value])
        # argparse takes a separate word that begins with a dash for another flag.
        return " ".join(name + ("=" if t.startswith("-") else " ") + shlex.quote(t) for t in texts)

    @classmethod
    def _flags(cls) -> dict[str, tuple[_Flag, Any]]:
        """Each flag and its default: a class's own first, then those of its bases in order."""
        flags: dict[str, tuple[_Flag, Any]] = {}
        for base in cls.__mro__:
            for one in fields(base) if is_dataclass(base) else ():
                if "flag" in one.metadata and one.name in inspect.get_annotations(base):
                    flags.setdefault(one.name, (one.metadata["flag"], one.default))
        return flags


def _dashed(name: str) -> str:
    return "--" + name.replace("_", "-")
