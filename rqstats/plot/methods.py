"""Figures of a comparison of preprocessing methods. `protocol` defaults to the task's first."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rqstats.plot import style
from rqstats.plot.style import GREY, SERIES, text
from rqstats.schemas.result_tables import Tables
from rqstats.words.comparison import ComparisonRows, comparisons

_RANKED = 60
_NAMED = 8
_SHOWN = "error", "error_low", "error_high", "improvement", "conf_low", "conf_high"


def _comparison(results: Tables, task: str | None, protocol: str | None) -> ComparisonRows:
    """The rows of that task and protocol."""
    style.require(results.rankings, "methods")
    task = style.task_of(results, task)
    by_protocol = {
        comparison.facts["protocol"]: comparison
        for comparison in comparisons(results)
        if comparison.facts["task"] == task
    }
    return by_protocol[
        style.chosen("protocol", protocol or next(iter(by_protocol)), pl.Series(list(by_protocol)))
    ]


@style.styled
def rankings(results: Tables, *, task: str | None = None, protocol: str | None = None) -> Figure:
    """The error of the best sixty candidates and their gain over `none`, with 95% intervals."""
    comparison = _comparison(results, task, protocol)
    rows = comparison.rankings.drop_nulls("error")
    rows = rows.filter((pl.int_range(pl.len()) < _RANKED) | (pl.col("method") == "none"))
    figure, (errors, gains) = style.panels(2, 2, 0.19 * rows.height + 0.7, sharey=True)
    colour = SERIES[0][0]
    for y, row in enumerate(rows.to_dicts()):
        mark: dict[str, Any] = {
            "marker": "D" if row["recommended"] else "o",
            "ms": 4.5,
            "color": colour,
        }
        mark["mfc"] = colour if row["in_best_set"] else "white"
        shown = np.array([row[name] for name in _SHOWN], np.float64)
        for axes, (estimate, *ends) in (
            (errors, comparison.scale.origin + comparison.scale.factor * shown[:3]),
            (gains, abs(comparison.scale.factor) * shown[3:]),
        ):
            axes.plot(ends, [y, y], color=colour, lw=1)
            axes.plot(estimate, y, **mark)
    errors.set_yticks(range(rows.height), [text(name, 45) for name in rows["method"]], fontsize=8)
    errors.set(ylim=(rows.height - 0.5, -0.5), xlabel=comparison.scale.heading)
    gains.axvline(0, color=GREY, lw=0.6)
    gains.set_xlabel(
        "Gain over none" + f" ({comparison.scale.gain_unit.strip()})" * bool(comparison.scale.unit)
    )
    plain = {"color": colour, "ls": ""}
    style.legend(
        figure,
        [
            ("best on validation", plain | {"marker": "D"}),
            ("in the best set", plain | {"marker": "o"}),
            ("worse than the best", plain | {"marker": "o", "mfc": "white"}),
        ],
    )
    return figure


@style.styled
def stress(results: Tables, *, task: str | None = None, protocol: str | None = None) -> Figure:
    """The leading candidates' errors on the test spectra as they are, and under drift."""
    comparison = _comparison(results, task, protocol)
    rows = (
        comparison.rankings.drop_nulls("stressed_error")
        if "stressed_error" in comparison.rankings
        else None
    )
    rows = style.require(rows, "stressed errors").sort("stressed_error")
    figure, [axes] = style.panels(1, 1, 0.3 * rows.height + 0.5)
    figure.set_figwidth(7.5)
    for y, errors in enumerate(rows["error", "stressed_error"].rows()):
        values = list(map(comparison.scale.value, errors))
        axes.plot(values, [y, y], color=GREY, lw=1)
        for value, (colour, marker) in zip(values, SERIES, strict=False):
            axes.plot(value, y, marker=marker, color=colour)
    style.name_rows(axes, rows["method"].to_list(), width=45)
    axes.set_xlabel(comparison.scale.heading)
    marks = ({"color": colour, "marker": marker, "ls": ""} for colour, marker in SERIES)
    style.legend(figure, zip(("as measured", "under drift"), marks, strict=False))
    return figure


@style.styled
def processed(results: Tables, *, task: str | None = None) -> Figure:
    """One tested spectrum before and after the leading candidates, with its twin if it has one."""
    comparison = _comparison(results, task, None)
    rows = style.require(results.example_spectra, "spectra").filter(task=comparison.task["name"])
    twin = rows.filter(pl.col("method").is_null())
    restoring = comparison.rankings.filter("restores")["method"]
    shown = rows.drop_nulls("method").partition_by("method", as_dict=True)
    figure, all_axes = style.panels(len(shown), 2, 2.1)
    for axes, ((name,), its_rows) in zip(all_axes, shown.items(), strict=True):
        axes.plot(its_rows["wavenumber"], its_rows["intensity"], color=SERIES[0][0], lw=0.7)
        if name in restoring:
            axes.plot(twin["wavenumber"], twin["intensity"], color="#E69F00", lw=0.7)
        axes.set_title("before" if name == "none" else f"after {text(name, 40)}", fontsize=9)
    if twin.height:
        style.legend(figure, [("clean twin", {"color": "#E69F00"})])
    figure.supxlabel("Raman shift (cm$^{-1}$)", fontsize=9)
    figure.supylabel("Intensity", fontsize=9)
    return figure


@style.styled
def measures(results: Tables, *, task: str | None = None, protocol: str | None = None) -> Figure:
    """The task's error against each measure's mean value, for the candidates that restore."""
    comparison = _comparison(results, task, protocol)
    means = comparison.facts["measure_means"]
    rows = style.require(
        comparison.rankings.filter("restores", bool(means), status="ok"), "clean twins"
    )
    names = rows["method"].to_list()
    colours = style.series_colours(names) if len(names) <= _NAMED else {"none": SERIES[1][0]}
    figure, all_axes = style.panels(len(means), 4, 1.9, sharey=True)
    for axes, (measure, by_method) in zip(all_axes, means.items(), strict=True):
        for name, error in rows.filter(pl.col("method").is_in(list(by_method)))[
            "method", "error"
        ].rows():
            axes.plot(
                by_method[name],
                comparison.scale.value(error),
                "o",
                color=colours.get(name, GREY),
                ms=5,
            )
        axes.set_title(text(measure, 22), fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(3))
    marks = [(name, {"color": colour, "marker": "o", "ls": ""}) for name, colour in colours.items()]
    style.legend(figure, marks)
    figure.supxlabel("Mean value between twin and processed spectrum", fontsize=9)
    figure.supylabel(comparison.scale.heading, fontsize=9)
    return figure
