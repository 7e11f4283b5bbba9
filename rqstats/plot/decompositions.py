"""Figures of where AG and OC come from."""

import numpy as np
from matplotlib.figure import Figure

from rqstats.plot import style
from rqstats.plot.style import text
from rqstats.schemas.result_tables import Tables

_PAIRS_LABELLED = 21


@style.styled
def ag_shares(results: Tables, *, task: str | None = None) -> Figure:
    """Each perturbation's share of each measure's AG."""
    task = style.task_of(results, task)
    rows = style.require(
        style.main_rows(results.ag_shares, task).drop_nulls("share"), "shares of AG"
    )
    measures = style.measures_of(results, task)
    colours = style.colours(results, task)
    protocols = style.protocols_of(results, task)
    figure, all_axes = style.panels(len(protocols), 2, 0.24 * len(measures) + 0.6, sharey=True)
    for axes, protocol in zip(all_axes, protocols, strict=True):
        its_rows = rows.filter(protocol=protocol)
        left = np.zeros(len(measures))
        for name, colour in colours.items():
            shares = dict(its_rows.filter(perturbation=name).select("measure", "share").rows())
            widths = np.array([shares.get(measure, 0) for measure in measures])
            axes.barh(range(len(measures)), widths, left=left, color=colour, height=0.7)
            left += widths
        for y, measure in enumerate(measures):
            if measure not in its_rows["measure"]:
                axes.text(0, y, " unavailable", va="center", color=style.GREY)
        style.name_rows(axes, measures)
        axes.set(title=protocol, xlabel="AG (lower is better)", xlim=(0, 1.05 * left.max() or 1))
    style.legend(figure, [(name, {"color": colour, "lw": 6}) for name, colour in colours.items()])
    return figure


@style.styled
def oc_pairs(results: Tables, *, task: str | None = None) -> Figure:
    """OC for each pair of perturbations."""
    task = style.task_of(results, task)
    rows = style.main_rows(results.oc_pairs, task)
    style.require(rows.drop_nulls("estimate"), "OC")
    measures = style.measures_of(results, task)
    protocols = style.protocols_of(results, task)
    pairs = rows.select("perturbation_1", "perturbation_2").unique(maintain_order=True).rows()
    figure, all_axes = style.panels(len(protocols), 1, 0.24 * len(measures) + 1.0, sharex=True)
    figure.set_figwidth(max(5.5, 3 + min(0.6 * len(pairs), 6), 3 + 0.2 * len(pairs)))
    for axes, protocol in zip(all_axes, protocols, strict=True):
        its_rows = rows.filter(protocol=protocol)
        values = np.array(
            [its_rows.filter(measure=measure)["estimate"].to_numpy() for measure in measures]
        )
        edges = np.arange(len(pairs) + 1) - 0.5, np.arange(len(measures) + 1) - 0.5
        cells = axes.pcolormesh(*edges, values, cmap="RdBu", vmin=0, vmax=1)
        for (y, x), value in np.ndenumerate(values) if len(pairs) <= _PAIRS_LABELLED else ():
            colour = "white" if abs(value - 0.5) > 0.3 else "black"
            words = "-" if np.isnan(value) else f"{value:.2f}"
            axes.text(x, y, words, ha="center", va="center", fontsize=7, color=colour)
        style.name_rows(axes, measures)
        axes.set_title(protocol)
    labels = [" / ".join(text(name, 60) for name in pair) for pair in pairs]
    all_axes[-1].set_xticks(range(len(pairs)), labels, rotation=30, ha="right", fontsize=8)
    figure.set_figheight(figure.get_figheight() + 0.6)
    figure.colorbar(cells, ax=all_axes, label="OC (0.5 is chance)", shrink=0.8)
    return figure
