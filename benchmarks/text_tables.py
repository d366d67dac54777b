"""Where the results are kept, and how a table of them is written."""

from pathlib import Path

RESULTS = Path(__file__).parents[1] / "docs" / "benchmarks" / "results"
MISSING = "Not measured yet."


def markdown(header, rows):
    rows = list(rows)
    if not rows:
        return MISSING
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in [header, *rows])
    return "\n".join([head, "|---" * len(header) + "|", *body])


def marked(text, missed):
    """Bold stands for a missed target."""
    return f"**{text}**" if missed else text
