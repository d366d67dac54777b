"""The docstrings' examples print what they say."""

import doctest
import importlib
import pkgutil

import numpy as np
import pytest

import isogrove as ig


def examples():
    for found in pkgutil.walk_packages(ig.__path__, "isogrove."):
        if not found.name.endswith("__main__"):
            module = importlib.import_module(found.name)
            tests = doctest.DocTestFinder().find(module, extraglobs={"np": np, "ig": ig})
            yield from (test for test in tests if test.examples)


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.name)
def test_example(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    assert runner.run(example).failed == 0
