"""How often, in simulation, tests reject a true null, intervals cover, and advice misleads.

python benchmarks/calibration.py [TABLES]
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from rqstats.core.arrays import Floats, Row
from rqstats.core.options import LEVEL
from rqstats.inference.analysis import described
from rqstats.inference.evidence import TRUSTED, Evidence
from rqstats.stats.alignment import TaskHarm, alignment, alignment_gap
from rqstats.stats.bootstrap import draw_weights
from rqstats.stats.flips import flip_p_values, holm
from rqstats.stats.ordering import ordering, ordering_concordance
from rqstats.stats.ties import dense_ranks
from rqstats.stats.tuning import held_out

from simulation import HARMS, KIND, Simulated
from timing import print_header, print_row

DRAWS = 256
FLIPS = 1_999
POPULATION = 100_000
# Untied measures with this bias have the population AG of a tied, unbiased one.
_MATCHING_BIAS = {"accuracy-like": 0.178, "heavy-tailed": 0.200}
_HEADINGS = (
    *("Alike: AG", "Alike: AGc", "Alike: OC", "Tied: AG", "Tied: AGc"),
    *("Covers: AG", "Covers: OC", "Covers: AGc", "Covers: tied AGc", "Covers: AGc contrast"),
    *("Advised: alike", "Advised: noise"),
)
Rows = dict[tuple[str, str], Row]


def measures(simulated: Simulated, harm: str) -> dict[str, Floats]:
    return {
        "first": simulated.measure(0.5),
        "alike": simulated.measure(0.5),
        "tied": simulated.measure(0, tied=True),
        "match": simulated.measure(_MATCHING_BIAS[harm]),
        "noise": simulated.rng.random(simulated.y.shape),
    }


def population(harm: str) -> dict[str, float]:
    """From one very large table."""
    simulated = Simulated(harm, POPULATION, np.random.default_rng(0))
    harms = measures(simulated, harm)
    truth = {name: alignment_gap(x, simulated.y, KIND) for name, x in harms.items()}
    return truth | {"oc": ordering_concordance(harms["first"], simulated.y, KIND)}


def analysed(
    y: Floats, xs: dict[str, Floats], against: dict[str, str], seed: int
) -> tuple[Rows, Rows]:
    """Estimates, and contrasts of each measure with its own reference, as in a table of those two.

    That is the hardest case for the advice: more measures would make Holm's test stricter.
    """
    weights = draw_weights(len(y), DRAWS, seed)
    statistics: dict[tuple[str, str], Any] = {}
    # Only the first measure's bootstrap interval of AG is looked at, and refits are the cost.
    drawn, undrawn = (TaskHarm(y, KIND, draws) for draws in (weights, weights[:1]))
    for name, x in xs.items():
        ranks = dense_ranks(x)
        harm = undrawn if statistics else drawn
        by_name = vars(alignment(ranks, harm)) | {"oc": ordering(ranks, y, KIND, weights).oc}
        statistics |= {(name, s): by_name[s] for s in ("ag", "oc", "ag_corrected", "r2_holdout")}
    contrasts = {}
    for (measure, name), ours in statistics.items():
        if measure in against:
            theirs = statistics[against[measure], name]
            contrasts[measure, name] = theirs - ours if name.startswith("ag") else ours - theirs
    p = flip_p_values(
        np.column_stack([statistic.contributions for statistic in contrasts.values()]), FLIPS, seed
    )
    adjusted = np.concatenate([holm(family) for family in p.reshape(-1, 2)])
    tests = zip(contrasts.items(), p, adjusted, strict=True)
    return {key: described(statistic) for key, statistic in statistics.items()}, {
        key: described(statistic) | {"p_value": raw, "p_holm": both, "holm_size": 2}
        for (key, statistic), raw, both in tests
    }


def one_table(harm: str, clusters: int, seed: int, truth: dict[str, float]) -> Iterator[bool]:
    simulated = Simulated(harm, clusters, np.random.default_rng([seed, clusters, 7]))
    against = {"alike": "first", "tied": "match", "noise": "first"}
    estimates, contrasts = analysed(simulated.y, measures(simulated, harm), against, seed)
    # The tied pair is matched on AG alone, so it is no null for OC.
    for measure, statistics in (("alike", "ag ag_corrected oc"), ("tied", "ag ag_corrected")):
        yield from (contrasts[measure, name]["p_value"] < LEVEL for name in statistics.split())
    for row, true in (
        (estimates["first", "ag"], truth["first"]),
        (estimates["first", "oc"], truth["oc"]),
        (estimates["first", "ag_corrected"], truth["first"]),
        (estimates["tied", "ag_corrected"], truth["tied"]),
        (contrasts["tied", "ag_corrected"], truth["match"] - truth["tied"]),
    ):
        yield row["conf_low"] <= true <= row["conf_high"]
    for measure in ("alike", "noise"):
        pair = (
            {key: row for key, row in estimates.items() if key[0] in (measure, "first")},
            {key: row for key, row in contrasts.items() if key[0] == measure},
        )
        yield Evidence((), *pair, clusters, FLIPS, at_chance=False).advice(measure) == "better"


def outcomes(harm: str, clusters: int, seed: int, truth: dict[str, float]) -> list[bool]:
    return list(one_table(harm, clusters, seed, truth))


def tuned_table(power: float, clusters: int, seed: int) -> list[bool]:
    """Whether `tuned` tests better than `nmse`, where harm is a power of NMSE and noise."""
    rng = np.random.default_rng([seed, clusters, 8])
    nmse = Simulated("heavy-tailed", clusters, rng).measure(0)
    # Each perturbation has its own mix of eleven bands, which varies between clusters.
    mixes = rng.dirichlet(np.full(11, 0.3), 5) * rng.lognormal(0, 0.3, (clusters, 5, 11))
    energies = nmse[..., None] * (mixes / mixes.sum(axis=2, keepdims=True))[:, KIND]
    y = nmse**power * rng.lognormal(0, 0.3, nmse.shape) + 0.02 * rng.standard_t(3, nmse.shape)
    xs = {"nmse": nmse, "tuned": held_out(energies, y, KIND)[0]}
    estimates, contrasts = analysed(y, xs, {"tuned": "nmse"}, seed)
    rows = [contrasts["tuned", statistic] for statistic in ("ag", *TRUSTED)]
    advice = Evidence((), estimates, contrasts, clusters, FLIPS, at_chance=False).advice("tuned")
    better = [row["p_value"] < LEVEL and row["estimate"] > 0 for row in rows]
    return [*better, advice == "better", advice == "worse"]


def print_shares(key: tuple[object, ...], calls: Iterable[Any]) -> None:
    print_row(*key, *(f"{100 * p:.1f}" for p in np.mean(Parallel(-1)(calls), axis=0)))


def tuning(tables: int) -> None:
    print(f"Per cent of {tables:,} tables in which tuned is better than nmse")
    print_header("Harm", "Clusters", "AG", "OC", "R2", "AGc", "Advised better", "Advised worse")
    for (harm, power), clusters in product((("NMSE", 1), ("its root", 0.5)), (15, 40)):
        calls = (delayed(tuned_table)(power, clusters, seed) for seed in range(tables))
        print_shares((harm, clusters), calls)


if __name__ == "__main__":
    tables = int(sys.argv[1]) if sys.argv[1:] else 4_000
    truths = {harm: population(harm) for harm in HARMS}
    for harm, truth in truths.items():
        print(f"Population values, {harm}:", {name: round(true, 5) for name, true in truth.items()})
    print(f"Per cent of {tables:,} tables")
    print_header("Harm", "Clusters", *_HEADINGS)
    for harm, truth in truths.items():
        for clusters in (10, 30, 240):
            calls = (delayed(outcomes)(harm, clusters, seed, truth) for seed in range(tables))
            print_shares((harm, clusters), calls)
    tuning(tables // 2)
