"""Draw the report's figures, and save each as SVG and PNG."""

import base64
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from rqstats.commands.results import Results
from rqstats.plot import pages
from rqstats.plot.style import NothingToDraw

_DPI = 200
_CSS_PIXELS_AN_INCH = 104
# A fixed salt, and no date, so that the same results give the same files.
_SETTINGS: dict[Any, Any] = {
    "svg.hashsalt": "rqstats",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}


@dataclass(frozen=True)
class Picture:
    """A saved figure, as the page shows it."""

    caption: str
    stem: str
    png: str  # in base 64
    width: int


def pictures(results: Results, folder: Path) -> dict[str, list[Picture]]:
    """Draw and save the figures, and return them by the name of their function."""
    folder.mkdir()
    drawn: dict[str, list[Picture]] = defaultdict(list)
    for name, stem, caption, draw in getattr(pages, results._command.page)(results):
        try:
            drawn[name].append(_save(draw(), folder, stem, caption))
        except NothingToDraw:
            continue
    return drawn


def _save(figure: Figure, folder: Path, stem: str, caption: str) -> Picture:
    """Write the figure as PNG and SVG."""
    png = folder / f"{stem}.png"
    with rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.simplefilter("once")  # a glyph that the font lacks is reported at each use
        # Laid out once, or each save would first draw it all for its layout.
        figure.set_dpi(_DPI)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(png, dpi=_DPI)
        figure.savefig(folder / f"{stem}.svg", dpi=_DPI, metadata={"Date": None})
    width = round(figure.get_figwidth() * _CSS_PIXELS_AN_INCH)
    return Picture(caption, stem, base64.b64encode(png.read_bytes()).decode(), width)
