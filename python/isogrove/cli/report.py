"""A summary as one self-contained HTML page."""

import base64
import io
import warnings
from importlib.resources import files

import jinja2
import matplotlib
from matplotlib.figure import Figure

from isogrove import __version__, plot
from isogrove.cli.summary import Chart, Summary
from isogrove.files import atomic

# The salt makes the same run give the same page.
_STYLE = {"svg.hashsalt": "isogrove", "svg.fonttype": "none"}
_NOT_IN_XML = bytes(set(range(32)) - set(b"\t\n\r"))
_LARGEST_DRAWING = 500_000  # in bytes; a busier chart is smaller and quicker as pixels


def write_report(summary: Summary, notes: list[str], path: str) -> None:
    """Write the page atomically. Jinja escapes all text, and the charts are inert images."""
    pages = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    folder = files("isogrove.cli")
    template = pages.from_string(folder.joinpath("report.html").read_text("utf-8"))
    script = folder.joinpath("marking.js").read_text("utf-8")
    page = template.render(
        summary=summary, notes=notes, picture=_picture, script=script, version=__version__
    )
    with atomic(path) as file:
        file.write(page.encode(errors="replace"))


def _picture(chart: Chart) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        figure = Figure(figsize=(11 if chart.wide else 5.4, chart.height), layout="constrained")
        chart.draw(plot, figure.add_subplot())
        figure.savefig(image, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type")))
        kind, content = "svg+xml", image.getvalue().translate(None, _NOT_IN_XML)
        if len(content) > _LARGEST_DRAWING:
            image = io.BytesIO()
            figure.savefig(image, format="png", dpi=160)
            kind, content = "png", image.getvalue()
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
