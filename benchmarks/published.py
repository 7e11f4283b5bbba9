"""Our sugar figures beside the paper's, with the difference that each may have."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from rqstats import Results

_ENDS = {"estimate": "", "conf_low": "_low", "conf_high": "_high"}
_ORDERED_BY_ROUNDING = ("mse", "rmse", "nmse")


class Figure(NamedTuple):
    table: str
    name: str
    ours: float
    theirs: float
    tolerance: float

    @property
    def agrees(self) -> bool:
        return abs(self.ours - self.theirs) <= self.tolerance


def _rows(paper: Path, name: str) -> list[dict[str, Any]]:
    return pl.read_csv(paper / f"{name}.csv").rows(named=True)


def _one(table: pl.DataFrame, **key: Any) -> dict[str, Any]:
    matches = (pl.col(name).eq_missing(value) for name, value in key.items())
    return table.row(by_predicate=pl.all_horizontal(matches), named=True)


def _near(theirs: float) -> float:
    return max(1e-4 * abs(theirs), 1e-6)


def _resampling_noise(low: float, high: float) -> float:
    """These intervals were published from draws of the wells in another order."""
    return max((high - low) / 10, 5e-3)


def main_figures(results: Results, paper: Path) -> Iterator[Figure]:
    main = {"grid": "native", "scope": "all"}
    for row in _rows(paper, "sugar_contrasts"):
        for statistic in ("ag", "oc"):
            key = {"protocol": row["protocol"], "measure": row["measure"], "statistic": statistic}
            tables = {"": results.estimates, "delta_": results.contrasts}
            for prefix in list(tables)[: 1 if row["measure"] == "mse" else 2]:
                ours = _one(tables[prefix], **key, **main)
                for column, end in _ENDS.items():
                    exact = not prefix and not end and row["measure"] not in _ORDERED_BY_ROUNDING
                    theirs = f"{prefix}{statistic}{end}"
                    name = f"{row['protocol']} {row['measure']} {theirs}"
                    yield Figure(
                        "contrasts", name, ours[column], row[theirs], 1e-5 if exact else 1e-3
                    )
    for row in _rows(paper, "sugar_interactions"):
        for statistic in ("ag", "oc"):
            ours = _one(results.interactions, measure=row["measure"], statistic=statistic, **main)
            stem = f"interaction_{statistic}"
            noise = _resampling_noise(row[f"{stem}_low"], row[f"{stem}_high"])
            for column, end in _ENDS.items():
                name = f"{row['measure']} {stem}{end}"
                yield Figure(
                    "interactions", name, ours[column], row[stem + end], noise if end else 1e-3
                )
    for row in _rows(paper, "protocol_effects"):
        if row["task"] == "sugar":
            ours = _one(results.protocol_effects, perturbation=row["perturbation"], alpha=None)
            for column, end in _ENDS.items():
                value = row[end[1:] or "estimate"]
                tolerance = _resampling_noise(row["low"], row["high"]) if end else _near(value)
                yield Figure(
                    "protocol effects", row["perturbation"] + end, ours[column], value, tolerance
                )
    for row in _rows(paper, "sugar_responses"):
        key = {name: row[name] for name in ("protocol", "perturbation", "alpha")}
        for measure, column in ((None, "task_harm"), ("mse", "mse_harm")):
            mean = _one(results.responses, measure=measure, grid="native", **key)["estimate"]
            name = " ".join(map(str, [*key.values(), column]))
            yield Figure("responses", name, mean, row[column], _near(row[column]))


def control_figures(results: Results, paper: Path) -> Iterator[Figure]:
    for row in _rows(paper, "sugar_controls"):
        key = {"protocol": row["protocol"], "grid": row["grid"], "scope": row["families"]}
        for statistic in ("ag", "oc"):
            ours = _one(results.contrasts, measure="w1", statistic=statistic, **key)
            for column, end in _ENDS.items():
                theirs = f"delta_{statistic}{end}"
                name = " ".join([*key.values(), "w1", theirs])
                yield Figure("controls", name, ours[column], row[theirs], 5e-3 if end else 3e-3)
