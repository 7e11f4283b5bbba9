"""Figures of an instrument's checks."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rqstats.instrument.verdicts import LEAST_CHANGE, TIMES_USUAL
from rqstats.plot import style
from rqstats.plot.style import GREY, SERIES, WAVENUMBER, text
from rqstats.schemas.result_tables import Tables

_CHARTS = {
    "shift": "Shift (cm$^{-1}$)",
    "broadening": "Width: blur (cm$^{-1}$)",
    "gain": "Gain (%)",
    "tilt": "Tilt (%)",
    "change": "Change in answers",
}
_VERDICTS = {"steady": ("#009E73", "o"), "correct": ("#E69F00", "s"), "stop": ("#D55E00", "X")}
_DAYS_NAMED = 12


def _name_days(axes: Axes, days: pl.Series) -> None:
    places = range(len(days) - 1, -1, -1 - (len(days) - 1) // _DAYS_NAMED)
    axes.set_xticks(places, [text(days[place], 20) for place in places], rotation=35, ha="right")


@style.styled
def control_charts(results: Tables) -> Figure:
    """Each figure of the drift over the days, with its usual range."""
    rows = style.require(results.checks, "checks").with_row_index("place")
    usual = results.manifest["check"]["usual"]
    # A fit that explains nothing gives wild figures, which would flatten the rest.
    is_wild = pl.col("reason").str.starts_with("no drift").fill_null(False)
    figure, all_axes = style.panels(len(_CHARTS), 1, 1.4, sharex=True)
    figure.set_figwidth(style.WIDTH)
    for axes, (name, label) in zip(all_axes, _CHARTS.items(), strict=True):
        axes.axhspan(0 if name == "change" else -usual[name], usual[name], color="#ddd", lw=0)
        tame = rows.remove(is_wild)
        axes.plot(tame["place"], tame[name], color=GREY, lw=0.6)
        for verdict, (colour, marker) in _VERDICTS.items():
            part = tame.filter(verdict=verdict)
            axes.plot(part["place"], part[name], color=colour, marker=marker, ms=4, ls="")
        for place in rows.filter(is_wild)["place"]:
            axes.axvline(place, color=_VERDICTS["stop"][0], lw=1)
        axes.set_ylabel(label, fontsize=8)
    limit = max(LEAST_CHANGE, TIMES_USUAL * usual["change"])
    all_axes[-1].axhline(limit, color=GREY, ls="--", lw=0.8)
    _name_days(all_axes[-1], rows["day"])
    looks = [
        (name, {"color": colour, "marker": marker, "ls": ""})
        for name, (colour, marker) in _VERDICTS.items()
    ]
    style.legend(figure, [*looks, ("usual range", {"color": "#ddd", "lw": 8})])
    return figure


@style.styled
def undoing(results: Tables) -> Figure:
    """The last day's spectrum over the reference, and their difference, before and after."""
    curves = results.table("example_spectra")
    reference = style.require(curves.filter(method="reference"), "reference")
    grid, expected = reference["wavenumber", "intensity"]
    figure, all_axes = style.panels(4, 2, 2.2, sharex=True, sharey="row")
    for column, (what, title) in enumerate({"today": "As measured", "undone": "Undone"}.items()):
        above, below = all_axes[column::2]
        values = curves.filter(method=what)["intensity"]
        above.plot(grid, expected, color=GREY, lw=1.2)
        above.plot(grid, values, color="#D55E00", lw=0.6)
        above.set_title(title)
        below.axhline(0, color=GREY, lw=0.5)
        below.plot(grid, values - expected, color="#D55E00", lw=0.6)
        below.set_xlabel(WAVENUMBER)
    all_axes[0].set_ylabel("Intensity")
    all_axes[2].set_ylabel("Less the reference")
    day = reference["spectrum_id"][0]
    style.legend(figure, [("reference", {"color": GREY}), (day, {"color": "#D55E00"})])
    return figure


@style.styled
def standard_bands(results: Tables) -> Figure:
    """The last day's spectrum with the listed bands, and the error of each that was found."""
    bands = style.require(results.bands, "bands")
    bands = bands.filter(day=bands["day"][-1])
    spectrum = results.table("example_spectra").filter(method="standard")
    figure, [above, below] = style.panels(2, 1, 2, sharex=True)
    figure.set_figwidth(style.WIDTH)
    for band in bands["band"]:
        above.axvline(band, color="#ccc", lw=0.8)
    above.plot(spectrum["wavenumber"], spectrum["intensity"], color=SERIES[0][0], lw=0.7)
    above.set_ylabel("Intensity")
    below.axhline(0, color=GREY, lw=0.5)
    below.plot(bands["band"], bands["error"], color=SERIES[0][0], marker="o", ls="")
    below.set(xlabel=WAVENUMBER, ylabel="Error (cm$^{-1}$)")
    return figure


@style.styled
def standard_days(results: Tables) -> Figure:
    """The bands' errors and widths over the days on which it was that material."""
    bands = style.require(results.bands, "bands")
    objections = results.manifest["standard"]["objections"]
    bands = bands.filter(pl.col("day").is_in([day for day, why in objections.items() if not why]))
    days = style.require(bands.filter(pl.col("day").n_unique() > 1), "days")["day"]
    days = days.unique(maintain_order=True)
    figure, all_axes = style.panels(2, 1, 1.8, sharex=True)
    figure.set_figwidth(style.WIDTH)
    places = bands["day"].replace_strict(days, np.arange(len(days)))
    for axes, name in zip(all_axes, ("error", "width"), strict=True):
        points = axes.scatter(places, bands[name], c=bands["band"], s=10)
        axes.set_ylabel(f"{name.capitalize()} (cm$^{{-1}}$)")
    figure.colorbar(points, ax=all_axes, label="Band (cm$^{-1}$)")
    _name_days(all_axes[-1], days)
    return figure
