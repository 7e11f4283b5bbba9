"""Draw the report's figures, and save each as SVG and PNG."""

import base64
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from rqstats import plot
from rqstats.io.output import safe_names
from rqstats.plot import kept, transfers
from rqstats.plot.style import NothingToDraw, analyses_of, protocols_of
from rqstats.results.results import Results
from rqstats.words.transfers import moves

_DPI = 200
_CSS_PIXELS_AN_INCH = 104
_Draws = list[Callable[..., Figure]]
_Drawing = tuple[str, str, str, Callable[[], Figure]]  # its kind, file stem, caption and call
_OF_A_MODEL: dict[str, _Draws] = {
    "fit": [
        plot.predictions,
        kept.residuals,
        kept.coefficients,
        kept.learning_curve,
        kept.reliability,
    ],
    "predict": [kept.flagged, plot.predictions],
}
_OF_A_MOVE: _Draws = [transfers.remedies, transfers.moved_predictions, transfers.standards]
# What is drawn for each task, and for each of its protocols.
_Wanted = tuple[_Draws, _Draws]
_OF_MEASURES: _Wanted = (
    [
        *(plot.contrasts, plot.responses, plot.protocol_effects, plot.controls, plot.interactions),
        *(plot.ag_shares, plot.oc_pairs, plot.spectra, plot.predictions, plot.tuned_weights),
    ],
    [plot.alignment, plot.performance],
)
_OF_METHODS: _Wanted = ([plot.processed], [plot.rankings, plot.stress, plot.measures])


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
    for name, stem, caption, draw in _wanted(results):
        try:
            drawn[name].append(_save(draw(), folder, stem, caption))
        except NothingToDraw:
            continue
    return drawn


def _wanted(results: Results) -> Iterator[_Drawing]:
    """The figures of these results, not yet drawn."""
    if results.command in _OF_A_MODEL:
        [task] = results.manifest["study"]["tasks"]
        for draw in _OF_A_MODEL[results.command]:
            yield draw.__name__, draw.__name__, task["name"], partial(draw, results)
    elif results.command == "transfer":
        by_title = {move.title: move for move in moves(results)}
        for (title, safe), draw in product(safe_names(list(by_title)).items(), _OF_A_MOVE):
            name = draw.__name__
            yield name, f"{name}-{safe}", title, partial(draw, results, by_title[title])
    elif results.command == "compare":
        yield from _by_task(results, *_OF_METHODS)
    else:
        yield "verdicts", "verdicts", "Verdicts", partial(plot.verdicts, results)
        yield from _by_task(results, *_OF_MEASURES)


def _by_task(results: Results, of_a_task: _Draws, of_a_protocol: _Draws) -> Iterator[_Drawing]:
    """The figures of each task, and of each of its protocols."""
    tasks = analyses_of(results)["task"].unique(maintain_order=True).to_list()
    for task, safe in safe_names(tasks).items():
        for draw in of_a_task:
            yield draw.__name__, f"{draw.__name__}-{safe}", task, partial(draw, results, task=task)
        for protocol, draw in product(protocols_of(results, task), of_a_protocol):
            name = draw.__name__
            call = partial(draw, results, task=task, protocol=protocol)
            yield name, f"{name}-{safe}-{protocol}", f"{task}, {protocol}", call


def _save(figure: Figure, folder: Path, stem: str, caption: str) -> Picture:
    """Write the figure as PNG and SVG."""
    png = folder / f"{stem}.png"
    # No date and a fixed salt, so that the same results give the same files.
    with rc_context({"svg.hashsalt": "rqstats"}), warnings.catch_warnings():
        warnings.simplefilter("once")  # a glyph that the font lacks is reported at each use
        figure.savefig(png, dpi=_DPI)
        figure.set_layout_engine("none")
        figure.savefig(folder / f"{stem}.svg", dpi=_DPI, metadata={"Date": None})
    width = round(figure.get_figwidth() * _CSS_PIXELS_AN_INCH)
    return Picture(caption, stem, base64.b64encode(png.read_bytes()).decode(), width)
