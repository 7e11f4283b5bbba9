"""How often the intervals of performance hold the truth, and how often "Use" is false.

python benchmarks/intervals.py DATA [SAMPLES]
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

import rqstats
from rqstats.core.arrays import Floats
from rqstats.stats.bootstrap import draw_weights
from rqstats.stats.errors import error_excess
from rqstats.stats.flips import flip_p_values
from rqstats.stats.performance import class_figures, regression_figures
from rqstats.stats.tolerance import first_crossing, with_interval, worsening
from rqstats.words.comparison import is_sure

from timing import print_header, print_row

CLUSTERS = (10, 30, 100)
POPULATION = 40_000
ALPHAS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8])
# By statistic: the estimate and the ends of its interval, for a sample of that many clusters.
Sampler = Callable[[int, Generator], dict[str, tuple[float, ...]]]


def _sizes(clusters: int, unequal: bool, rng: Generator) -> Floats:
    return np.ceil(rng.lognormal(2, 0.8, clusters)) if unequal else np.full(clusters, 10.0)


def classified(
    accuracy: float, classes: int, unequal: bool, clusters: int, rng: Generator
) -> dict[str, tuple[float, ...]]:
    """Patients of one class each, whose own accuracies have an intraclass correlation of 0.2."""
    cluster = np.repeat(np.arange(clusters), _sizes(clusters, unequal, rng).astype(int))
    rates: Floats = np.asarray(rng.beta(4 * accuracy, 4 * (1 - accuracy), clusters))
    observed = cluster % classes
    predicted = (observed + (rng.random(len(cluster)) > rates[cluster])) % classes
    figures = class_figures(observed, predicted, classes, cluster, each_class=False)
    return {row.statistic: row[2:] for row in figures if row.statistic != "cluster_accuracy"}


def calibrated(
    heavy: bool, unequal: bool, clusters: int, rng: Generator
) -> dict[str, tuple[float, ...]]:
    """Half of the error is the cluster's. Heavy tails are Student's t with five degrees."""
    cluster = np.repeat(np.arange(clusters), _sizes(clusters, unequal, rng).astype(int))
    draw: Any = partial(rng.standard_t, 5) if heavy else rng.standard_normal
    miss = 0.05 + 0.2 * (draw(clusters)[cluster] + draw(len(cluster)))
    rival = 0.8 * miss + 0.1 * draw(len(cluster))
    return _of_regression(rng.normal(size=clusters)[cluster], miss, rival, cluster)


def _of_regression(
    observed: Floats, miss: Floats, rival: Floats | None, cluster: np.ndarray
) -> dict[str, tuple[float, ...]]:
    figures = regression_figures(observed[:, None], (observed + miss)[:, None], cluster)
    by_statistic: dict[str, tuple[float, ...]] = {row.statistic: row[2:] for row in figures}
    if rival is not None:
        scores = (
            np.bincount(cluster, misses**2) / np.bincount(cluster) for misses in (miss, rival)
        )
        by_statistic["gain"] = error_excess(next(scores), next(scores), regression=True)
    return by_statistic


def wells(table: list[Floats], clusters: int, rng: Generator) -> dict[str, tuple[float, ...]]:
    """Real wells, drawn with replacement. Each has a column of observed values, and predicted."""
    numbers = rng.integers(len(table), size=clusters)
    chosen = table if clusters == POPULATION else [table[number] for number in numbers]
    drawn = np.concatenate(chosen)
    cluster = np.repeat(np.arange(len(chosen)), list(map(len, chosen)))
    return _of_regression(drawn[:, 0], drawn[:, 1] - drawn[:, 0], None, cluster)


def tolerated(regression: bool, clusters: int, rng: Generator) -> dict[str, tuple[float, ...]]:
    """Clusters differ in their clean error, and in how much the damage harms them."""
    frailty = rng.lognormal(0, 0.5, (clusters, 1))
    alphas = np.r_[0, ALPHAS]
    if regression:
        clean, harm = rng.standard_normal((2, clusters, 10, 1))
        level = rng.lognormal(0, 0.3, (clusters, 1, 1))
        scores = ((level * clean + 1.5 * frailty[..., None] * alphas * harm) ** 2).mean(axis=1)
    else:
        wrong_from = rng.random((clusters, 20, 1))
        scores = (wrong_from < (0.1 + 0.5 * frailty * alphas**1.5)[:, None]).mean(axis=1)
    draws = draw_weights(clusters, 2000 if clusters < POPULATION else 1, int(rng.integers(2**32)))
    means = np.vstack([np.ones(clusters), draws]) @ scores / clusters
    lost = worsening(np.sqrt(means) if regression else means, regression)
    estimate, low, high = with_interval(first_crossing(ALPHAS, lost, 0.1), clusters)
    return {"tolerance": (estimate, low, np.inf if np.isnan(high) else high)}


def rows(data: Path) -> Iterator[tuple[str, Sampler]]:
    for accuracy, classes, unequal in [
        *product((0.7, 0.97), [2], (False, True)),
        (0.9, 5, False),
        (0.97, 5, True),
    ]:
        name = f"{accuracy:.0%} right, {classes} classes" + ", unequal" * unequal
        yield name, partial(classified, accuracy, classes, unequal)
    for heavy, unequal in ((False, False), (False, True), (True, False)):
        name = ("heavy tails" if heavy else "normal errors") + ", unequal" * unequal
        yield name, partial(calibrated, heavy, unequal)
    if (data / "data/sugar").is_dir():
        for target, table in _sugar(data):
            yield target, partial(wells, table)
    yield "of an RMSE", partial(tolerated, True)
    yield "of an accuracy", partial(tolerated, False)


def _sugar(data: Path) -> Iterator[tuple[str, list[Floats]]]:
    """Each target's wells, in three populations that hold ever more of the large errors."""
    task = {"name": "sugar", "kind": "regression", "spectra": data / "data/sugar/spectra.parquet"}
    task |= {"target": ["sucrose", "fructose", "maltose", "glucose"], "cluster": "well"}
    study = {"task": [task | {"fold": "fold"}], "alphas": [0.05], "measures": ["mse", "mae"]}
    results = rqstats.run(study | {"protocols": ["fixed"]}, quiet=True)
    predictions = results.table("test_predictions").filter(alpha=0)
    predictions = predictions.join(results.table("clusters"), "spectrum_id").sort("cluster")
    suspects = results.table("suspects")
    populations = {
        "the wells without a suspect": predictions.join(suspects, "cluster", how="anti"),
        "all wells, less the suspects": predictions.join(suspects, "spectrum_id", how="anti"),
        "all wells, whole": predictions,
    }
    for name, population in populations.items():
        for (target,), rows in sorted(population.partition_by("target", as_dict=True).items()):
            by_well = rows.sort("cluster").partition_by("cluster")
            yield (
                f"{target} in {name} ({len(by_well)})",
                [well["observed", "predicted"].to_numpy() for well in by_well],
            )


def print_coverage(name: str, sample: Sampler, samples: int) -> None:
    """For each number of clusters: the per cent covered, and the median width."""
    rng = np.random.default_rng(0)
    truth = sample(POPULATION, rng)
    by_size = [[sample(clusters, rng) for _ in range(samples)] for clusters in CLUSTERS]
    for statistic, (true, *_) in truth.items():
        cells = []
        for drawn in by_size:
            _, low, high = np.array([figures[statistic] for figures in drawn]).T
            low, high = low[~np.isnan(low)], high[~np.isnan(low)]  # a constant target has no R2
            width = np.median(high - low) / (true if statistic in ("rmse", "tolerance") else 1)
            cells.append(f"{100 * np.mean((low <= true) & (true <= high)):.1f} ({width:.2g})")
        print_row(name, statistic, f"{true:.3g}", *cells)


def says_use(regression: bool, candidates: int, clusters: int, rng: Generator) -> bool:
    """A comparison in five folds, of candidates that are all exactly as good as `none`."""
    difficulty = rng.lognormal(0, 0.5, (clusters, 1)) * rng.lognormal(
        0, 0.3, (clusters, candidates)
    )
    if regression:
        scores = difficulty * rng.chisquare(5, difficulty.shape)
    else:
        scores = rng.binomial(10, np.minimum(0.2 * difficulty, 1)) / 10
    fold = np.arange(clusters) % 5
    merits = np.array([scores[fold == (split + 1) % 5].mean(axis=0) for split in range(5)])
    chosen = scores[np.arange(clusters), merits.argmin(axis=1)[fold]]
    gains = (scores[:, 0] - chosen)[:, None] / scores.max()
    gain = {"estimate": gains.sum(), "p_value": flip_p_values(gains, 1999, 0)[0]}
    return bool(merits.mean(axis=0).argmin()) and is_sure(gain)


if __name__ == "__main__":
    samples = int(sys.argv[2]) if sys.argv[2:] else 2_000
    print(f"Per cent of {samples:,} covered (median width; relative for rmse and tolerance)")
    print_header("Sample", "Figure", "Truth", *(f"{clusters} clusters" for clusters in CLUSTERS))
    for name, sampler in rows(Path(sys.argv[1])):
        print_coverage(name, sampler, samples)
    print('Per cent of null comparisons that say "Use"')
    print_header("Task", "Candidates", *(f"{clusters} clusters" for clusters in CLUSTERS))
    generator = np.random.default_rng(0)
    for regression, candidates in product((True, False), (2, 40)):
        shares = (
            np.mean([says_use(regression, candidates, size, generator) for _ in range(samples)])
            for size in CLUSTERS
        )
        kind = "regression" if regression else "classification"
        print_row(kind, candidates, *(f"{100 * share:.1f}" for share in shares))
