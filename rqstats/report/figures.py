"""Draw the report's figures, and save each as SVG and PNG."""

import base64
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from rqstats import plot
from rqstats.io.output import safe_names
from rqstats.plot.style import NothingToDraw, protocols_of
from rqstats.results import Results

_DPI = 200
_CSS_PIXELS_AN_INCH = 104
_OF_A_TASK = (
    plot.contrasts,
    plot.responses,
    plot.protocol_effects,
    plot.controls,
    plot.interactions,
    plot.ag_shares,
    plot.oc_pairs,
    plot.spectra,
)


@dataclass(frozen=True)
class Picture:
    caption: str
    stem: str
    png: str  # in base 64
    width: int


def pictures(results: Results, folder: Path) -> dict[str, list[Picture]]:
    """By the name of the function that draws them."""
    folder.mkdir()
    drawn: dict[str, list[Picture]] = {name: [] for name in plot.__all__}
    for name, stem, caption, draw in _wanted(results):
        try:
            drawn[name].append(_save(draw(), folder, stem, caption))
        except NothingToDraw:
            continue
    return drawn


def _wanted(results: Results) -> Iterator[tuple[str, str, str, Callable[[], Figure]]]:
    yield "verdicts", "verdicts", "Verdicts", partial(plot.verdicts, results)
    for task, safe in safe_names(
        results.estimates["task"].unique(maintain_order=True).to_list()
    ).items():
        for draw in _OF_A_TASK:
            yield draw.__name__, f"{draw.__name__}-{safe}", task, partial(draw, results, task=task)
        for protocol in protocols_of(results, task):
            alignment = partial(plot.alignment, results, task=task, protocol=protocol)
            yield "alignment", f"alignment-{safe}-{protocol}", f"{task}, {protocol}", alignment


def _save(figure: Figure, folder: Path, stem: str, caption: str) -> Picture:
    png = folder / f"{stem}.png"
    # No date and a fixed salt, so that the same results give the same files.
    with rc_context({"svg.hashsalt": "rqstats"}), warnings.catch_warnings():
        warnings.simplefilter("once")  # a glyph that the font lacks is reported at each use
        figure.savefig(png, dpi=_DPI)
        figure.set_layout_engine("none")
        figure.savefig(folder / f"{stem}.svg", dpi=_DPI, metadata={"Date": None})
    width = round(figure.get_figwidth() * _CSS_PIXELS_AN_INCH)
    return Picture(caption, stem, base64.b64encode(png.read_bytes()).decode(), width)
