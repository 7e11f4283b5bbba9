"""What Windows and macOS do differently, as far as any system can imitate it."""

import shutil
import sys
from pathlib import Path

import polars as pl
import pytest

import rqstats
from rqstats.io.output import safe_names

from builders import FLAGS, QUICK, ROOT, harm_table, succeed

KERNEL = """
import numpy
from rqstats.measures.kernels import _match, count_matches
print(count_matches(*numpy.ones((2, 1))), len(_match.stats.cache_hits))"""


def test_a_checkout_needs_no_symbolic_link():
    for name in ("rqstats", "cli", "schemas", "r", "data_example"):
        assert not any(path.is_symlink() for path in (ROOT / name).rglob("*"))
        shutil.copytree(ROOT / name, name)
    script = "import rqstats.cli as cli; print(cli.__file__); cli.main(['example', 'ex'])"
    assert succeed(sys.executable, "-c", script).startswith(str(Path("cli").resolve()))
    assert Path("ex/spectra.parquet").exists()


@pytest.mark.usefixtures("rscript")
def test_nothing_depends_on_a_utf_8_locale():
    legacy = {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONIOENCODING": "cp1252",
    }
    harm_table(measures=("mse", "Δ峰")).with_columns(task=pl.lit("Ω")).write_csv("harms.csv")
    for arguments in (
        ("infer", "harms.csv", "-o", "out", "--report", "--format=csv", *map(str, FLAGS)),
        ("validate", "out"),
        ("crosscheck", "out"),
    ):
        succeed(sys.executable, "-m", "rqstats", *arguments, **legacy)
    assert set(rqstats.read_results("out").verdicts["measure"]) == {"Δ峰"}
    assert "Δ峰" in Path("out/report.html").read_text("utf-8")


def test_file_names_suit_windows():
    names = ["CON", "aux.1", "com1", "console", "a:b", "A|B", "x" * 59 + ".y", "end. "]
    assert list(safe_names(names).values()) == [
        *("_CON", "_aux.1", "_com1", "console", "a_b", "A_B_2", "x" * 59, "end._")
    ]


@pytest.mark.parametrize("held", ["out", "new"])
def test_results_that_are_open_elsewhere_stay_whole(monkeypatch, held):
    rqstats.infer(harm_table(), **QUICK).write("out")
    before, rename = Path("out/manifest.json").read_bytes(), Path.rename

    def refusing(path, target):
        if path.name == held:
            raise PermissionError(13, "in use by another process")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refusing)
    with pytest.raises(rqstats.InputError, match="Close any program"):
        rqstats.infer(harm_table(seed=1), **QUICK).write("out")
    assert Path("out/manifest.json").read_bytes() == before
    assert list(Path().iterdir()) == [Path("out")]


def test_a_damaged_or_unwritable_cache_of_kernels_only_costs_time():
    def run(**environment):
        return succeed(
            sys.executable, "-c", KERNEL, NUMBA_CACHE_DIR="kernels", **environment
        ).split()

    assert run(NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator") == run() == ["1", "0"]
    for pattern in ("*.nbc", "*.nbi"):
        [path] = Path("kernels").rglob(pattern)
        data = bytearray(path.read_bytes())
        data[len(data) // 10] ^= 1
        path.write_bytes(data if pattern == "*.nbc" else data[:-9])
        assert (run(), run()) == (["1", "0"], ["1", "1"])
    path.unlink()
    path.mkdir()  # which not even an administrator can write over
    assert run() == ["1", "0"]
