"""The layers, the public names, and installing."""

import json
import os
import re
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import rqstats
from rqstats.commands.record import COMMANDS

from builders import ROOT, harm_table, run_page, succeed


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


def installed(target, place):
    """A new environment's folders of scripts and of packages, after pip has put rqstats there."""
    venv.create(place)
    scripts, packages = (
        Path(sysconfig.get_path(one, "venv", {"base": place})) for one in ("scripts", "purelib")
    )
    python = shutil.which("python", path=scripts)
    flags = "--no-deps", "--no-compile"
    succeed(sys.executable, "-m", "pip", "--python", python, "install", *flags, target)
    return scripts, packages


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.usefixtures("rscript")
def test_an_installed_copy_runs_the_readme_from_an_empty_folder(monkeypatch, tmp_path):
    kept = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "rqstats-results")
    shutil.copytree(ROOT, "clone", ignore=kept)
    author = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for git in (["init"], ["add", "."], ["commit", "-m", "All"]):
        succeed("git", "-C", "clone", *author, *git)
    _, from_git = installed(f"git+{(tmp_path / 'clone').as_uri()}", tmp_path / "from_git")
    succeed(sys.executable, "-m", "build", "clone", "--outdir", "dist")
    scripts, packages = installed(*Path("dist").glob("*.whl"), tmp_path / "from_wheel")
    assert contents(from_git / "rqstats") == contents(packages / "rqstats")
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
    assert succeed(shutil.which("python", path=scripts), "-c", script).split() == [
        str(packages / "rqstats/__init__.py"),
        "None",
        "None",
    ]
    path = f"{scripts}{os.pathsep}{os.environ['PATH']}"
    printed = run_page(ROOT / "README.md", {"PATH": path})
    said = "a spike at 863", ": correct", "was undone in 3 spectra", "Use w1"
    assert [words for words in said if words not in printed] == []
    assert_quotes_are_real(printed)
    # These need the templates and the R sources that are installed beside the code.
    succeed(scripts / "rqstats", "report", "checked")
    assert "R agrees" in succeed(scripts / "rqstats", "crosscheck", "model", "--quick")


def assert_quotes_are_real(printed):
    """Line ends may differ, and three dots stand for what is left out."""
    readme = (ROOT / "README.md").read_text()
    quotes = re.findall(r"^```text\n(.*?)^```$", readme, re.MULTILINE | re.DOTALL)
    pieces = [" ".join(piece.split()) for quote in quotes for piece in quote.split("...")]
    assert len(pieces) > 5
    assert [piece for piece in pieces if piece not in " ".join(printed.split())] == []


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
