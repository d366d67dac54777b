"""Imports point one way, as docs/architecture.md says, and reach no library's private modules."""

import ast
import functools
import graphlib
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "python"
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(SOURCE.rglob("*.py"))
}
# A package may use those on the lines above its own.
LAYERS = [
    ["storage"],
    ["cells"],
    ["table"],
    ["files", "evaluation"],
    ["detectors"],
    ["series", "tracks"],
    ["plot", "distributed"],
    ["cli"],
]


def statements(node):
    """Every import that can run, those inside functions included."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from statements(child)


@functools.cache
def imported(module):
    names = []
    for statement in statements(ast.parse(FILES[module].read_text())):
        prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
        names += [prefix + alias.name for alias in statement.names]
    return names


def own_modules(module):
    names = (name for name in imported(module) if not name.startswith("isogrove._core"))
    names = (name if name in FILES else name.rpartition(".")[0] for name in names)
    return {name for name in names if name in FILES}


def test_no_import_cycle():
    graphlib.TopologicalSorter({module: own_modules(module) for module in FILES}).prepare()


@pytest.mark.parametrize("level", range(len(LAYERS)), ids=["+".join(names) for names in LAYERS])
def test_a_package_uses_only_those_before_it(level):
    later = {name for names in LAYERS[level:] for name in names}

    def package(module):
        return module.removeprefix("isogrove.").partition(".")[0]

    assert not [
        (module, used)
        for module in FILES
        if package(module) in LAYERS[level]
        for used in own_modules(module)
        if package(used) in later - {package(module)}
    ]


def test_no_private_name_of_another_library_is_imported():
    assert not [
        (module, name)
        for module in FILES
        for name in imported(module)
        if "._" in name and not name.startswith("isogrove")
    ]
