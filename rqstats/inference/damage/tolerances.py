"""The table `tolerances`: how much of each damage a task can take, and each measure's limit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.core.names import round_alpha
from rqstats.inference.damage.scores import RunScores
from rqstats.perturbations.damage import Damage
from rqstats.perturbations.registry import Perturbation
from rqstats.stats.errors import Estimate, error
from rqstats.stats.tolerance import first_crossing, read_at, with_interval, worsening


def weaker_damages(scores: RunScores, protocol: str, share: float) -> list[Damage]:
    """A quarter of the weakest alpha of each perturbation whose tolerance lies before that."""
    lost = _worsening(scores, protocol, np.ones((1, len(scores.task.tested_clusters))))[0]
    weakest = (columns[0] for columns in _by_perturbation(scores).values())
    return [
        replace(scores.damages[column], alpha=round_alpha(scores.damages[column].alpha / 4))
        for column in weakest
        if lost[column] > share * (1 + 1e-12)
    ]


def tolerance_rows(
    scores: RunScores, protocol: str, share: float, weights: Floats, at_chance: bool
) -> Iterator[Row]:
    """For each perturbation, its tolerance and then each measure's limit."""
    clusters = weights.shape[1]
    # All clusters, and then each draw. Whole weights keep an accuracy of 0 exact.
    drawn = np.vstack([np.ones(clusters), weights])
    lost = _worsening(scores, protocol, drawn)
    harms = {name: drawn @ x / clusters for name, x in scores.metric_harms(protocol).items()}
    for perturbation, columns in _by_perturbation(scores).items():
        weakest = scores.damages[columns[0]]
        alphas = np.array([scores.damages[column].alpha for column in columns])
        crossings = first_crossing(alphas, lost[:, columns], share)
        status = "unavailable" if at_chance else _status(crossings[0], weakest.alpha)
        is_known = status in ("ok", "above_range")
        key = {"task": scores.task.name, "protocol": protocol, "perturbation": perturbation.name}
        row: Row = {**key, "tolerance": share, "status": status}
        strength = _interval(crossings * perturbation.factor, clusters) if is_known else {}
        if status == "below_range":
            strength = {"conf_high": weakest.strength}
        yield row | {"unit": perturbation.unit} | strength
        for measure, x in harms.items():
            if np.isnan(x[0]).any():
                yield row | {"measure": measure, "status": "unavailable"}
            elif is_known:
                limits = read_at(alphas, x[:, columns], crossings)
                yield row | {"measure": measure} | _interval(limits, clusters)
            else:
                yield row | {"measure": measure}


def _worsening(scores: RunScores, protocol: str, weights: Floats) -> Floats:
    """The share of performance that each damage costs, for each row of cluster weights."""
    mean_scores = weights @ scores.cluster_scores(protocol) / weights.shape[1]
    return worsening(error(mean_scores, scores.task.regression), scores.task.regression)


def _by_perturbation(scores: RunScores) -> dict[Perturbation, Ints]:
    """The places of each perturbation's conditions, from the weakest."""
    kinds = [damage.perturbation for damage in scores.damages]
    order = np.argsort([damage.alpha for damage in scores.damages], kind="stable")
    return {kind: np.array([column for column in order if kinds[column] is kind]) for kind in kinds}


def _status(alpha: float, weakest: float) -> str:
    """The status of a tolerance that lies at this alpha."""
    if not np.isfinite(alpha):
        return "unavailable" if np.isnan(alpha) else "above_range"
    return "below_range" if alpha < weakest * (1 - 1e-12) else "ok"


def _interval(values: Floats, clusters: int) -> Row:
    """The columns of an estimate and its interval, from its value and then its draws."""
    return dict(zip(Estimate._fields, with_interval(values, clusters), strict=True))
