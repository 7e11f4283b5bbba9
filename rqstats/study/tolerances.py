"""The table `tolerances`: how much of each damage a task can take, and each measure's limit."""

from collections.abc import Iterator

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.inference.design import Row
from rqstats.stats.performance import error
from rqstats.stats.tolerance import first_crossing, read_at, with_interval, worsening
from rqstats.study.stages import Stages


def tolerance_rows(stages: Stages, share: float, weights: Floats) -> Iterator[Row]:
    task, regression = stages.task, stages.task.kind == "regression"
    # All clusters, and then each draw. Whole weights keep an accuracy of 0 exact.
    drawn, clusters = np.vstack([np.ones(weights.shape[1]), weights]), weights.shape[1]
    alphas = np.array([one.alpha for one in stages.conditions])
    for protocol in task.protocols:
        errors = error(drawn @ stages.cluster_scores(protocol) / clusters, regression)
        lost = worsening(errors, regression)
        harms = {name: drawn @ x / clusters for name, x in stages.metric_harms(protocol).items()}
        for damage in dict.fromkeys(one.perturbation for one in stages.conditions):
            own = [one.perturbation is damage for one in stages.conditions]
            alpha = first_crossing(alphas[own], lost[:, own], share)
            status = _status(alpha[0], alphas[own][0])
            key = {"task": task.name, "protocol": protocol, "perturbation": damage.name}
            row: Row = {**key, "tolerance": share, "status": status}
            yield row | {"unit": damage.unit} | _interval(alpha * damage.factor)
            for measure, x in harms.items():
                if np.isnan(x[0]).any():
                    yield row | {"measure": measure, "status": "unavailable"}
                else:
                    limit = read_at(alphas[own], x[:, own], alpha)
                    yield row | {"measure": measure} | _interval(limit)


def _status(alpha: float, weakest: float) -> str:
    if not np.isfinite(alpha):
        return "unavailable" if np.isnan(alpha) else "above_range"
    return "below_range" if alpha < weakest * (1 - 1e-12) else "ok"


def _interval(values: Floats) -> Row:
    return dict(zip(("estimate", "conf_low", "conf_high"), with_interval(values), strict=True))
