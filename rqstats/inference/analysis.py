"""All measures' statistics in one analysis, and the rows that describe them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints, Row
from rqstats.core.names import TUNED_UNSEEN
from rqstats.core.options import InferenceOptions
from rqstats.core.parallel import Workers
from rqstats.inference.design import Design, View, has_pair
from rqstats.schemas.fields import STATISTICS
from rqstats.stats.alignment import TaskHarm, alignment, constant_draws, varies
from rqstats.stats.best_set import best_sets
from rqstats.stats.ordering import ordering
from rqstats.stats.statistic import Statistic
from rqstats.stats.ties import dense_ranks

_HIGHER_IS_BETTER = ("oc", "r2_holdout")


@dataclass(frozen=True)
class Statistics:
    """One measure's statistics. Those that are unavailable are absent."""

    statistics: dict[str, Statistic]
    pair_counts: Ints | None = None
    shares: Floats | None = None
    constant: bool = False


@dataclass(frozen=True)
class Analysis:
    """The statistics of every measure, in one task, protocol, grid and scope."""

    key: Row
    reference: str
    perturbations: list[str]
    measures: dict[str, Statistics]
    used: Bools  # the clusters that have a pair of conditions in this scope
    constant_y: bool
    constant_draws: int

    def contrast(self, measure: str, statistic: str) -> Any:
        """A statistic that is positive where it favours the measure; None if unavailable."""
        ours: Any = self.measures[measure].statistics.get(statistic)
        theirs: Any = self.measures[self.reference].statistics.get(statistic)
        if ours is None or theirs is None:
            return None
        return ours - theirs if statistic in _HIGHER_IS_BETTER else theirs - ours

    def contributions(self, statistic: Statistic | None) -> Floats | None:
        """The statistic's part from each cluster; None if it is unavailable."""
        # For all of the task's clusters, so that every test gets the same signs.
        if statistic is None:
            return None
        parts = np.zeros(len(self.used))
        parts[self.used] = statistic.contributions
        return parts


def analyse(
    design: Design,
    protocol: str,
    view: View,
    weights: Floats,
    workers: Workers,
    advance: Callable[[float], None],
) -> Analysis:
    """Compute each measure's statistics, on the given bootstrap weights."""
    kept, perturbations, kind = design.scope(view.scope)
    used = has_pair(design.present[:, kept], kind)
    cells = np.ix_(used, kept)
    weights = weights if used.all() else weights[:, used]
    y = design.y[protocol][cells]
    harm = TaskHarm(y, kind, weights) if varies(y) else None
    # Measures that order the observations alike have the same statistics.
    alike: dict[bytes, list[str]] = {}
    pieces = []
    for measure, x in design.available(protocol, view.grid).items():
        ranks = dense_ranks(x[cells])
        if ranks.tobytes() not in alike:
            pieces.append(partial(_compute, ranks, y, kind, weights, harm))
        alike.setdefault(ranks.tobytes(), []).append(measure)
    advance(len(design.measures) - len(pieces))
    by_measure = dict.fromkeys(design.measures, Statistics({}))
    groups = list(alike.values())
    for number, result in workers.run(pieces, threads=True):
        by_measure |= dict.fromkeys(groups[number], result)
        advance(1)
    key = {"task": design.task, "protocol": protocol, **view._asdict()}
    left_out = int(constant_draws(y, weights).sum())
    return Analysis(key, design.reference, perturbations, by_measure, used, harm is None, left_out)


def _compute(
    ranks: Ints, y: Floats, kind: Ints, weights: Floats, harm: TaskHarm | None
) -> Statistics:
    """One measure's statistics. `harm` is None if y is constant, which leaves only OC."""
    ordered = ordering(ranks, y, kind, weights)
    statistics: dict[str, Statistic] = {"oc": ordered.oc}
    shares = None
    if harm is not None:
        aligned = alignment(ranks, harm)
        statistics |= {
            "ag": aligned.ag,
            "ag_corrected": aligned.ag_corrected,
            "r2_holdout": aligned.r2_holdout,
        }
        shares = aligned.perturbation_shares
    return Statistics(
        statistics, ordered.pair_counts, shares, constant=not ranks[~np.isnan(y)].any()
    )


def described(statistic: Statistic | None) -> Row:
    """A statistic's columns: its estimate, its interval and its status."""
    if statistic is None:
        return {"status": "unavailable"}
    low, high = statistic.interval()
    estimate = float(statistic.contributions.sum())
    return {"estimate": estimate, "conf_low": low, "conf_high": high, "status": "ok"}


def estimate_rows(analyses: list[Analysis], options: InferenceOptions) -> list[Row]:
    """Rows of the table `estimates`."""
    # The analyses are those of one task, whose best sets share one pass over the signs.
    rows = []
    contests = dict[tuple[int, str], list[tuple[Row, Floats]]]()
    for number, analysis in enumerate(analyses):
        for (measure, of_measure), name in product(analysis.measures.items(), STATISTICS):
            statistic = of_measure.statistics.get(name)
            rows.append(
                analysis.key | {"measure": measure, "statistic": name} | described(statistic)
            )
            parts = analysis.contributions(statistic)
            if parts is not None and name in _HIGHER_IS_BETTER and measure != TUNED_UNSEEN:
                contests.setdefault((number, name), []).append((rows[-1], parts))
    matrices = [np.array([parts for _, parts in contest]) for contest in contests.values()]
    sets = best_sets(matrices, options.flips, options.seed) if matrices else []
    for entrants, kept in zip(contests.values(), sets, strict=True):
        for (row, _), is_kept in zip(entrants, kept.tolist(), strict=True):
            row["in_best_set"] = is_kept
    return rows


def share_rows(analysis: Analysis) -> Iterator[Row]:
    """Rows of the table `ag_shares`."""
    for measure, of_measure in analysis.measures.items():
        for number, perturbation in enumerate(analysis.perturbations):
            share = None if of_measure.shares is None else of_measure.shares[number]
            yield {**analysis.key, "measure": measure, "perturbation": perturbation, "share": share}


def pair_rows(analysis: Analysis) -> Iterator[Row]:
    """Rows of the table `oc_pairs`."""
    for measure, of_measure in analysis.measures.items():
        for (a, first), (b, second) in combinations(enumerate(analysis.perturbations), 2):
            row = {"measure": measure, "perturbation_1": first, "perturbation_2": second}
            counts: Row = {}
            if of_measure.pair_counts is not None:
                concordant, discordant, tied = of_measure.pair_counts[a, b].tolist()
                counts = {"concordant": concordant, "discordant": discordant, "tied": tied}
                counts["estimate"] = (concordant + tied / 2) / (sum(counts.values()) or np.nan)
            yield analysis.key | row | counts
