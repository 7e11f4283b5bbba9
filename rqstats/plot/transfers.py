"""Figures of a model's move to one new setup."""

from itertools import cycle

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from rqstats.core.names import method_name
from rqstats.plot import style
from rqstats.plot.style import GREY, SERIES, WAVENUMBER, text
from rqstats.schemas.result_tables import Tables
from rqstats.words.transfer import MoveRows

_LEVELS = {"none": (GREY, "--"), "harden": (GREY, ":"), "own": ("black", "-.")}
_HOME = SERIES[0][0]
_NEW = "#D55E00"


@style.styled
def remedies(results: Tables, move: MoveRows) -> Figure:
    """Each remedy's error against the number of standards."""
    scale = move.scale
    rows = move.transfers.drop_nulls("error")
    figure, [axes] = style.panels(1, 1, 3.6)
    figure.set_figwidth(7.5)
    colours = style.series_colours(
        rows.filter(pl.col("standards") > 0)["remedy"].unique(maintain_order=True)
    )
    markers = cycle("osD^vPX")
    for (name,), part in rows.group_by("remedy", maintain_order=True):
        value, low, high = (
            scale.value(part[key].to_numpy()) for key in ("error", "error_low", "error_high")
        )
        if name in _LEVELS:
            axes.axhline(value[0], color=_LEVELS[name][0], ls=_LEVELS[name][1], lw=1, label=name)
        elif name == "chosen":
            axes.errorbar(
                part["standards"],
                value,
                np.abs(np.sort([low, high], axis=0) - value),
                color="black",
                lw=1.8,
                capsize=4,
                marker="o",
                label=name,
            )
        else:
            axes.plot(
                part["standards"],
                value,
                color=colours[name],
                marker=next(markers),
                ms=4,
                lw=0.9,
                label=name,
            )
    if move.task["kind"] == "regression" and rows["error"].to_numpy().min() > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set(
        xlabel="Standards", ylabel=scale.heading, xticks=rows.filter(remedy="chosen")["standards"]
    )
    figure.legend(loc="outside right center")
    return figure


@style.styled
def moved_predictions(results: Tables, move: MoveRows) -> Figure:
    """Predictions in the new setup, as the model is and with the chosen remedy."""
    ids = results.table("clusters").filter(task=move.task["name"], setup=move.facts["setup"])
    rows = results.table("test_predictions").join(
        ids, ["task", "spectrum_id"], maintain_order="left"
    )
    expected = move.facts["expected"]
    stages = {"as it is": ("none", _NEW)}
    if expected[0] != "none":
        stages["with the remedy"] = method_name(expected), _HOME
    targets = rows.partition_by("target", as_dict=True)
    figure, all_axes = style.panels(len(targets), 2 if len(targets) == 4 else 3, 2.8)
    for axes, ((target,), part) in zip(all_axes, targets.items(), strict=True):
        for method, colour in stages.values():
            shown = part.filter(method=method)
            if shown["observed"].has_nulls():
                right = pl.col("observed_class") == pl.col("predicted_class")
                shares = (
                    shown.group_by("observed_class").agg(share=right.mean()).sort("observed_class")
                )
                axes.plot(100 * shares["share"], range(shares.height), "o", color=colour, ms=4)
                style.name_rows(
                    axes,
                    shares["observed_class"].to_list()
                    if shares.height <= 20
                    else [""] * shares.height,
                )
                axes.set(xlabel="Right (%)", ylabel="Class", xlim=(-3, 103))
            else:
                axes.scatter(
                    shown["observed"],
                    shown["predicted"],
                    s=8,
                    alpha=0.4,
                    lw=0,
                    color=colour,
                    rasterized=True,
                )
                axes.axline((shown["observed"][0],) * 2, slope=1, color=GREY, lw=0.8)
                axes.set(title=text(target), xlabel="Observed", ylabel="Predicted")
    style.legend(
        figure,
        [
            (name, {"color": colour, "marker": "o", "ls": ""})
            for name, (_, colour) in stages.items()
        ],
    )
    return figure


@style.styled
def standards(results: Tables, move: MoveRows) -> Figure:
    """The first standards' mean inputs in both setups, before and after the mapping."""
    curves = results.table("example_spectra").filter(
        task=move.task["name"], setup=move.facts["setup"]
    )
    style.require(curves, "standards")
    figure, all_axes = style.panels(2, 1, 2.0, sharex=True)
    figure.set_figwidth(style.WIDTH)
    titles = {"new": "Before", "after": f"After {move.facts['mapping']}"}
    for axes, (stage, title) in zip(all_axes, titles.items(), strict=True):
        for method, colour in (("home", _HOME), (stage, _NEW)):
            for part in curves.filter(method=method).partition_by("spectrum_id"):
                axes.plot(part["wavenumber"], part["intensity"], color=colour, lw=0.5, alpha=0.8)
        axes.set(title=title, ylabel="Model input")
    all_axes[-1].set_xlabel(WAVENUMBER)
    style.legend(figure, [("home", {"color": _HOME}), (move.facts["setup"], {"color": _NEW})])
    return figure
