"""Figures of how well the task is done."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rqstats.plot import style
from rqstats.plot.style import GREY, SUSPECT, text
from rqstats.schemas.result_tables import Tables
from rqstats.words.tuned import sensitivity

_CLASSES_NAMED = 40
_CLASSES_COUNTED = 16


@style.styled
def predictions(results: Tables, *, task: str | None = None) -> Figure:
    """Predicted against observed for the clean test spectra, or their confusion matrix."""
    task = style.task_of(results, task)
    rows = style.require(results.test_predictions, "predictions").filter(task=task, alpha=0)
    rows = style.require(rows.filter(pl.col("method").is_null()), "predictions of clean spectra")
    if rows["observed"].has_nulls():
        return _confusion(rows)
    targets = rows.partition_by("target", as_dict=True)
    typical = results.manifest.get("model", {}).get("half_widths", ())
    half_widths = {target: half for (target,), half in zip(targets, typical, strict=False)}
    figure, all_axes = style.panels(len(targets), 2 if len(targets) == 4 else 3, 2.8)
    for axes, ((target,), its_rows) in zip(all_axes, targets.items(), strict=True):
        axes.scatter(
            its_rows["observed"], its_rows["predicted"], s=6, alpha=0.3, lw=0, rasterized=True
        )
        if results.suspects is not None:
            suspects = results.suspects.filter(task=task, target=target)
            axes.plot(suspects["observed"], suspects["predicted"], **SUSPECT)
        if half := half_widths.get(target):
            ends = np.quantile(its_rows["observed"], [0, 1])
            axes.fill_between(ends, ends - half, ends + half, color=GREY, alpha=0.15, lw=0)
        axes.axline((its_rows["observed"][0],) * 2, slope=1, color=GREY, lw=0.8)
        axes.set(title=text(target), xlabel="Observed", ylabel="Predicted")
    if results.suspects is not None and task in results.suspects["task"]:
        style.legend(figure, [("suspect", SUSPECT)])
    return figure


def _confusion(rows: pl.DataFrame) -> Figure:
    """The confusion matrix, coloured by the share of each observed class."""
    classes = sorted({*rows["observed_class"], *rows["predicted_class"]})
    both = rows.select(pl.col("observed_class", "predicted_class").cast(pl.Enum(classes)))
    counts = np.zeros((len(classes),) * 2, int)
    np.add.at(counts, tuple(column.to_physical().to_numpy() for column in both), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = float(np.clip(3.5 + 0.15 * len(classes), 4, 8))
    figure, [axes] = style.panels(1, 1, side - 0.8)
    figure.set_figwidth(side + 1)
    cells = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    named = [text(name, 24) for name in classes] if len(classes) <= _CLASSES_NAMED else []
    axes.set_xticks(range(len(named)), named, rotation=90, fontsize=7)
    axes.set_yticks(range(len(named)), named, fontsize=7)
    for (y, x), count in np.ndenumerate(counts) if len(classes) <= _CLASSES_COUNTED else ():
        colour = "white" if shares[y, x] > 0.6 else "black"
        axes.text(x, y, str(count or ""), ha="center", va="center", fontsize=7, color=colour)
    axes.set(xlabel="Predicted class", ylabel="Observed class")
    figure.colorbar(cells, label="Share of the observed class", shrink=0.8)
    return figure


@style.styled
def performance(results: Tables, *, task: str | None = None, protocol: str | None = None) -> Figure:
    """RMSE or accuracy against each perturbation's strength, with the tolerance marked.

    `protocol` defaults to the task's first.
    """
    task = style.task_of(results, task)
    limits = style.require(results.tolerances, "tolerances").filter(task=task)
    protocol = style.chosen("protocol", protocol or limits["protocol"][0], limits["protocol"])
    limits = limits.filter(pl.col("measure").is_null(), protocol=protocol)
    rows = style.require(results.performance, "performance").filter(
        pl.col("statistic").is_in(["rmse", "accuracy"]),
        (pl.col("protocol") == protocol) | (pl.col("alpha") == 0),
        task=task,
    )
    colours = style.series_colours(rows["target"].unique(maintain_order=True))
    figure, all_axes = style.panels(limits.height, 3, 2.2, sharey="accuracy" in rows["statistic"])
    for axes, limit in zip(all_axes, limits.to_dicts(), strict=True):
        shown = rows.filter(pl.col("perturbation").fill_null("").is_in(["", limit["perturbation"]]))
        for (target,), its_rows in shown.group_by("target", maintain_order=True):
            x = its_rows["strength"]
            colour = colours[target]
            axes.fill_between(
                x, its_rows["conf_low"], its_rows["conf_high"], color=colour, alpha=0.2, lw=0
            )
            axes.plot(x, its_rows["estimate"], color=colour, marker="o", ms=3)
        if limit["estimate"] is not None:
            axes.axvline(limit["estimate"], color="black", ls="--", lw=0.9)
        axes.set(title=text(limit["perturbation"]), xlabel=text(limit["unit"]))
        axes.xaxis.set_major_locator(MaxNLocator(5))
    marked = (f"tolerance: {100 * limits['tolerance'][0]:g}% lost", {"color": "black", "ls": "--"})
    named = [(name, {"color": colour}) for name, colour in colours.items() if name]
    style.legend(figure, [*named, marked])
    figure.supylabel(f"{'RMSE' if named else 'Accuracy'}, {protocol}", fontsize=9)
    return figure


@style.styled
def tuned_weights(results: Tables, *, task: str | None = None) -> Figure:
    """The tuned measure's weights by the width of features in cm-1."""
    task = style.task_of(results, task)
    rows = style.require(results.tuned_weights, "tuned weights").filter(task=task)
    by_protocol = style.require(rows, "tuned weights").partition_by("protocol", as_dict=True)
    figure, all_axes = style.panels(len(by_protocol), 2, 2.8)
    for axes, ((protocol,), its_rows) in zip(all_axes, by_protocol.items(), strict=True):
        low = its_rows["width_low"]
        high = its_rows["width_high"]
        axes.bar(
            low, its_rows["weight"], high - low, align="edge", color=style.SERIES[0][0], ec="white"
        )
        axes.set(xscale="log", xlabel="Width of features (cm$^{-1}$)", ylabel="Weight")
        axes.set_title(f"{protocol}\n{text(sensitivity(its_rows), 48)}", fontsize=9)
    return figure
