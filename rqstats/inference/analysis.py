"""All measures' statistics in one analysis, and the rows that describe them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from rqstats.arrays import Floats, Ints
from rqstats.inference.design import Design, Row, View
from rqstats.parallel import Workers
from rqstats.schemas.fields import STATISTICS
from rqstats.stats.alignment import TaskHarm, alignment, constant_draws
from rqstats.stats.bootstrap import best_set
from rqstats.stats.ordering import ordering
from rqstats.stats.statistic import Statistic
from rqstats.stats.ties import dense_ranks

_HIGHER_IS_BETTER = ("oc", "r2_holdout")


@dataclass(frozen=True)
class Scores:
    """One measure's statistics. Those that are unavailable are absent."""

    statistics: dict[str, Statistic]
    pair_counts: Ints | None = None
    shares: Floats | None = None
    constant: bool = False


@dataclass(frozen=True)
class Analysis:
    key: Row
    reference: str
    perturbations: list[str]
    scores: dict[str, Scores]
    constant_y: bool
    constant_draws: int

    def contrast(self, measure: str, statistic: str) -> Statistic | None:
        """Positive favours the measure."""
        ours = self.scores[measure].statistics.get(statistic)
        theirs = self.scores[self.reference].statistics.get(statistic)
        if ours is None or theirs is None:
            return None
        return ours - theirs if statistic in _HIGHER_IS_BETTER else theirs - ours


def analyse(
    design: Design,
    protocol: str,
    view: View,
    weights: Floats,
    workers: Workers,
    advance: Callable[[float], None],
) -> Analysis:
    kept, perturbations, kind = design.scope(view.scope)
    y = np.ascontiguousarray(design.y[protocol][:, kept])
    harm = TaskHarm(y, kind, weights) if y.min() < y.max() else None
    # Measures that order the observations alike have the same statistics.
    alike: dict[bytes, list[str]] = {}
    pieces = []
    for measure, x in zip(design.measures, design.x[protocol, view.grid][:, :, kept], strict=True):
        if not np.isnan(x).any():
            ranks = np.ascontiguousarray(dense_ranks(x))
            if ranks.tobytes() not in alike:
                pieces.append(partial(_score, ranks, y, kind, weights, harm))
            alike.setdefault(ranks.tobytes(), []).append(measure)
    advance(len(design.measures) - len(pieces))
    scores = dict.fromkeys(design.measures, Scores({}))
    groups = list(alike.values())
    for number, result in workers.run(pieces, threads=True):
        scores |= dict.fromkeys(groups[number], result)
        advance(1)
    key = {"task": design.task, "protocol": protocol, **view._asdict()}
    left_out = int(constant_draws(y, weights).sum())
    return Analysis(key, design.reference, perturbations, scores, harm is None, left_out)


def _score(ranks: Ints, y: Floats, kind: Ints, weights: Floats, harm: TaskHarm | None) -> Scores:
    ordered = ordering(ranks, y, kind, weights)
    statistics, shares = {"oc": ordered.oc}, None
    if harm is not None:
        aligned = alignment(ranks, harm)
        statistics |= {
            "ag": aligned.ag,
            "ag_corrected": aligned.ag_corrected,
            "r2_holdout": aligned.r2_holdout,
        }
        shares = aligned.perturbation_shares
    return Scores(statistics, ordered.pair_counts, shares, constant=not ranks.any())


def described(statistic: Statistic | None) -> Row:
    if statistic is None:
        return {"status": "unavailable"}
    low, high = statistic.interval()
    return {"estimate": statistic.estimate, "conf_low": low, "conf_high": high, "status": "ok"}


def estimate_rows(analysis: Analysis) -> Iterator[Row]:
    best = {statistic: _best_set(analysis, statistic) for statistic in _HIGHER_IS_BETTER}
    for measure, scores in analysis.scores.items():
        for statistic in STATISTICS:
            yield {
                **analysis.key,
                "measure": measure,
                "statistic": statistic,
                "in_best_set": best.get(statistic, {}).get(measure),
                **described(scores.statistics.get(statistic)),
            }


def _best_set(analysis: Analysis, statistic: str) -> dict[str, bool]:
    available = {
        measure: scores.statistics[statistic]
        for measure, scores in analysis.scores.items()
        if statistic in scores.statistics
    }
    if not available:
        return {}
    estimates = np.array([one.estimate for one in available.values()])
    kept = best_set(estimates, np.array([one.draws for one in available.values()]))
    return dict(zip(available, kept.tolist(), strict=True))


def share_rows(analysis: Analysis) -> Iterator[Row]:
    for measure, scores in analysis.scores.items():
        for at, perturbation in enumerate(analysis.perturbations):
            share = None if scores.shares is None else scores.shares[at]
            yield {**analysis.key, "measure": measure, "perturbation": perturbation, "share": share}


def pair_rows(analysis: Analysis) -> Iterator[Row]:
    for measure, scores in analysis.scores.items():
        for (a, first), (b, second) in combinations(enumerate(analysis.perturbations), 2):
            row = {"measure": measure, "perturbation_1": first, "perturbation_2": second}
            counts: Row = {}
            if scores.pair_counts is not None:
                concordant, discordant, tied = scores.pair_counts[a, b].tolist()
                counts = {"concordant": concordant, "discordant": discordant, "tied": tied}
                counts["estimate"] = (concordant + tied / 2) / (concordant + discordant + tied)
            yield analysis.key | row | counts
