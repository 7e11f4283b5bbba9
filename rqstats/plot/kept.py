"""Figures of a kept model's validation, and of the new spectra that it flags."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from rqstats.plot import style
from rqstats.plot.style import GREY, SERIES, SUSPECT, WAVENUMBER, text
from rqstats.schemas.result_tables import Tables
from rqstats.words.comparison import Scale

_CLASSES_NAMED = 9
_SHARES = {"covered": SERIES[0][0], "ok": SERIES[2][0], "missed": "#D55E00"}


def _coloured(results: Tables, rows: pl.DataFrame, figure: Figure, axes: Axes) -> list[Any]:
    """A colour for each row's spectrum, by its class or its first target, with a key."""
    if results.test_predictions is None:
        return [GREY] * rows.height
    known = results.table("test_predictions").unique(
        "spectrum_id", keep="first", maintain_order=True
    )
    known = rows.select("spectrum_id").join(known, "spectrum_id", "left", maintain_order="left")
    if known["observed"].has_nulls():
        colours = style.series_colours(known["observed_class"].unique().sort())
        if len(colours) <= _CLASSES_NAMED:
            style.legend(figure, [(name, {"color": colour}) for name, colour in colours.items()])
        return [colours[name] for name in known["observed_class"]]
    scale = ScalarMappable(cmap="viridis")
    shades = list(scale.to_rgba(known["observed"].to_numpy()))
    figure.colorbar(scale, ax=axes, label=text(known["target"][0]))
    return shades


@style.styled
def fitted_spectra(results: Tables) -> Figure:
    """Some of the spectra on the grid, before any step."""
    spectra = (
        style.require(results.example_spectra, "spectra")
        .group_by("spectrum_id", maintain_order=True)
        .agg("wavenumber", "intensity")
    )
    figure, [axes] = style.panels(1, 1, 3)
    figure.set_figwidth(style.WIDTH)
    for (_, axis, values), colour in zip(
        spectra.rows(), _coloured(results, spectra, figure, axes), strict=True
    ):
        axes.plot(axis, values, color=colour, lw=0.5, alpha=0.7, rasterized=True)
    axes.set(xlabel=WAVENUMBER, ylabel="Intensity")
    return figure


@style.styled
def scores(results: Tables) -> Figure:
    """The two leading principal scores, with the suspects ringed."""
    rows = style.require(results.scores, "scores")
    figure, [axes] = style.panels(1, 1, 3.4)
    axes.scatter(
        rows["first"],
        rows["second"],
        s=10,
        c=_coloured(results, rows, figure, axes),
        lw=0,
        rasterized=True,
    )
    suspects = rows.join(results.table("suspects"), "spectrum_id", "semi")
    axes.plot(suspects["first"], suspects["second"], **SUSPECT)
    axes.set(xlabel="First component", ylabel="Second component")
    return figure


@style.styled
def residuals_in_order(results: Tables) -> Figure:
    """Predicted less observed, against the order of measurement."""
    order = style.require(results.scores, "scores").select("spectrum_id", "order").drop_nulls()
    return _residuals(
        results.table("test_predictions").join(order, "spectrum_id"),
        "order",
        "Order of measurement",
    )


@style.styled
def residuals(results: Tables) -> Figure:
    """Predicted less observed, against observed."""
    return _residuals(
        style.require(results.test_predictions, "predictions"), "observed", "Observed"
    )


def _residuals(rows: pl.DataFrame, against: str, label: str) -> Figure:
    targets = style.require(rows.drop_nulls("observed"), "residuals").partition_by(
        "target", as_dict=True
    )
    figure, all_axes = style.panels(len(targets), 2 if len(targets) == 4 else 3, 2.4)
    for axes, ((target,), part) in zip(all_axes, targets.items(), strict=True):
        misses = part["predicted"] - part["observed"]
        axes.scatter(part[against], misses, s=8, alpha=0.4, lw=0, rasterized=True)
        axes.axhline(0, color=GREY, lw=0.8)
        axes.set(title=text(target), xlabel=label, ylabel="Predicted less observed")
    return figure


@style.styled
def coefficients(results: Tables) -> Figure:
    """Each target's coefficients along the axis."""
    rows = style.require(results.coefficients, "coefficients").drop_nulls("wavenumber")
    targets = rows.partition_by("target", as_dict=True)
    figure, all_axes = style.panels(len(targets), 1, 1.4, sharex=True)
    figure.set_figwidth(style.WIDTH)
    for axes, ((target,), part) in zip(all_axes, targets.items(), strict=True):
        axes.axhline(0, color=GREY, lw=0.5)
        axes.plot(part["wavenumber"], part["coefficient"], color=SERIES[0][0], lw=0.7)
        axes.set_ylabel(text(target, 16))
    all_axes[-1].set_xlabel(WAVENUMBER)
    return figure


@style.styled
def learning_curve(results: Tables) -> Figure:
    """The error against the number of train groups."""
    rows = style.require(results.learning_curve, "learning curve")
    [task] = results.manifest["study"]["tasks"]
    scale = Scale.of(task, rows["error"][-1], rows["error"][-1])
    figure, [axes] = style.panels(1, 1, 2.4)
    value, low, high = (
        scale.value(rows[name].to_numpy()) for name in ("error", "error_low", "error_high")
    )
    axes.vlines(rows["groups"], low, high, color=SERIES[0][0])
    axes.plot(rows["groups"], value, color=SERIES[0][0], marker="o")
    axes.set(xlabel="Samples fitted on", ylabel=scale.heading, xticks=rows["groups"])
    return figure


@style.styled
def reliability(results: Tables) -> Figure:
    """The shares that are covered, `ok` and missed, against the strength of each damage."""
    rows = style.require(results.reliability, "trial").drop_nulls("perturbation")
    kinds = rows.partition_by("perturbation", as_dict=True)
    shares = {name: colour for name, colour in _SHARES.items() if rows[name].count()}
    figure, all_axes = style.panels(len(kinds), 4, 1.8, sharey=True)
    for axes, ((kind,), part) in zip(all_axes, kinds.items(), strict=True):
        for name, colour in shares.items():
            axes.plot(part["strength"], part[name], color=colour, marker="o", ms=3)
        axes.set(title=text(kind), xlabel=text(part["unit"][0]), xscale="log", ylim=(-0.04, 1.04))
        ticks = part["strength"].gather_every(2)
        axes.set_xticks(ticks, [f"{strength:.2g}" for strength in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    style.legend(figure, [(name, {"color": colour}) for name, colour in shares.items()])
    return figure


@style.styled
def flagged(results: Tables) -> Figure:
    """The first spectra that are not `ok`, as the model sees them, over the familiar range."""
    curves = style.require(results.example_spectra, "spectra")
    low, high = (curves.filter(method=f"familiar_{end}") for end in ("low", "high"))
    spectra = style.require(curves.filter(pl.col("method") == "flagged"), "flagged spectra")
    statuses = dict(results.table("new_predictions")["spectrum_id", "status"].rows())
    by_id = spectra.partition_by("spectrum_id", as_dict=True)
    figure, all_axes = style.panels(len(by_id), 3 if len(by_id) > 4 else 2, 1.9)
    for axes, ((name,), part) in zip(all_axes, by_id.items(), strict=True):
        axes.fill_between(
            low["wavenumber"], low["intensity"], high["intensity"], color="#bbb", lw=0
        )
        axes.plot(part["wavenumber"], part["intensity"], color="#D55E00", lw=0.6)
        axes.set_title(f"{text(name, 38)}\n{statuses[name]}", fontsize=8)
    figure.supxlabel(WAVENUMBER, fontsize=9)
    return figure


@style.styled
def hits(results: Tables) -> Figure:
    """The first spectra over their best matches, each on its own scale."""
    matches = style.require(results.matches, "matches")
    statuses = dict(results.table("new_predictions")["spectrum_id", "status"].rows())
    by_id = results.table("example_spectra").partition_by("spectrum_id", as_dict=True)
    figure, all_axes = style.panels(len(by_id), 3 if len(by_id) > 4 else 2, 2.3)
    for axes, ((name,), curves) in zip(all_axes, by_id.items(), strict=True):
        best = matches.filter(spectrum_id=name)
        for rank, curve in enumerate(curves.partition_by("method")):
            values = curve["intensity"].to_numpy()
            height = (values - values.min()) / (np.ptp(values) or 1) - 1.3 * rank
            axes.plot(curve["wavenumber"], height, color=GREY if rank else "#D55E00", lw=0.6)
            if rank:
                said = f"{text(best['class'][rank - 1], 40)} {best['similarity'][rank - 1]:.2f}"
                axes.text(
                    1,
                    1 - 1.3 * rank,
                    said,
                    ha="right",
                    size=7,
                    transform=axes.get_yaxis_transform(),
                )
        answer = best["class"][0] if statuses[name] == "ok" else "unknown"
        axes.set_title(f"{text(name, 38)}\n{text(answer, 38)}", fontsize=8)
        axes.set_yticks([])
    figure.supxlabel(WAVENUMBER, fontsize=9)
    return figure
