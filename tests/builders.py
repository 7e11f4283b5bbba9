"""Small synthetic inputs."""

import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import rqstats
from rqstats.models.estimators import TrainingData
from rqstats.schemas.result_tables import INFERENCE_TABLES

ROOT = Path(__file__).resolve().parents[1]
QUICK = {"draws": 40, "flips": 2000, "jobs": 1, "quiet": True}
FLAGS = ("--draws", 40, "--flips", 2000, "--jobs", 1)
CONDITIONS = tuple(product(("baseline", "noise", "shift"), (0.1, 0.3, 0.8)))
AXIS = np.arange(400.0, 640.0, 2.0)


VALUES = pl.DataFrame(
    [
        (spectrum, cluster, name, alpha, 50 - size * 10 * alpha, 1 + size * alpha, 1 - alpha / size)
        for spectrum, cluster, size in (("a", "007", 1), ("b", "007", 2), ("c", "7", 4))
        for name, alpha in ((None, 0.0), ("noise", 0.5), ("shift", 1.0))
    ],
    schema=["spectrum_id", "cluster", "perturbation", "alpha", "psnr", "ratio", "score"],
    orient="row",
)
BETTER = {"score": "higher", "psnr": "higher", "ratio": 2}


def harm_table(
    clusters=12,
    measures=("mse", "mae", "w1"),
    protocols=("fixed",),
    grids=("native",),
    conditions=CONDITIONS,
    seed=0,
    digits=6,
):
    """With few `digits`, harms are heavily tied."""
    rng, rows = np.random.default_rng(seed), []
    kinds = sorted({name for name, _ in conditions})
    for protocol, cluster, (name, alpha) in product(protocols, range(clusters), conditions):
        y = alpha * (1 + kinds.index(name)) * rng.lognormal(0, 0.4) + rng.normal(0, 0.1)
        for grid, (at, measure) in product(grids, enumerate(measures)):
            x = (at * y + alpha * (3 - kinds.index(name) % 3)) * rng.lognormal(0, 0.2)
            key = (protocol, grid, f"{cluster + 1:03d}", name, alpha, measure)
            rows.append((*key, round(x, digits), round(y, digits)))
    names = ["protocol", "grid", "cluster", "perturbation", "alpha", "measure"]
    return pl.DataFrame(rows, schema=[*names, "metric_harm", "task_harm"], orient="row")


def with_holes(table, share, seed=0):
    """That share of the rows is gone, or has no metric harm."""
    draw = pl.Series(np.random.default_rng(seed).random(table.height) / share)
    return table.with_columns(pl.when(draw > 1).then("metric_harm")).filter(draw > 0.5)


def labelled_spectra(size=60, classes=3, seed=0, axis=AXIS, noise=0.03):
    """Three bands, whose heights are the targets `a` and `b` and the class."""
    rng = np.random.default_rng(seed)
    a, b, kind = rng.uniform(0, 1, size), rng.uniform(0, 5, size), np.arange(size) % classes

    def band(centre):
        return np.exp(-(((axis - np.reshape(centre, (-1, 1))) / 5) ** 2))

    signal = (
        a[:, None] * band(430) + b[:, None] / 5 * band(610) + 0.6 * band(460 + 120 * kind / classes)
    )
    return pl.DataFrame(
        {
            "spectrum_id": [f"s{number:04d}" for number in range(size)],
            "wavenumber": [axis.tolist()] * size,
            "intensity": (1 + signal + rng.normal(0, noise, signal.shape)).tolist(),
            "a": a,
            "b": b,
            "label": [f"class {one}" for one in kind],
            "patient": [
                f"p{number // (2 * classes) * classes + number % classes:03d}"
                for number in range(size)
            ],
        }
    )


def changed(column, value, row=7):
    """The labelled spectra, with one cell changed."""
    cell = pl.when(pl.int_range(pl.len()) == row).then(pl.lit(value))
    return labelled_spectra().with_columns(cell.otherwise(column).alias(column))


def study(kind="regression", spectra=None, top=None, **task):
    defaults = {
        "regression": {"target": ["a", "b"], "cluster": "spectrum_id"},
        "classification": {"target": "label", "cluster": "patient"},
        "retrieval": {"target": "label", "cluster": "label", "group": "spectrum_id"},
    }[kind]
    spectra = labelled_spectra() if spectra is None else spectra
    task = {"name": "demo", "kind": kind, "spectra": spectra, **defaults, **task}
    task = {key: value for key, value in task.items() if value is not None}
    return {"alphas": [0.1, 0.5], "task": [task], **(top or {})}


def fitted(kind="regression", spectra=None, options=None, **keys):
    given = study(kind, spectra, **keys)
    return rqstats.fit(given, **{"flips": 2000, "jobs": 1, "quiet": True} | (options or {}))


def training_data(x, y, kind="classification", groups=None, axis=AXIS):
    rows = np.arange(len(x))
    return TrainingData(x, y, kind, rows if groups is None else groups, rows, axis, 0)


def matrix(spectra):
    return np.array(spectra["intensity"].to_list())


def write_study(extra=""):
    labelled_spectra().write_parquet("spectra.parquet")
    Path("study.toml").write_text(
        'alphas = [0.1, 0.5]\n[[task]]\nname = "demo"\nkind = "regression"\n'
        f'spectra = "spectra.parquet"\ntarget = ["a", "b"]\ncluster = "spectrum_id"\n{extra}'
    )
    return "study.toml"


def assert_same_tables(first, second, names=INFERENCE_TABLES):
    for name in names:
        assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def pick(table, **key):
    matches = (pl.col(name).eq_missing(value) for name, value in key.items())
    return table.row(by_predicate=pl.all_horizontal(matches), named=True)


def methods_paragraph(results):
    return " ".join(results._command.words.paragraph(results))


def warned(results, *words):
    return any(all(word in warning for word in words) for warning in results.manifest["warnings"])


def succeed(*arguments, **environment):
    """Run a program, with this Python's scripts first on the PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | environment
    done = subprocess.run(
        arguments, capture_output=True, encoding="utf-8", errors="replace", env=environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_page(page, environment):
    """Run a page's examples, and return what they print.

    A block that opens with a comment naming a file is saved as that file. Other `sh`, `python` and
    `r` blocks are run; `shell` blocks need an installation, a download or the reader's own files.
    """
    runners = {"sh": ("bash", "-e"), "python": (sys.executable,), "r": ("Rscript",)}
    printed = []
    for language, code in re.findall(r"(?ms)^```(sh|python|r|toml)\n(.*?)^```$", page.read_text()):
        if named := re.match(r"# ([\w/-]+\.\w+)\n", code):
            Path(named[1]).write_text(code)
        elif language in runners:
            Path("block").write_text(code)
            printed.append(succeed(*runners[language], "block", **environment))
    return "".join(printed)
