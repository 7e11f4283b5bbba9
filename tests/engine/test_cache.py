"""Plug-ins and the cache of finished pieces."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import rqstats
from rqstats import InputError
from rqstats.core import limits
from rqstats.schemas.result_tables import INFERENCE_TABLES
from rqstats.study.plugins import load_plugins

from builders import (
    AXIS,
    FLAGS,
    QUICK,
    ROOT,
    assert_same_tables,
    labelled_spectra,
    pick,
    study,
    succeed,
    write_study,
)

ALL_TABLES = [*INFERENCE_TABLES, "metrics", "outcomes", "fits"]
MEASURE = """
import rqstats

POWER = {power}

def largest(values):
    return abs(values).max() ** POWER

@rqstats.register_measure("mine", better="lower", version="1")
def mine(clean, perturbed):
    return largest(perturbed.intensity - clean.intensity)
"""
PLUGIN = """
import os, time, rqstats
from sklearn.linear_model import Ridge

class Logged(Ridge):
    def fit(self, x, y):
        with open("fits.log", "a") as log:
            log.write(".")
        if os.environ.get("HANG") and os.path.getsize("fits.log") > 30:
            time.sleep(600)
        return super().fit(x, y)

@rqstats.register_model("logged", version="1")
def logged(grid, seed):
    return {"only": Logged()}
"""
RUN = ("run", "study.toml", "--plugin", "plugin.py", "--plugin", "measure.py", *FLAGS)


@pytest.fixture
def _with_plugin():
    write_study('model = "logged"')
    Path("plugin.py").write_text(PLUGIN)
    Path("measure.py").write_text(MEASURE.format(power=1))


# Five splits: clean, under ten damages, and under five weaker ones in the search for tolerances.
FITS = 5 * (1 + 10 + 5)


def fits():
    return len(Path("fits.log").read_text())


@pytest.mark.usefixtures("_with_plugin")
def test_editing_a_measure_computes_it_alone(command):
    command(*RUN, "-o", "first")
    assert fits() == FITS
    Path("measure.py").write_text(MEASURE.format(power=2))
    assert "Computed: mine." in command(*RUN, "-o", "second").stderr
    assert fits() == FITS
    command(*RUN, "-o", "fresh", "--no-cache")
    first, second, fresh = map(rqstats.read_results, ("first", "second", "fresh"))
    assert_same_tables(second, fresh, ALL_TABLES)
    assert set(
        first.metrics.filter(first.metrics["value"] != second.metrics["value"])["measure"]
    ) == {"mine"}
    assert second.verdicts["measure"].n_unique() == 13


@pytest.mark.usefixtures("_with_plugin")
def test_a_killed_run_resumes_to_the_same_tables(command):
    arguments = [sys.executable, "-m", "rqstats", *map(str, RUN), "-o", "out"]
    with subprocess.Popen(arguments, env=os.environ | {"HANG": "1"}) as process:
        while process.poll() is None and not (Path("fits.log").exists() and fits() > 30):
            time.sleep(0.1)
        process.kill()
    assert process.returncode != 0
    assert not Path("out").exists()
    assert "task demo (9 of 31 pieces), mse" in command(*RUN, "-o", "out").stderr
    assert fits() == 31 + 5 + 25 + 30  # and the search's
    command(*RUN, "-o", "fresh", "--no-cache")
    assert_same_tables(rqstats.read_results("out"), rqstats.read_results("fresh"), ALL_TABLES)


def test_damaged_or_swapped_pieces_are_recomputed():
    first = rqstats.run(study(), cache="cache", **QUICK)
    pieces = sorted(Path("cache").iterdir())
    for piece in pieces:
        with piece.open("rb") as file:
            file.seek(32)
            assert all(
                array.dtype != object for array in np.load(file, allow_pickle=False).values()
            )
    pieces[0].write_bytes(pieces[1].read_bytes())
    pieces[2].write_bytes(b"")
    for piece in pieces[3:]:
        stored = bytearray(piece.read_bytes())
        stored[250] ^= 1
        piece.write_bytes(stored)
    assert_same_tables(rqstats.run(study(), cache="cache", **QUICK), first, ALL_TABLES)


SPECTRA = labelled_spectra()


def run_with(cache, **change):
    return rqstats.run(study(**change), cache=cache, controls=True, **QUICK | {"draws": 2})


@pytest.fixture(scope="module")
def filled_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    run_with(cache)
    return cache


@pytest.mark.parametrize(
    "change",
    [
        {"spectra": labelled_spectra(noise=0.05)},
        {"spectra": SPECTRA.with_columns(pl.col("spectrum_id") + "x")},
        {"spectra": SPECTRA.with_columns(pl.col("a") ** 2)},
        {"settings": [1]},
        {"loss_scale": 3},
        {"cluster": "patient"},
        {"task_grid": {"start": 420, "stop": 620, "step": 3}},
        {"top": {"perturbation_seed": 1}},
        {"top": {"alphas": [0.1, 0.2]}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_never_reuses_a_stale_piece(filled_cache, change):
    assert_same_tables(run_with(filled_cache, **change), run_with(None, **change), ALL_TABLES)


def test_another_version_reuses_nothing(monkeypatch, capsys):
    rqstats.run(study(), cache="cache", **QUICK)
    monkeypatch.setattr(rqstats, "__version__", "9.9")
    rqstats.run(study(), cache="cache", **QUICK | {"quiet": False})
    assert "Reused nothing" in capsys.readouterr().err


def test_a_cache_that_cannot_be_written_is_a_warning():
    Path("file").touch()
    with pytest.warns(rqstats.RqstatsWarning, match="without its cache"):
        rqstats.run(study(), cache="file/cache", **QUICK)


STEP = """
import numpy as np, rqstats

@rqstats.register_step("network", version={version!r})
def network(intensity, wavenumber):
    return intensity * np.load("weights.npy") ** {power}
"""


def step_error(capsys, weights, version, power=1):
    np.save("weights.npy", np.where(AXIS < 450, weights, 1))
    Path("plugin.py").write_text(STEP.format(version=version, power=power))
    load_plugins([Path("plugin.py")])
    given = study(top={"method": [{"name": "network", "steps": "network"}]})
    results = rqstats.compare(given, cache="cache", **QUICK | {"quiet": False})
    return pick(results.rankings, method="network")["error"], capsys.readouterr().err


def test_code_without_a_version_is_never_reused(capsys):
    good, said = step_error(capsys, 1, None)
    assert "What 'network' computes is not cached" in said
    assert step_error(capsys, 0, None)[0] > 2 * good


def test_a_version_allows_reuse_until_it_or_the_file_changes(capsys):
    good, _ = step_error(capsys, 1, "1")
    assert "Computed: nothing" in step_error(capsys, 1, "1")[1]
    assert step_error(capsys, 0, "2")[0] > 2 * good
    assert step_error(capsys, 0, "2", power=0)[0] == good


def test_a_module_beside_the_plugin_travels_to_workers():
    write_study()
    labelled_spectra(140).write_parquet("spectra.parquet")
    Path("code").mkdir()
    Path("code/plugin.py").write_text(
        "import rqstats, helper\n"
        "rqstats.register_measure('mine', better='lower')(lambda c, p: helper.value())"
    )
    for value in (1, 22):
        Path("code/helper.py").write_text(f"def value(): return {value}")
        subprocess.run(
            [
                sys.executable,
                "-m",
                "rqstats",
                "run",
                "study.toml",
                "--plugin",
                "code/plugin.py",
                "--draws=9",
                "--jobs=2",
            ],
            check=True,
        )
        assert set(
            rqstats.read_results("rqstats-results").metrics.filter(measure="mine")["value"]
        ) == {value}


def test_a_faulty_plugin_file_is_named_with_its_line(command):
    Path("plugin.py").write_text("x = 1\nimport absent_module\n")
    assert "plugin.py failed, line 2: ModuleNotFoundError" in command(*RUN, status=2).stderr


@pytest.mark.parametrize(
    ("kind", "candidates", "words"),
    [
        ("regression", [Ridge()], "must return a dict"),
        ("regression", {"a": Ridge(alpha=-1)}, "alpha"),
        ("classification", {"a": Ridge()}, "not class numbers"),
        ("retrieval", {"a": Ridge(), "b": Ridge()}, "no validation spectra"),
    ],
)
def test_a_faulty_model_is_named(kind, candidates, words):
    model = rqstats.register_model("mine")(lambda grid, seed: candidates)
    with pytest.raises(InputError, match=f"model 'mine' failed in task 'demo', split 0.*{words}"):
        rqstats.run(study(kind, model=model), **QUICK)


def test_a_change_to_rqstats_itself_changes_every_key():
    shutil.copytree(ROOT / "rqstats", "rqstats", ignore=shutil.ignore_patterns("__pycache__"))
    script = "from rqstats.engine.keys import software; print(software())"
    digests = [succeed(sys.executable, "-c", script) for _ in range(2)]
    for name in ("measures/kernels.py", "core/spectrum.py", "io/table.py"):
        with Path("rqstats", name).open("a") as file:
            file.write("\nCHANGED = True")
        digests.append(succeed(sys.executable, "-c", script))
    assert digests[0] == digests[1]
    assert len(set(digests)) == 4


def test_the_cache_keeps_its_newest_pieces_within_its_limit(monkeypatch, capsys):
    rqstats.run(study(), cache="cache", **QUICK)
    size = sum(path.stat().st_size for path in Path("cache").iterdir())
    monkeypatch.setattr(limits, "CACHE_BYTES", 1.2 * size)
    Path("cache/notes.txt").write_text("mine")
    for _ in range(2):
        rqstats.run(study(top={"perturbation_seed": 1}), cache="cache", **QUICK | {"quiet": False})
    assert sum(path.stat().st_size for path in Path("cache").iterdir()) <= 1.2 * size + 4
    assert "Computed: nothing" in capsys.readouterr().err
    assert Path("cache/notes.txt").exists()
