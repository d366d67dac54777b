"""The commands, and the parser of the whole command line."""

import argparse
from typing import NoReturn

from isogrove import __version__
from isogrove.cli.messages import complain
from isogrove.cli.options.flags import Command
from isogrove.cli.options.measures import CompareOptions, EvaluateOptions
from isogrove.cli.options.series import SeriesOptions
from isogrove.cli.options.tables import (
    DemoOptions,
    DetectOptions,
    FitOptions,
    ReviewOptions,
    ScoreOptions,
)
from isogrove.cli.options.tracks import TracksOptions

# Each command is the function of its name in this module of isogrove.cli, and takes these options.
COMMANDS: dict[str, tuple[str, type[Command]]] = {
    "demo": ("demo", DemoOptions),
    "detect": ("tables", DetectOptions),
    "fit": ("tables", FitOptions),
    "score": ("tables", ScoreOptions),
    "review": ("review", ReviewOptions),
    "evaluate": ("measures", EvaluateOptions),
    "compare": ("measures", CompareOptions),
    "tracks": ("tracks", TracksOptions),
    "series": ("series", SeriesOptions),
}


class _OneLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        self.exit(2)


def build_parser() -> argparse.ArgumentParser:
    """Describe the whole command line. A command's summary is the docstring of its options."""
    parser = _OneLineParser(
        prog="isogrove",
        description="Find the strange rows of a table, and say why each is strange.",
        epilog="Start with: isogrove detect FILE --report report.html",
    )
    parser.add_argument("--version", action="version", version=f"isogrove {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    for name, (_, options) in COMMANDS.items():
        summary = options.__doc__
        options.declare(
            commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        )
    return parser
