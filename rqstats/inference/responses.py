"""Mean harm in each condition."""

from collections.abc import Iterator

from rqstats.core.arrays import Floats, Row
from rqstats.inference.design import Design
from rqstats.stats.bootstrap import mean_intervals


def mean_rows(keys: list[Row], weights: Floats, values: Floats) -> list[Row]:
    """One row for each column of `values`, with its mean over clusters and its interval."""
    return [
        key | {"estimate": estimate, "conf_low": low, "conf_high": high}
        for key, (estimate, low, high) in zip(keys, mean_intervals(weights, values), strict=True)
    ]


def response_rows(design: Design, weights: Floats) -> Iterator[Row]:
    """Rows of the table `responses`: each condition's mean harms."""
    for protocol, grid in design.x:
        harms = {None: design.y[protocol]} | design.available(protocol, grid)
        for measure in (None, *design.measures):
            key = {"task": design.task, "protocol": protocol, "grid": grid, "measure": measure}
            keys = [
                key | {"perturbation": name, "alpha": alpha} for name, alpha in design.conditions
            ]
            yield from mean_rows(keys, weights, harms[measure]) if measure in harms else keys
