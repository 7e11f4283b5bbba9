"""The layers, the public names, and installing."""

import ast
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import rqstats

from builders import FLAGS, ROOT, harm_table, succeed

LAYERS = [
    {"cli", "__main__"},
    {"report", "bridge", "datasets", "study"},
    {"plot", "inference", "perturbations", "measures", "tasks"},
    {"results", "summary", "stats"},
    {"io"},
    {
        "schemas",
        "errors",
        "arrays",
        "cluster",
        "console",
        "interpolation",
        "limits",
        "names",
        "options",
        "parallel",
        "registry",
        "spectrum",
    },
]
LAYER = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if parts[0] == "rqstats" and parts[1:] and parts[1] in LAYER:
                    yield parts[1]


def test_imports_point_down():
    owners = set()
    for top in (ROOT / "rqstats").iterdir():
        if top.stem not in ("__init__", "data_example"):
            for path in [top] if top.suffix == ".py" else top.rglob("*.py"):
                owners.add(top.stem)
                for name in imports_of(path):
                    assert LAYER[name] >= LAYER[top.stem], f"{path} imports {name}"
                    if name == "stats":
                        assert top.stem in ("stats", "inference"), f"{path} imports stats"
    assert owners == set(LAYER)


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
            if not (getattr(module, name).__doc__ and name in manual)
        ] == []


def test_it_works_where_compiled_code_cannot_be_cached():
    script = """
import numpy
from rqstats.measures.peaks import count_matches
print(count_matches(*numpy.ones((2, 1))), count_matches.stats.cache_path)"""
    assert (
        succeed(sys.executable, "-c", script, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator")
        == "1 None\n"
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.usefixtures("rscript")
def test_an_installed_copy_works_from_an_empty_folder(source, monkeypatch, tmp_path):
    kept = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "rqstats-results")
    shutil.copytree(ROOT, "clone", symlinks=True, ignore=kept)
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
    python, installed = tmp_path / "env/bin/python", tmp_path / "env/bin/rqstats"
    succeed(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", target)
    # The dependencies are borrowed; the editable rqstats is not, since .pth files are not chained.
    [packages] = Path("env/lib").glob("*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree("clone")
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
    assert "better on" in succeed(
        installed, "run", "ex/study.toml", "-o", "out", "--draws=40", "--jobs=1"
    )
    if source == "wheel":
        harm_table().write_csv("harms.csv")
        succeed(installed, "infer", "harms.csv", "--report", *map(str, FLAGS))
        assert "R agrees" in succeed(installed, "crosscheck", "rqstats-results")
