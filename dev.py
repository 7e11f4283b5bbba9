"""Try, test or measure rqstats: python dev.py demo, test, lint and so on.

Each command sets up what it needs: Python's packages in .venv, and R in .r.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
R = ROOT / ".r"
WINDOWS = sys.platform == "win32"
SCRIPTS = VENV / ("Scripts" if WINDOWS else "bin")
R_SCRIPTS = ["lib/R/bin/x64", "Library/bin", "Scripts"] if WINDOWS else ["bin"]
# The paper's data and figures, for reproduce, bench and some tests: docs/evidence.md.
DATA = str(Path(os.environ.get("RQSTATS_DATA") or ROOT.parent / "shared").resolve())


def call(program: str, *arguments: str, cwd: Path = ROOT) -> None:
    print(program, *arguments, flush=True)
    # Windows looks beside this Python first, whatever the PATH says.
    if status := subprocess.call([shutil.which(program) or program, *arguments], cwd=cwd):
        sys.exit(status)


def is_stale(stamp: Path, *sources: str) -> bool:
    newest = max((ROOT / name).stat().st_mtime for name in sources)
    return not stamp.exists() or stamp.stat().st_mtime < newest


def install(stamp: str, extras: str = "") -> None:
    if is_stale(VENV / stamp, "pyproject.toml", "constraints.txt"):
        if not SCRIPTS.is_dir():
            venv.create(VENV, with_pip=True, symlinks=not WINDOWS)
        # Most of the dependencies' modules are never imported, and need no compiling.
        options = "-q", "--no-compile", "-c", "constraints.txt"
        call("python", "-m", "pip", "install", *options, "-e", f".{extras}")
        (VENV / stamp).touch()


def install_r_itself() -> None:
    if is_stale(R / "installed", ".ci/install_r.py"):
        call(sys.executable if has_conda() else "python", ".ci/install_r.py", str(R))
        (R / "installed").touch()


def has_conda() -> bool:
    """Without it, R is fetched by one of Python's packages."""
    return any(map(shutil.which, ("micromamba", "mamba", "conda")))


def install_r() -> None:
    install("dev", "[dev,dask]")
    install_r_itself()
    install("rpy2", "[r]")  # it is built against that R


def install_browser() -> None:
    """The report's test needs Chromium: the one on the PATH, Debian's, or else Playwright's."""
    if any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        return
    release = Path("/etc/os-release")
    if release.exists() and b"\nID=debian" in release.read_bytes() and os.access("/etc", os.W_OK):
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        call("apt-get", "update", "-qq")
        call(
            "apt-get", "install", "-qq", "--no-install-recommends", "-o=Dpkg::Use-Pty=0", "chromium"
        )
    else:
        call("playwright", "install", "chromium", "--only-shell")


def demo() -> None:
    install("core")
    out = "rqstats-demo"
    sugar = f"{out}/ex/sugar"
    model = f"{out}/model"
    call("rqstats", "example", f"{out}/ex")
    files = f"{sugar}/scans", "--from-name", "{well}-*", "--labels", f"{sugar}/lab.csv"
    task = "--target", "glucose", "--cluster", "well"
    call("rqstats", "fit", *files, *task, "-o", model, "--report")
    call("rqstats", "predict", model, f"{sugar}/new", "-o", f"{out}/today")
    days = f"{sugar}/checks", "--from-name", "{day}_*", "--reference", "2026-03-0*"
    call("rqstats", "check", *days, "--model", model, "-o", f"{out}/checked", "--report")
    call("rqstats", "infer", f"{out}/ex/observations.parquet", "-o", f"{out}/measures")


def lint() -> None:
    install("dev", "[dev,dask]")
    call("ruff", "check", ".")
    call("ruff", "format", "--check", ".")
    # mypy needs the folders as they are installed.
    tree = ROOT / "build/typed"
    shutil.rmtree(tree, ignore_errors=True)
    for name in ("rqstats", "rqstats/cli", "rqstats/schemas", "benchmarks"):
        shutil.copytree(ROOT / Path(name).name, tree / name, ignore=lambda *_: ["__pycache__"])
    settings = f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={ROOT / '.mypy_cache'}"
    for script in ("dev.py", ".ci/install_r.py"):
        shutil.copy(ROOT / script, tree)
    call("mypy", *settings, ".", cwd=tree)


def test() -> None:
    with ThreadPoolExecutor() as pool:
        early = pool.submit(install_r_itself if has_conda() else lambda: None)
        install("dev", "[dev,dask]")
        early.result()
        for step in [pool.submit(job) for job in (lint, install_r, install_browser)]:
            step.result()
    os.environ.setdefault("POLARS_MAX_THREADS", "1")  # the tests already use every core
    call("pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "worksteal")


def lowest() -> None:
    """The tests on the lowest versions that pyproject.toml declares. Those of R are skipped."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["dask"]]
    pins = [line.partition(",")[0].replace(">=", "==") for line in declared]
    place = ROOT / "build/lowest"
    venv.create(place, with_pip=True, symlinks=not WINDOWS)
    python = str(place / SCRIPTS.name / "python")
    call(python, "-m", "pip", "install", "-q", "-e", ".[dev]", *pins)
    os.environ["PATH"] = os.pathsep.join([str(place / SCRIPTS.name), os.defpath])
    os.environ.pop("CI", None)
    skipped = "--ignore=tests/test_package.py", "--ignore=tests/r_bridge"
    call(python, "-m", "pytest", "-q", "-n", "auto", "--dist", "worksteal", *skipped)


def reproduce() -> None:
    install("core")
    call("python", "benchmarks/reproduce.py", DATA)


def bench() -> None:
    install("bench", "[dev,bench]")
    call("python", "benchmarks/speed.py", DATA)
    call("python", "benchmarks/peers.py")
    call("python", "benchmarks/numba_parts.py")
    call("python", "benchmarks/scaling.py")
    call("python", "benchmarks/daily_use.py")


def calibration() -> None:
    install("dev", "[dev,dask]")
    call("python", "benchmarks/intervals.py", DATA)
    for name in ("calibration", "blend", "trust", "checks", "transfers"):
        call("python", f"benchmarks/{name}.py")


def generated() -> None:
    """The JSON schemas, R's help pages, the page of commands and the example's observations."""
    install_r()
    call("python", "-m", "rqstats.cli.reference", "docs/commands.md")
    call("python", "-m", "rqstats.schemas.frictionless", "r/inst/schemas")
    call("Rscript", "-e", "roxygen2::roxygenise('r')")
    call("rqstats", "run", "data_example/study.toml", "-o", "build/example", "--no-cache")
    shutil.copy(ROOT / "build/example/observations.parquet", ROOT / "data_example")


if __name__ == "__main__":
    commands = (demo, test, lint, lowest, reproduce, bench, calibration, generated)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=[command.__name__ for command in commands])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Python is started many times
    folders = [SCRIPTS, *(R / name for name in R_SCRIPTS), os.environ["PATH"]]
    os.environ.update(PATH=os.pathsep.join(map(str, folders)), RQSTATS_DATA=DATA)
    {command.__name__: command for command in commands}[parser.parse_args().command]()
