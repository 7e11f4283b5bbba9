"""What the figures share: colours, layout, and the rows that each one draws."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from itertools import cycle
from typing import Any, ParamSpec

import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rqstats.core.console import printable
from rqstats.core.errors import InputError, suggest
from rqstats.core.names import PAPER_PERTURBATIONS
from rqstats.inference.evidence import evidence
from rqstats.schemas.result_tables import Tables

Arguments = ParamSpec("Arguments")

WIDTH = 9.0
WAVENUMBER = "Raman shift (cm$^{-1}$)"
GREY = "#666666"
STATISTIC_NAMES = {
    "ag": "AG",
    "oc": "OC",
    "ag_corrected": "Corrected AG",
    "r2_holdout": "Held-out R²",
}
# Safe for colour-blind readers: Okabe and Ito's for perturbations, then Paul Tol's.
_PERTURBATION_COLOURS = ("#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00")
_FURTHER_COLOURS = ("#CC79A7", "#999933", "#661100", "#44AA99", "#AA4499")
SERIES = (("#332288", "o"), ("#882255", "s"), ("#117733", "D"), ("#777777", "^"))
SUSPECT: dict[str, Any] = {"marker": "o", "ls": "", "mfc": "none", "color": "#D55E00"}
_SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.usetex": False,
}


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw with our settings, and leave matplotlib's as they were."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **keywords: Arguments.kwargs) -> Figure:
        with rc_context(_SETTINGS):
            return draw(*args, **keywords)

    return in_style


def text(name: str, width: int = 28) -> str:
    """Users' text as a label: never mathematics, and never so long that it is clipped."""
    lines = textwrap.wrap(printable(name, keep=""), width, max_lines=2, placeholder="…")
    return "\n".join(lines).replace("$", r"\$")


def panels(count: int, columns: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """`height` is that of one row of panels."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(
        figsize=(min(WIDTH, 2.5 + 3.25 * columns), rows * height + 0.8), layout="constrained"
    )
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def name_rows(axes: Axes, names: Sequence[str], width: int = 28) -> None:
    """Label the rows of a forest plot, from the top."""
    axes.set_yticks(range(len(names)), [text(name, width) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)


def legend(figure: Figure, entries: Iterable[tuple[str, dict[str, Any]]]) -> None:
    """Above the panels, from each name and the look of its line."""
    names, styles = zip(*entries, strict=True)
    handles = [Line2D([], [], **style) for style in styles]
    columns = max(1, int(figure.get_figwidth() / (0.6 + 0.065 * min(28, max(map(len, names))))))
    figure.legend(handles, map(text, names), loc="outside upper center", ncols=columns)


def colours(results: Tables, task: str) -> dict[str, str]:
    """The task's perturbations, each in the colour that it has everywhere."""
    known = dict(zip(PAPER_PERTURBATIONS.values(), _PERTURBATION_COLOURS, strict=True))
    every = set(results.ag_shares["perturbation"])
    free = [*_FURTHER_COLOURS, *(colour for name, colour in known.items() if name not in every)]
    known |= dict(zip(sorted(every - known.keys()), cycle(free)))
    present = set(results.ag_shares.filter(task=task)["perturbation"])
    return {name: colour for name, colour in known.items() if name in present}


def series_colours(names: Iterable[Any]) -> dict[Any, str]:
    """A colour for each name."""
    return dict(zip(names, cycle([*(colour for colour, _ in SERIES), *_FURTHER_COLOURS])))


def chosen(what: str, wanted: str | None, known: pl.Series) -> str:
    """The wanted name, or else the only one that is known."""
    names: list[str] = known.unique(maintain_order=True).to_list()
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None or wanted not in names:
        raise InputError(f"Name a {what} of these results. {suggest(wanted or '', names)}")
    return wanted


def analyses_of(results: Tables) -> pl.DataFrame:
    """The tasks and their protocols."""
    tables = results.rankings, results.estimates, results.performance
    table = require(
        next((each for each in tables if each is not None and each.height), None), "tasks"
    )
    return table.select("task", "protocol").unique(maintain_order=True)


def task_of(results: Tables, task: str | None) -> str:
    """The wanted task, or else the only one."""
    return chosen("task", task, analyses_of(results)["task"])


def protocols_of(results: Tables, task: str) -> list[str]:
    """The protocols that the results have for this task."""
    return analyses_of(results).filter(task=task)["protocol"].to_list()


def measures_of(results: Tables, task: str) -> list[str]:
    """The reference, then the candidates."""
    require(results.estimates.filter(task=task), "measures")
    analysis = next(analysis for key, analysis in evidence(results).items() if key[0] == task)
    return [analysis.reference, *analysis.candidates]


def main_rows(table: pl.DataFrame, task: str) -> pl.DataFrame:
    """The task's rows, without the controls."""
    return table.filter(task=task, grid="native", scope="all")


class NothingToDraw(InputError):
    """These results do not hold what the figure shows."""


def require(rows: pl.DataFrame | None, what: str) -> pl.DataFrame:
    """The rows, which must not be missing or empty."""
    if rows is None or rows.is_empty():
        raise NothingToDraw(f"These results have no {what} to draw.")
    return rows


def note(axes: Axes, words: str) -> None:
    """Write the words in the middle of a panel."""
    axes.text(0.5, 0.5, words, transform=axes.transAxes, ha="center", va="center", color=GREY)
