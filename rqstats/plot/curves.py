"""Figures with a curve for each perturbation."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rqstats.plot import style
from rqstats.plot.isotonic import Curves, fitted_curves
from rqstats.plot.style import GREY, text
from rqstats.schemas.result_tables import Tables

_POINTS_SHOWN = 3_000


def _by_alpha(axes: Axes, rows: pl.DataFrame, colours: dict[str, str]) -> None:
    """Draw each perturbation's estimates against alpha, with their intervals."""
    axes.axhline(0, color=GREY, lw=0.6)
    for name, colour in colours.items():
        its_rows = rows.filter(perturbation=name).drop_nulls(["alpha", "estimate"])
        axes.fill_between(
            its_rows["alpha"],
            its_rows["conf_low"],
            its_rows["conf_high"],
            color=colour,
            alpha=0.2,
            lw=0,
        )
        axes.plot(its_rows["alpha"], its_rows["estimate"], color=colour, marker="o", ms=3)
    axes.set_xlabel("alpha")
    axes.set_xlim(left=0)


def _legend(figure: Figure, colours: dict[str, str]) -> None:
    """Name the perturbations by their colours."""
    style.legend(figure, [(name, {"color": colour}) for name, colour in colours.items()])


@style.styled
def responses(results: Tables, *, task: str | None = None, measure: str | None = None) -> Figure:
    """Mean task harm against alpha, fixed beside adapted; with `measure`, its metric harm."""
    task = style.task_of(results, task)
    rows = results.responses.filter(pl.col("measure").eq_missing(measure), task=task, grid="native")
    style.require(rows.drop_nulls("estimate"), f"responses of {measure!r}")
    protocols = style.protocols_of(results, task)
    colours = style.colours(results, task)
    figure, all_axes = style.panels(len(protocols), 2, 2.8)
    for axes, protocol in zip(all_axes, protocols, strict=True):
        _by_alpha(axes, rows.filter(protocol=protocol), colours)
        axes.set(
            title=protocol, ylabel="Task harm" if measure is None else f"Harm to {text(measure)}"
        )
    _legend(figure, colours)
    return figure


@style.styled
def protocol_effects(results: Tables, *, task: str | None = None) -> Figure:
    """G_p: the task harm that fitting again removes, overall and at each alpha."""
    task = style.task_of(results, task)
    rows = style.require(results.protocol_effects.filter(task=task), "protocol effects")
    colours = style.colours(results, task)
    figure, (overall, by_alpha) = style.panels(2, 2, 2.8)
    overall.axvline(0, color=GREY, lw=0.6)
    for y, (name, colour) in enumerate(colours.items()):
        row = rows.filter(pl.col("alpha").is_null(), perturbation=name).row(0, named=True)
        overall.plot([row["conf_low"], row["conf_high"]], [y, y], color=colour)
        overall.plot(row["estimate"], y, "o", color=colour)
    style.name_rows(overall, list(colours))
    overall.set(title="Over all alphas", xlabel="$G_p$ (fixed minus adapted task harm)")
    _by_alpha(by_alpha, rows, colours)
    by_alpha.set(title="At each alpha", ylabel="$G_p$")
    return figure


@style.styled
def alignment(results: Tables, *, task: str | None = None, protocol: str | None = None) -> Figure:
    """Task harm against each measure's harm, with the pooled and the separate curves.

    The further the separate curves lie from the pooled one, the larger is AG. `protocol`
    defaults to the task's first.
    """
    task = style.task_of(results, task)
    estimates = style.require(style.main_rows(results.estimates, task), "measures")
    estimates = estimates.filter(statistic="ag")
    protocol = style.chosen("protocol", protocol or estimates["protocol"][0], estimates["protocol"])
    gaps = dict(estimates.filter(protocol=protocol).select("measure", "estimate").rows())
    curves = fitted_curves(results, task, protocol)
    colours = style.colours(results, task)
    measures = style.measures_of(results, task)
    figure, all_axes = style.panels(
        len(measures), 3 if len(measures) in (3, 5, 6, 9) else 4, 2.1, sharey=True
    )
    for axes, measure in zip(all_axes, measures, strict=True):
        gap = "" if gaps[measure] is None else f"\nAG {gaps[measure]:z.3f}"
        axes.set_title(text(measure, 22) + gap, fontsize=9)
        if measure in curves:
            _draw_curves(axes, curves[measure], colours)
        else:
            style.note(axes, "unavailable")
            axes.set_xticks([])
    pooled = ("pooled", {"color": "black", "ls": "--"})
    style.legend(figure, [*((name, {"color": colour}) for name, colour in colours.items()), pooled])
    figure.supxlabel("Metric harm (spaced by rank, since only its order counts)", fontsize=9)
    figure.supylabel(f"Task harm, {protocol}", fontsize=9)
    return figure


def _draw_curves(axes: Axes, curves: Curves, colours: dict[str, str]) -> None:
    """Draw one measure's observations, with its pooled and separate curves."""
    ordered = np.sort(curves.x)
    place = (ordered.searchsorted(curves.x) + ordered.searchsorted(curves.x, "right")) / (
        2 * len(ordered)
    )
    shown = np.random.default_rng(0).permutation(len(place))[:_POINTS_SHOWN]
    dots = [colours[name] for name in curves.perturbation[shown]]
    axes.scatter(place[shown], curves.y[shown], s=5, c=dots, alpha=0.25, lw=0, rasterized=True)
    order = np.argsort(place, kind="stable")
    for name, colour in colours.items():
        its_conditions = order[curves.perturbation[order] == name]
        axes.plot(
            place[its_conditions],
            curves.separate[its_conditions],
            color=colour,
            drawstyle="steps-post",
        )
    axes.plot(place[order], curves.pooled[order], "k--", lw=1.2, drawstyle="steps-post")
    ticks, first = np.unique(
        place[order[[len(order) * tenth // 10 for tenth in (1, 5, 9)]]], return_index=True
    )
    values = ordered[[len(order) * tenth // 10 for tenth in (1, 5, 9)]][first]
    axes.set_xticks(ticks, [f"{value:z.2g}" for value in values], fontsize=7)
    axes.set_xlim(-0.02, 1.02)


@style.styled
def spectra(results: Tables, *, task: str | None = None) -> Figure:
    """One spectrum of a run under each perturbation, at the largest alpha."""
    task = style.task_of(results, task)
    rows = (
        results.example_spectra
        if results.fits is not None and results.reliability is None
        else None
    )
    rows = style.require(rows, "perturbed spectra").filter(task=task)
    clean = rows.filter(pl.col("perturbation").is_null())
    colours = style.colours(results, task)
    moving = set(results.observations.filter("moves_axis", task=task)["perturbation"])
    figure, all_axes = style.panels(len(colours), 3, 2.1)
    for axes, (name, colour) in zip(all_axes, colours.items(), strict=True):
        its_rows = rows.filter(perturbation=name)
        shown = slice(None)
        if name in moving:  # a few cm-1 show only from close by, and a warp only at the far end
            half = clean.height // 2
            peak = half + int(clean["intensity"][half:].to_numpy().argmax())
            shown = slice(max(0, peak - 30), peak + 30)
        axes.plot(its_rows["wavenumber"][shown], its_rows["intensity"][shown], color=colour, lw=0.9)
        axes.plot(clean["wavenumber"][shown], clean["intensity"][shown], color="black", lw=0.6)
        detail = " (detail)" if name in moving else ""
        axes.set_title(f"{text(name)}, alpha {its_rows['alpha'][0]:g}{detail}", fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(5))
    style.legend(figure, [("unperturbed", {"color": "black", "lw": 0.6})])
    figure.supxlabel("Raman shift (cm$^{-1}$)", fontsize=9)
    figure.supylabel("Intensity", fontsize=9)
    return figure
