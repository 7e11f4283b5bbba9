"""The layers, the public names, and installing."""

import json
import re
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import rqstats
from rqstats.commands.record import COMMANDS

from builders import ROOT, harm_table, succeed


def test_help_imports_nothing_heavy():
    script = """
import sys
from rqstats.cli import main
for name in [[], *([one] for one in main.commands)]:
    main([*name, "--help"], standalone_mode=False)
print(sorted({"numpy", "polars", "pandera"} & set(sys.modules)))"""
    assert succeed(sys.executable, "-c", script).endswith("\n[]\n")


def test_every_public_name_is_documented():
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for module in (rqstats, rqstats.plot):
        assert [
            name
            for name in module.__all__
            if not (getattr(module, name).__doc__ and re.search(rf"[`.]{name}[`(]", manual))
        ] == []


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.usefixtures("rscript")
def test_an_installed_copy_works_from_an_empty_folder(source, monkeypatch, tmp_path):
    kept = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "rqstats-results")
    shutil.copytree(ROOT, "clone", ignore=kept)
    if source == "wheel":
        succeed(sys.executable, "-m", "build", "clone", "--outdir", "dist")
        [target] = Path("dist").glob("*.whl")
    else:
        for git in (["init"], ["add", "."], ["commit", "-m", "All"]):
            succeed(
                "git",
                "-C",
                "clone",
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.org",
                *git,
            )
        target = f"git+{(tmp_path / 'clone').as_uri()}"
    venv.create("env")
    scripts, packages = (
        Path(sysconfig.get_path(one, "venv", {"base": tmp_path / "env"}))
        for one in ("scripts", "purelib")
    )
    python, installed = shutil.which("python", path=scripts), scripts / "rqstats"
    succeed(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", target)
    # The dependencies are borrowed; the editable rqstats is not, since .pth files are not chained.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    # Compiling every kernel again takes minutes. numba uses these only if the source is the same.
    for kernel in (ROOT / "rqstats").rglob("*.nb[ci]"):
        copy = packages / kernel.relative_to(ROOT)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(kernel, copy)
    Path("clone").rename("gone")
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    script = """
import rqstats
from importlib.util import find_spec
print(rqstats.__file__, find_spec("cli"), find_spec("schemas"))"""
    assert succeed(python, "-c", script).split() == [
        str(tmp_path / packages / "rqstats/__init__.py"),
        "None",
        "None",
    ]
    succeed(installed, "example", "ex")
    flags = "--draws=40", "--jobs=1"
    assert "Use w1" in succeed(installed, "infer", "ex/observations.parquet", *flags)
    if source == "wheel":  # pip makes the same wheel from the repository
        files = "ex/sugar/scans", "--from-name={well}-*", "--labels=ex/sugar/lab.csv"
        succeed(installed, "fit", *files, "--target=glucose", "--cluster=well", "-o", "model")
        assert "a spike at 863" in succeed(installed, "predict", "model", "ex/sugar/new")
        days = "ex/sugar/checks", "--from-name={day}_*", "--reference=2026-03-0*"
        assert ": correct" in succeed(installed, "check", *days, "--model=model", "--report")
        assert "Use smooth" in succeed(installed, "compare", "ex/compare.toml", *flags)
        assert "R agrees" in succeed(installed, "crosscheck", "rqstats-results", "--quick")


# What a user would give, and none of it a default.
OPTIONS = {
    "infer": {"reference": "mae", "draws": 30, "flips": 500, "seed": 3, "exact_ties": True}
    | {"controls": True, "focus": "mse", "keep_incomplete": True},
    "run": {"reference": "mae", "draws": 30, "flips": 500, "seed": 3, "exact_ties": True}
    | {"controls": True, "focus": "mse", "tune": True, "tolerance": 0.2},
    "compare": {"reference": "mae", "draws": 30, "flips": 500, "seed": 3, "exact_ties": True},
    "fit": {"flips": 500, "seed": 3, "task": "a", "level": 0.8, "to": "new", "remedy": "offset"},
    "transfer": {"flips": 500, "seed": 3},
}
STUDY = f"""
alphas = [0.5]
measures = ["mse", "mae"]
protocols = "fixed"
method = [{{ name = "snv", steps = "snv" }}]
transfer = {{ remedies = "offset", standards = 5 }}
[[task]]
name = "a"
kind = "regression"
spectra = '{ROOT / "tests/fixtures/format-3/spectra.parquet"}'
target = "a"
cluster = "sample"
setup = "instrument"
home = "old"
model = "pls"
"""


@pytest.mark.parametrize(("key", "name"), [pair for pair in COMMANDS.items() if pair[1] in OPTIONS])
def test_a_keyword_a_flag_and_a_batch_key_give_the_same_results(key, name, command):
    options = OPTIONS[name]
    source = "harms.csv" if name == "infer" else "study.toml"
    harm_table().write_csv("harms.csv")
    Path("study.toml").write_text(STUDY)
    getattr(rqstats, name)(source, **options).write("python")
    flags = (
        f"--{option.replace('_', '-')}" + f"={value}" * (value is not True)
        for option, value in options.items()
    )
    command(name, source, *flags, "-o", "flags")
    lines = (
        f"{option} = {json.dumps(value)}" for option, value in ({key: source} | options).items()
    )
    Path("batch.toml").write_text("\n".join(["[[job]]", 'name = "job"', *lines]))
    command("batch", "batch.toml", "-o", ".")
    first, *others = (
        rqstats.read_results(folder).manifest for folder in ("python", "flags", "job")
    )
    assert {key: first["settings"][key] for key in options} == options
    assert [other["files"] for other in others] == [first["files"]] * 2
