"""rqstats against the plain library calls, on the same input in one run.

python benchmarks/speed.py DATA, where DATA holds data/sugar and paper/sugar_observations.parquet.
The baseline runs on one core, on a sample that is then scaled up. The answers must agree.
"""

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
from rqstats.arrays import Floats
from rqstats.console import Reporter
from rqstats.options import Options
from rqstats.perturbations.conditions import Conditions
from rqstats.stats.alignment import TaskHarm, drawn_ag
from rqstats.stats.bootstrap import draw_clusters, draw_weights
from rqstats.stats.isotonic import sort_curves
from rqstats.stats.ties import dense_ranks, tie_metric_harm
from rqstats.study.prepare import prepare
from rqstats.tasks.task import TEST

import baseline
from simulation import KIND, Simulated
from timing import Cost, command, print_header, print_row, timed

DRAWS, SEED = Options.draws, Options.seed
SAMPLED_DRAWS, SAMPLED_SPECTRA, SAMPLED_FITS = 40, 6, 2


def report(work: str, plain: float, ours: Cost) -> None:
    memory = f"{ours.megabytes:,.0f} MB" if ours.megabytes else ""
    ratio = f"{plain / ours.seconds:.0f}x"
    print_row(work, f"{plain:,.1f} s", f"{ours.seconds:.3g} s", ratio, memory)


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
        x, y = simulated.measure(0.5), simulated.y
        plain, (seconds, _) = plain_draws(x, y), timed(partial(our_draws, x, y), repeats=5)
        report(
            f"2,000 draws of one measure, {clusters} clusters, one core", plain, Cost(seconds, 0)
        )


def infer(table: Path, folder: Path) -> float:
    plain, rows = 0.0, pl.read_parquet(table).sort("cluster", "perturbation", "alpha")
    for _, own in rows.group_by("protocol", "measure"):
        x, y = (
            own[name].to_numpy().reshape(-1, len(KIND)) for name in ("metric_harm", "task_harm")
        )
        plain += plain_draws(dense_ranks(tie_metric_harm(x)).astype(np.float64), y)
    costs = sorted(command("infer", table, "-o", folder) for _ in range(3))
    report("`rqstats infer`, sugar", plain, costs[1])
    return plain


def run(file: Path, folder: Path, plain: float) -> None:
    """`plain` is the baseline's time for the statistics."""
    command("run", Path(rqstats.__path__[0], "data_example/study.toml"), "-o", folder, "--no-cache")
    cost = command("run", file, "-o", folder, "--no-cache")
    results, study = rqstats.read_results(folder), prepare(file, Reporter(quiet=True))
    assert results.metrics is not None
    assert results.outcomes is not None
    [task], conditions = study.tasks, study.conditions
    for row in np.linspace(0, len(task.spectra) - 1, SAMPLED_SPECTRA).astype(int):
        clean = task.spectra[row]
        u, s = clean.wavenumber, clean.intensity
        calls = [
            timed(
                partial(
                    baseline.measures, u, s, one.wavenumber, one.intensity, baseline.peaks(u, s)
                )
            )
            for one in (clean, *conditions.apply(clean))
        ]
        plain += sum(seconds for seconds, _ in calls) * len(task.spectra) / SAMPLED_SPECTRA
        expected = [value for _, values in calls[1:] for value in values.values()]
        np.testing.assert_allclose(
            results.metrics.filter(spectrum_id=clean.id)["value"], expected, 1e-9, 1e-11
        )
    fits = len(task.roles) * (1 + len(conditions))
    for split, perturbation in enumerate(conditions.perturbations[:SAMPLED_FITS]):
        one = Conditions([perturbation], conditions.alphas[-1:], conditions.seed)
        x = one.features(task.spectra, task.tested, task.grid)[0].astype(np.float64)
        y = np.asarray(task.targets.values, np.float64)
        seconds, predicted = timed(
            partial(baseline.pls_predictions, x, y, task.roles[split], [2, 4, 8, 16, 32], 1)
        )
        plain += seconds * fits / SAMPLED_FITS
        key = {"protocol": "adapted", "split": split, "perturbation": perturbation.name}
        scores = results.outcomes.filter(alpha=one.alphas[0], **key)["score"]
        np.testing.assert_allclose(
            scores, task.targets.scores(task.rows(split, TEST), predicted), atol=1e-8
        )
    report("`rqstats run`, sugar, no cached pieces", plain, cost)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = name[1] if name else platform.processor()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


if __name__ == "__main__":
    data = Path(sys.argv[1])
    print(hardware())
    print_header("Work", "Baseline (scaled)", "rqstats", "Ratio", "Peak memory")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        bootstrap()
        if not (data / "paper").is_dir():
            sys.exit(f"{data} has no sugar data. docs/paper.md says where they come from.")
        statistics = infer(data / "paper/sugar_observations.parquet", Path(scratch, "out"))
        run(data / "data/sugar/study.toml", Path(scratch, "out"), statistics)
