"""Figures of the answers for a map, or for a line or depth scan."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from rqstats.core.arrays import Floats
from rqstats.core.names import SPECTRUM_STATUSES
from rqstats.plot import style
from rqstats.plot.style import SERIES, text
from rqstats.schemas.result_tables import Tables
from rqstats.trust.positions import as_numbers

MOST_SCANS = 6
_MOST_CLASSES = 12
_STATUS_COLOURS = ("#009E73", "#56B4E9", "#E69F00", "#D55E00", "#333333")
_MASK = "#c8c8c8"
_OFF_THE_LINE = 0.01  # of its length


@dataclass(frozen=True)
class Scan:
    """One map's or one line's rows of `new_predictions`, and each spectrum's place."""

    name: str
    rows: pl.DataFrame
    places: dict[str, Floats]  # two coordinates, or one

    def layers(self) -> dict[str, Floats]:
        """By target, the prediction; by class, its confidence or similarity, and 0 for another."""
        if self.rows["predicted"].count():
            parts = self.rows.partition_by("target", as_dict=True)
            return {target: part["predicted"].to_numpy() for (target,), part in parts.items()}
        sureness = self.rows[self.measure].to_numpy()
        classes = self.rows["predicted_class"]
        commonest = (
            classes.filter(self.is_ok)
            .value_counts()
            .sort("count", classes.name, descending=[True, False])
        )
        return {
            name: np.where(classes.eq_missing(name), sureness, 0)
            for name in commonest[classes.name].head(_MOST_CLASSES)
        }

    @property
    def measure(self) -> str:
        """The column that the layers show."""
        names = ("predicted", "similarity", "confidence")
        return next((name for name in names if self.rows[name].count()), "confidence")

    @property
    def statuses(self) -> pl.Series:
        return self.rows.filter(pl.col("target") == pl.first("target"))["status"]

    @property
    def is_ok(self) -> Any:
        return (self.statuses == "ok").to_numpy()


def scans(results: Tables) -> list[Scan]:
    """One for each file if they overlap, and for each plane of a volume."""
    names = results.manifest.get("positions")
    if not names:
        return []
    table = results.table("new_predictions")
    table = table.with_columns(as_numbers(table[name]).fill_nan(None) for name in names)
    table = table.drop_nulls(names)
    is_one_a_file = table["source_file"].n_unique() == table["spectrum_id"].n_unique()
    found = []
    for part in [table] if is_one_a_file else table.partition_by("source_file"):
        title = "" if is_one_a_file else part["source_file"][0] or ""
        if len(_places(part, names)) < 3:
            found.append(Scan(title, part, _places(part, names)))
            continue
        for (level,), plane in part.partition_by(names[2], as_dict=True).items():
            name = f"{title} {names[2]} = {level:g}".strip()
            found.append(Scan(name, plane, _places(plane, names[:2])))
    return [scan for scan in found if scan.places]


def _places(rows: pl.DataFrame, names: list[str]) -> dict[str, Floats]:
    """The coordinates that vary; for a slanting line, the distance along it."""
    first = rows.filter(pl.col("target") == pl.first("target"))
    places = {name: first[name].to_numpy() for name in names if first[name].n_unique() > 1}
    if len(places) < 2:
        return places
    points = np.transpose(list(places.values()))
    _, sizes, directions = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    if sizes[1] > _OFF_THE_LINE * sizes[0]:
        return places
    along = (points - points[0]) @ directions[0]
    return {"Distance along the line": along * np.sign(along[abs(along).argmax()])}


def _paint(axes: Axes, scan: Scan, values: Floats, **colouring: Any) -> Any:
    """As pixels if the places lie on a grid, and else as dots."""
    (across, x), (up, y) = scan.places.items()
    (columns, column), (rows, row) = (np.unique(each, return_inverse=True) for each in (x, y))
    axes.set(xlabel=text(across), ylabel=text(up))
    if 0.2 < np.ptp(x) / np.ptp(y) < 5:
        axes.set_aspect("equal")
    if len(columns) * len(rows) > 4 * len(x):
        size = min(150, 20_000 / len(x))
        return axes.scatter(
            x, y, size, values, marker="s", lw=0, plotnonfinite=True, rasterized=True, **colouring
        )
    image = np.full((len(rows), len(columns)), np.nan)
    image[row, column] = values
    return axes.pcolormesh(columns, rows, image, shading="nearest", rasterized=True, **colouring)


@style.styled
def answers_map(scan: Scan) -> Figure:
    """Each target or class, without the spectra that are not `ok`."""
    layers = scan.layers()
    if not layers or not scan.is_ok.any():
        raise style.NothingToDraw("No spectrum is ok.")
    is_map = len(scan.places) == 2
    figure, all_axes = style.panels(len(layers), 2, 3 if is_map else 2)
    for axes, (name, values) in zip(all_axes, layers.items(), strict=True):
        shown = np.where(scan.is_ok, values, np.nan)
        axes.set_title(text(name))
        if is_map:
            limits = {} if scan.measure == "predicted" else {"vmin": 0, "vmax": 1}
            colours = colormaps["viridis"].with_extremes(bad=_MASK)
            figure.colorbar(
                _paint(axes, scan, shown, cmap=colours, **limits), label=scan.measure, shrink=0.7
            )
            continue
        [(label, along)] = scan.places.items()
        order = along.argsort()
        axes.plot(along[order], shown[order], color=SERIES[0][0], marker=".", rasterized=True)
        if scan.measure == "predicted":
            low, high = scan.rows.filter(target=name)["conf_low", "conf_high"].to_numpy()[order].T
            low = np.where(scan.is_ok[order], low, np.nan)
            axes.fill_between(along[order], low, high, color="#ddd", rasterized=True)
        axes.set(xlabel=text(label), ylabel=scan.measure, xlim=(along.min(), along.max()))
    return figure


@style.styled
def status_map(scan: Scan) -> Figure:
    """Each spectrum's status."""
    numbers = scan.statuses.replace_strict(SPECTRUM_STATUSES, range(5)).to_numpy()
    is_map = len(scan.places) == 2
    figure, [axes] = style.panels(1, 1, 3.4 if is_map else 1.4)
    colouring: Any = {"cmap": ListedColormap(_STATUS_COLOURS), "vmin": -0.5, "vmax": 4.5}
    if is_map:
        _paint(axes, scan, numbers, **colouring)
        looks = zip(SPECTRUM_STATUSES, _STATUS_COLOURS, strict=True)
        style.legend(figure, [(name, {"color": colour, "lw": 6}) for name, colour in looks])
    else:
        [(label, along)] = scan.places.items()
        axes.scatter(along, numbers, 12, numbers, rasterized=True, **colouring)
        style.name_rows(axes, SPECTRUM_STATUSES)
        axes.set_xlabel(text(label))
    return figure
