"""Imports point down the layers of docs/architecture.md, with no cycle."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter

from builders import ROOT

LAYERS = [
    {"cli", "__main__"},
    {"ci", "r_bridge", "report", "datasets"},
    {"commands", "plot", "words"},
    {"instrument"},  # which asks a kept model
    {"inference", "trust", "setups"},
    {"study", "engine", "tables", "models", "results"},
    {"perturbations", "preprocessing", "measures", "tasks", "readers"},
    {"stats", "io"},
    {"schemas"},
    {"core"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
APART = LAYERS[4] | LAYERS[6] | LAYERS[7]
MODULES = {
    ".".join(path.relative_to(base).with_suffix("").parts).removesuffix(".__init__"): path
    for folder, base in (("rqstats", ROOT / "rqstats"), ("cli", ROOT), ("schemas", ROOT))
    for path in (ROOT / folder).rglob("*.py")
    if path != ROOT / "rqstats/__init__.py"
}


def imports_of(path):
    """Also those inside functions, and those for type checkers."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                full = f"{getattr(node, 'module', '')}.{alias.name}".strip(".")
                if full.startswith("rqstats."):
                    name = full.removeprefix("rqstats.")
                    yield from [one for one in (name, name.rpartition(".")[0]) if one in MODULES][
                        :1
                    ]


IMPORTS = {name: set(imports_of(path)) for name, path in MODULES.items()}


def test_imports_point_down():
    edges = {(a.split(".")[0], b.split(".")[0]) for a, own in IMPORTS.items() for b in own}
    assert ("study", "engine") in edges
    assert [(a, b) for a, b in edges if DEPTH[b] < DEPTH[a] + (a != b and a in APART)] == []


def test_there_is_no_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(MODULES)
    packages = defaultdict(set)
    for name, imported in IMPORTS.items():
        package = name.split(".")[0]
        packages[package] |= {other.split(".")[0] for other in imported} - {package}
    assert set(TopologicalSorter(packages).static_order()) == set(DEPTH)


def test_nothing_below_the_commands_asks_which_command_it_serves():
    below = [
        path for name, path in MODULES.items() if DEPTH[name.split(".")[0]] >= DEPTH["commands"]
    ]
    asking = [
        path
        for path in below
        if re.search(r"""\.command\b|\[["']command["']\]""", path.read_text(encoding="utf-8"))
    ]
    assert {path.parent.name for path in asking} == {"commands"}
