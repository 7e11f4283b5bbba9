import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from filelock import FileLock
from hypothesis import HealthCheck, settings

import rqstats
from rqstats.cli import main
from rqstats.measures import MEASURES
from rqstats.models.registry import MODELS
from rqstats.perturbations import PERTURBATIONS
from rqstats.preprocessing import STEPS
from rqstats.report.figures import Picture
from rqstats.schemas.fields import Table

from builders import QUICK, ROOT, fitted, succeed

# The tests already use every core, and each worker process would import everything again.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
os.environ["R_ENABLE_JIT"] = "0"  # R's processes are too short to gain from it
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("RQSTATS_DATA", ROOT.parent / "shared"))
    if not (folder / "paper").is_dir():
        pytest.skip("the reference data are absent; RQSTATS_DATA names their folder")
    return folder


@pytest.fixture(scope="session")
def rscript():
    if not shutil.which("Rscript"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "R is missing; `python dev.py test` brings it"
        )


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, worker_id):
    """One for all workers."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def once(common_folder):
    """Have one worker fill a folder, and give it to all."""

    def made(name, make):
        with FileLock(common_folder / f"{name}.lock"):
            if not (common_folder / name).exists():
                make(common_folder / name)
        return common_folder / name

    return made


@pytest.fixture(scope="session")
def warm():
    """Variables under which `rqstats` is the command of `warm.py`. Only Linux forks safely."""
    if sys.platform != "linux":
        yield {}
        return
    with tempfile.TemporaryDirectory() as folder:
        line = f'"{ROOT}/tests/warm.py" "{folder}/socket"'
        Path(folder, "rqstats").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S {line} "$@"\n')
        Path(folder, "rqstats").chmod(0o700)
        start = [sys.executable, "-P", ROOT / "tests/warm.py", f"{folder}/socket", "--serve"]
        with subprocess.Popen(start, stdout=subprocess.PIPE) as server:
            server.stdout.readline()
            yield {"PATH": f"{folder}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
            server.kill()


@pytest.fixture(scope="session")
def r_environment(rscript, once, warm):
    """Variables for an R that has the package installed."""

    def install(library):
        library.mkdir()
        succeed("R", "CMD", "INSTALL", "--no-byte-compile", f"--library={library}", ROOT / "r")

    library = once("library", install)
    return warm | {
        "R_LIBS": str(library),
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    }


@pytest.fixture(scope="session", autouse=True)
def _each_table_is_validated_once():
    """Many tests make the same small tables, and pandera's fixed cost is much of their time."""
    validate = Table.validate.__func__
    passed = {}

    def remembering(schema, table, **options):
        if not isinstance(table, pl.DataFrame) or table.estimated_size("mb") > 2:
            return validate(schema, table, **options)
        key = schema, repr(options), hashlib.sha256(table.rechunk().serialize()).digest()
        if key not in passed:
            passed[key] = validate(schema, table, **options).clone()
        return passed[key].clone()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Table, "validate", classmethod(remembering))
        yield


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test has its own working folder, and forgets what it registers."""
    monkeypatch.chdir(tmp_path)
    for registry in (MEASURES, PERTURBATIONS, MODELS, STEPS):
        monkeypatch.setattr(registry, "entries", dict(registry.entries))


@pytest.fixture
def unsaved_figures(monkeypatch):
    """For tests of a report's words. Figures are made, but not laid out or saved, which is slow."""

    def save(figure, folder, stem, caption):
        return Picture(caption, stem, "", 0)

    monkeypatch.setattr("rqstats.report.figures._save", save)


@pytest.fixture(scope="session")
def command():
    """Run the command line, and require the exit status. Any traceback fails the test."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def stored(once):
    """Results that are computed by one worker, and read by each."""
    return lambda name, compute: rqstats.read_results(once(name, lambda at: compute().write(at)))


@pytest.fixture(scope="session")
def example(stored):
    study = ROOT / "data_example/study.toml"
    return stored("example", lambda: rqstats.run(study, controls=True, tune=True, **QUICK))


@pytest.fixture(scope="session")
def comparison(stored):
    return stored(
        "comparison", lambda: rqstats.compare(ROOT / "data_example/compare.toml", **QUICK)
    )


@pytest.fixture(scope="session")
def sugar(shared, stored):
    return stored("sugar", lambda: rqstats.infer(shared / "paper/sugar_observations.parquet"))


@pytest.fixture(scope="session")
def regression_fit():
    return fitted()


def pytest_terminal_summary(terminalreporter):
    """On GitHub, list the skipped tests in the run's summary, where they are seen."""
    skipped = terminalreporter.stats.get("skipped", [])
    if skipped and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        lines = sorted(f"- `{report.nodeid}`: {report.longrepr[2]}\n" for report in skipped)
        with Path(summary).open("a", encoding="utf-8") as file:
            file.writelines([f"## {len(lines)} tests were skipped\n", *lines])
        terminalreporter.write_line(f"::warning::{len(lines)} tests were skipped; see the summary")
