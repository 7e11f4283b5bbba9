"""rqstats against the plain library calls, on the same input in one run.

python benchmarks/speed.py DATA, where DATA holds data/sugar and paper/sugar_observations.parquet.
The baseline runs on one core, on a sample that is then scaled up. The answers must agree.
"""

import cProfile
import os
import platform
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

import rqstats
from rqstats.core.arrays import Floats
from rqstats.core.console import Reporter
from rqstats.core.options import InferenceOptions
from rqstats.models.estimators import Projection
from rqstats.models.inputs import TaskInputs
from rqstats.models.pls import pls_scores
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.preprocessing import whittaker
from rqstats.preprocessing.baselines import modpoly
from rqstats.stats.alignment import TaskHarm, drawn_ag
from rqstats.stats.bootstrap import draw_clusters, draw_weights
from rqstats.stats.isotonic import sort_curves
from rqstats.stats.ties import dense_ranks, tie_metric_harm
from rqstats.study.prepare import prepare
from rqstats.tasks.task import TEST

import baseline
from simulation import KIND, Simulated
from timing import Cost, command, print_header, print_row, timed

DRAWS = InferenceOptions.draws
SEED = InferenceOptions.seed
SAMPLES = 3
SAMPLED_DRAWS = 12
COUNTS = [2, 4, 8, 16, 32]


def report(work: str, plain: list[float], ours: Cost) -> None:
    """`plain` has an estimate of the baseline's time from each of several samples."""
    memory = f"{ours.megabytes:,.0f} MB" if ours.megabytes else ""
    low, middle, high = np.quantile(plain, [0, 0.5, 1]) / ours.seconds
    print_row(work, f"{middle:.0f} ({low:.0f} to {high:.0f})", f"{ours.seconds:.3g} s", memory)


def cost_of(*line: object) -> Cost:
    """From two runs, since watching the memory takes processor time."""
    return command(*line)._replace(seconds=command(*line, watch=False).seconds)


def our_draws(x: Floats, y: Floats) -> Floats:
    harm = TaskHarm(y, KIND, draw_weights(len(y), DRAWS, SEED))
    return drawn_ag(*sort_curves(dense_ranks(x), harm.y, KIND), harm)


def plain_draws(x: Floats, y: Floats) -> float:
    """Seconds for all draws."""
    sample = draw_clusters(len(y), SAMPLED_DRAWS, SEED)
    seconds, plain = timed(partial(baseline.drawn_ag, x, y, KIND, sample))
    np.testing.assert_allclose(our_draws(x, y)[:SAMPLED_DRAWS], plain, atol=1e-10)
    return seconds * DRAWS / SAMPLED_DRAWS


def bootstrap() -> None:
    for clusters in (30, 240, 681):
        simulated = Simulated("heavy-tailed", clusters, np.random.default_rng(0))
        x = simulated.measure(0.5)
        y = simulated.y
        plain = [plain_draws(x, y) for _ in range(SAMPLES)]
        seconds, _ = timed(partial(our_draws, x, y), repeats=5)
        report(
            f"2,000 draws of one measure, {clusters} clusters, one core", plain, Cost(seconds, 0)
        )


def infer(table: Path, folder: Path) -> list[float]:
    plain = np.zeros(SAMPLES)
    rows = pl.read_parquet(table).sort("cluster", "perturbation", "alpha")
    for _, its_rows in rows.group_by("protocol", "measure"):
        x, y = (
            its_rows[name].to_numpy().reshape(-1, len(KIND))
            for name in ("metric_harm", "task_harm")
        )
        ranks = dense_ranks(tie_metric_harm(x)).astype(np.float64)
        plain += [plain_draws(ranks, y) for _ in range(SAMPLES)]
    costs = sorted(command("infer", table, "-o", folder) for _ in range(3))
    report("`rqstats infer`, sugar", list(plain), costs[1])
    return list(plain)


def run(file: Path, folder: Path, plain: list[float]) -> None:
    """`plain` has the baseline's times for the statistics."""
    cost = cost_of("run", file, "-o", folder, "--no-cache")
    results = rqstats.read_results(folder)
    study = prepare(file, Reporter(quiet=True))
    assert results.metrics is not None
    assert results.outcomes is not None
    [task] = study.tasks
    conditions = study.damages
    for sample, row in enumerate(np.linspace(0, len(task.spectra) - 1, SAMPLES).astype(int)):
        clean = task.spectra[row]
        u = clean.wavenumber
        s = clean.intensity
        calls = [
            timed(
                partial(
                    baseline.measures, u, s, tried.wavenumber, tried.intensity, baseline.peaks(u, s)
                )
            )
            for tried in (clean, *(damage(clean) for damage in conditions))
        ]
        plain[sample] += sum(seconds for seconds, _ in calls) * len(task.spectra)
        expected = [value for _, values in calls[1:] for value in values.values()]
        np.testing.assert_allclose(
            results.metrics.filter(spectrum_id=clean.id)["value"], expected, 1e-9, 1e-11
        )
    fits = len(task.roles) * (1 + len(conditions))
    for split, damage in enumerate(conditions[7::8][:SAMPLES]):
        x = TaskInputs(task).of(Condition(damage), (), task.tested).astype(float)
        y = np.asarray(task.targets.values, np.float64)
        seconds, predicted = timed(
            partial(baseline.pls_predictions, x, y, task.roles[split], COUNTS, 1, scaled=True)
        )
        plain[split] += seconds * fits
        key = {"protocol": "adapted", "split": split, "perturbation": damage.key[0]}
        scores = results.outcomes.filter(alpha=damage.alpha, **key)["score"]
        np.testing.assert_allclose(
            scores, task.targets.scores(task.rows(split, TEST), predicted), atol=1e-8
        )
    report("`rqstats run`, sugar, no cached pieces", plain, cost)


def compare(file: Path, folder: Path) -> None:
    """The baseline takes each candidate through its steps anew, a spectrum at a time."""
    cost = cost_of("compare", file, "-o", folder, "--no-cache")
    [task] = prepare(file, Reporter(quiet=True)).tasks
    x = TaskInputs(task).of(CLEAN, (), task.tested).astype(float)
    y = np.asarray(task.targets.values, np.float64)
    candidates = baseline.forty(task.grid)
    plain = []
    for split in range(SAMPLES):
        steps, _ = timed(partial(baseline.processed, x[split::500], candidates))
        fit, _ = timed(partial(baseline.pls_predictions, x, y, task.roles[split], COUNTS, 1))
        plain.append(steps * len(x) / len(x[split::500]) + fit * len(candidates) * len(task.roles))
    report("`rqstats compare`, sugar, the standard forty", plain, cost)
    profile = cProfile.Profile()
    profile.runcall(rqstats.compare, file, jobs=1, quiet=True)
    spent = {entry.code: entry.totaltime for entry in profile.getstats()}
    kernels = whittaker.arpls, modpoly.function, pls_scores, Projection.transform
    seconds = sum(spent[kernel.__code__] for kernel in kernels) / (os.cpu_count() or 1)
    report("its `arpls`, `modpoly` and PLS alone, spread over all cores", plain, Cost(seconds, 0))


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = name[1] if name else platform.processor()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


if __name__ == "__main__":
    data = Path(sys.argv[1])
    print(hardware())
    print_header("Work", "Times as fast (least to greatest)", "Time", "Peak memory")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        bootstrap()
        if not (data / "paper").is_dir():
            sys.exit(f"{data} has no sugar data. docs/evidence.md says where they come from.")
        statistics = infer(data / "paper/sugar_observations.parquet", Path(scratch, "out"))
        run(data / "data/sugar/paper.toml", Path(scratch, "out"), statistics)
        compare(data / "data/sugar/study.toml", Path(scratch, "out"))
