"""Figures of the candidates against the reference."""

from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from rqstats.core.options import LEVEL
from rqstats.inference.evidence import evidence
from rqstats.plot import style
from rqstats.plot.style import GREY, SERIES, STATISTIC_NAMES, text
from rqstats.schemas.result_tables import Tables
from rqstats.words.phrases import spaced

_ADVICE_COLOURS = {
    "better": "#92C5DE",
    "mixed": "#E7D4E8",
    "worse": "#FDDBC7",
    "not_tracking": "#F4A582",
    "unresolved": "#EEEEEE",
}


@style.styled
def verdicts(results: Tables) -> Figure:
    """Measures by main analyses: the advice, and under it the paper's verdict."""
    rows = style.require(results.verdicts.filter(grid="native", scope="all"), "verdicts")
    measures = sorted(set(rows["measure"]))
    analyses = rows.select("task", "protocol").unique(maintain_order=True).rows()
    figure, [axes] = style.panels(1, 1, 0.4 * len(measures) + 0.2)
    figure.set_figwidth(max(4.5, 2.2 + 1.25 * len(analyses)))
    by_analysis = evidence(results)
    for task, protocol, grid, scope, measure, verdict, *_ in rows.rows():
        x = analyses.index((task, protocol))
        y = measures.index(measure)
        advice = by_analysis[task, protocol, grid, scope].advice(measure)
        colour = _ADVICE_COLOURS.get(advice, "white")
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=colour, ec="white"))
        axes.text(x, y - 0.15, spaced(advice), ha="center", va="center")
        axes.text(x, y + 0.25, spaced(verdict), ha="center", va="center", fontsize=6, color="#444")
    style.name_rows(axes, measures)
    axes.set_xticks(
        range(len(analyses)), [f"{text(task, 15)}\n{protocol}" for task, protocol in analyses]
    )
    axes.set_xlim(-0.5, len(analyses) - 0.5)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    reference = text(results.contrasts["reference"][0])
    figure.supxlabel(
        f"Against {reference}; the paper's verdict in small print", fontsize=9, color=GREY
    )
    return figure


@style.styled
def contrasts(results: Tables, *, task: str | None = None) -> Figure:
    """A forest plot of the four contrasts, with their 95% intervals."""
    rows = style.main_rows(results.contrasts, style.task_of(results, task))
    label = "Contrast with {} (positive favours the measure)"
    return _forest(rows, "contrasts", pl.col("protocol"), pl.lit(""), label)


@style.styled
def controls(results: Tables, *, task: str | None = None) -> Figure:
    """The AG and OC contrasts under each control, beside the main analysis."""
    rows = results.contrasts.filter(
        pl.col("statistic").is_in(["ag", "oc"]), task=style.task_of(results, task)
    )
    style.require(
        rows.filter((pl.col("grid") != "native") | (pl.col("scope") != "all")), "controls"
    )
    series = pl.format("{} grid, {}", "grid", "scope")
    label = "Contrast with {} (positive favours the measure)"
    return _forest(rows, "controls", series, pl.format(", {}", "protocol"), label)


@style.styled
def interactions(results: Tables, *, task: str | None = None) -> Figure:
    """How much each contrast changes from the fixed protocol to the adapted one."""
    rows = style.main_rows(results.interactions, style.task_of(results, task))
    label = "Adapted minus fixed contrast with {}"
    return _forest(rows, "interactions", pl.lit("adapted minus fixed"), pl.lit(""), label)


def _forest(rows: pl.DataFrame, what: str, series: pl.Expr, suffix: pl.Expr, label: str) -> Figure:
    """A panel for each statistic, with a row for each measure and a point for each series."""
    style.require(rows.drop_nulls("estimate"), what)
    rows = rows.with_columns(
        series=series, panel=pl.col("statistic").replace(STATISTIC_NAMES) + suffix
    )
    measures = sorted(set(rows["measure"]))
    names = rows["series"].unique(maintain_order=True).to_list()
    groups = rows.partition_by("panel", as_dict=True)
    height = len(measures) * (0.12 + 0.07 * len(names)) + 0.8
    figure, all_axes = style.panels(len(groups), 2, height, sharey=True)
    for axes, ((title,), group) in zip(all_axes, groups.items(), strict=True):
        axes.axvline(0, color=GREY, lw=0.8)
        axes.set_title(title)
        axes.locator_params("x", nbins=6)
        style.name_rows(axes, measures)
        for place in range(0, len(measures), 2):
            axes.axhspan(place - 0.5, place + 0.5, color="#F3F3F3", lw=0, zorder=0)
        for row in group.rows(named=True):
            place = names.index(row["series"])
            y = measures.index(row["measure"]) + 0.8 * (place - (len(names) - 1) / 2) / len(names)
            _point(axes, row, y, *SERIES[place])
    entries = [
        (name, {"color": colour, "marker": marker, "ms": 4})
        for name, (colour, marker) in zip(names, SERIES, strict=False)
    ]
    hollow = {"color": GREY, "marker": "o", "mfc": "white", "ms": 4, "ls": ""}
    style.legend(figure, [*entries, ("not significant", hollow)])
    figure.supxlabel(label.format(text(rows["reference"][0])), fontsize=9)
    return figure


def _point(axes: Axes, row: dict[str, Any], y: float, colour: str, marker: str) -> None:
    """Draw an estimate and its interval, filled if its test passes."""
    if row["estimate"] is None:
        place = axes.get_yaxis_transform()
        axes.text(0.01, y, "unavailable", transform=place, va="center", fontsize=6, color=colour)
        return
    if row["conf_low"] is not None:
        axes.plot([row["conf_low"], row["conf_high"]], [y, y], color=colour, lw=1.2)
    fill = colour if row["p_holm"] < LEVEL else "white"
    axes.plot(row["estimate"], y, marker=marker, ms=4, color=colour, mfc=fill)
