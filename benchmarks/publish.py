"""Write the results into the pages, and draw the chart:  python benchmarks/publish.py

A page keeps its prose. What stands between `<!-- results: NAME -->` and `<!-- end -->` is replaced.
"""

import re

import accuracy_tables
import chart
import speed_tables
from text_tables import RESULTS, markdown

FOLDER = RESULTS.parent
BLOCK = re.compile(r"(<!-- results: (\w+) -->\n).*?(<!-- end -->)", re.S)


def filled(page, tables):
    text = page.read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: f"{block[1]}\n{tables[block[2]]}\n\n{block[3]}", text)


def pages():
    """The text that each page should have."""
    headline = [*speed_tables.headline(speed_tables.runs()), *accuracy_tables.headline()]
    tables = {
        FOLDER.parents[1] / "README.md": {"headline": markdown(["Work", "Result"], headline)},
        FOLDER / "speed.md": speed_tables.tables(),
        FOLDER / "accuracy.md": accuracy_tables.tables(),
    }
    return {page: filled(page, its_tables) for page, its_tables in tables.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
    if forest := speed_tables.runs().get("forest"):
        chart.draw(forest, FOLDER / "scoring.svg")
