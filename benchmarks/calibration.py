"""How often the tests reject a true null, and the intervals cover the truth, in simulation."""

from collections.abc import Iterator

import numpy as np
from joblib import Parallel, delayed

from rqstats.arrays import Floats
from rqstats.options import LEVEL
from rqstats.stats.alignment import TaskHarm, alignment
from rqstats.stats.bootstrap import draw_weights
from rqstats.stats.flips import flip_p_values
from rqstats.stats.isotonic import fit, sort_curves
from rqstats.stats.ordering import ordering
from rqstats.stats.ties import dense_ranks

from simulation import HARMS, KIND, Simulated

TABLES, DRAWS, FLIPS, POPULATION = 1_000, 1_000, 2_000, 100_000
# Untied measures with this bias have the population AG of a tied, unbiased one.
_MATCHING_BIAS = {"accuracy-like": 0.178, "heavy-tailed": 0.200}


def measures(simulated: Simulated, harm: str) -> Iterator[Floats]:
    """Two alike, then a tied one and its match."""
    yield from (simulated.measure(0.5), simulated.measure(0.5))
    yield from (simulated.measure(0, tied=True), simulated.measure(_MATCHING_BIAS[harm]))


def population(harm: str) -> Floats:
    """AG and OC of each of the four measures, in one very large table."""
    simulated, values = Simulated(harm, POPULATION, np.random.default_rng(0)), []
    y = simulated.y
    for ranks in map(dense_ranks, measures(simulated, harm)):
        pooled, separate = sort_curves(ranks, y, KIND)
        errors = [((curve.y - fit(curve)) ** 2).sum() for curve in (pooled, *separate)]
        oc = ordering(ranks, y, KIND, draw_weights(POPULATION, 1, 0)).oc.estimate
        values.append([(errors[0] - sum(errors[1:])) / (y.var() * y.size), oc])
    return np.array(values)


def one_table(harm: str, clusters: int, seed: int, truth: Floats) -> Floats:
    """For AG, corrected AG and OC: whether each null is rejected, and the truth is covered."""
    simulated = Simulated(harm, clusters, np.random.default_rng([seed, clusters, 7]))
    weights = draw_weights(clusters, DRAWS, seed)
    task_harm, statistics = TaskHarm(simulated.y, KIND, weights), []
    for ranks in map(dense_ranks, measures(simulated, harm)):
        aligned = alignment(ranks, task_harm)
        statistics.append(
            [aligned.ag, aligned.ag_corrected, ordering(ranks, simulated.y, KIND, weights).oc]
        )
    contrasts = [a - b for at in (0, 2) for a, b in zip(*statistics[at : at + 2], strict=True)]
    p_values = flip_p_values(np.column_stack([one.contributions for one in contrasts]), FLIPS, seed)
    low, high = np.array([one.interval() for one in statistics[0]]).T
    true = truth[:2].mean(axis=0)[[0, 0, 1]]
    # The tied pair is matched on AG alone, so it is no null for OC.
    return np.asarray(np.r_[p_values[:5] < LEVEL, (low <= true) & (true <= high)], np.float64)


if __name__ == "__main__":
    truths = {harm: population(harm) for harm in HARMS}
    for harm, truth in truths.items():
        ag = truth[:, 0].round(4)
        print(f"Population AG, {harm}: alike {ag[:2]}, tied pair {ag[2:]}")
    names = ["AG", "Corrected AG", "OC"]
    headings = (
        [f"Alike: {n}" for n in names]
        + [f"Tied: {n}" for n in names[:2]]
        + [f"Covers: {n}" for n in names]
    )
    print(f"Per cent of {TABLES:,} tables, with the Monte Carlo standard error")
    print("| Harm | Clusters | " + " | ".join(headings) + " |\n" + "|---" * 10 + "|")
    for harm, truth in truths.items():
        for clusters in (10, 30, 240):
            calls = (delayed(one_table)(harm, clusters, seed, truth) for seed in range(TABLES))
            rates = np.mean(Parallel(-1)(calls), axis=0)
            cells = [f"{100 * p:.1f} ± {100 * np.sqrt(p * (1 - p) / TABLES):.1f}" for p in rates]
            print(f"| {harm} | {clusters} | {' | '.join(cells)} |", flush=True)
