"""Test which quality measure of Raman spectra tracks your real task.

The names in ``__all__`` are the public interface. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rqstats.errors import InputError, MissingDependencyError, RqstatsError, RqstatsWarning

if TYPE_CHECKING:
    from rqstats import plot, schemas
    from rqstats.bridge.crosscheck import crosscheck
    from rqstats.inference.infer import infer
    from rqstats.io.spectra import read_spectra
    from rqstats.measures import register_measure
    from rqstats.perturbations import register_perturbation
    from rqstats.results import Results, read_results
    from rqstats.study.export import perturb
    from rqstats.study.run import run
    from rqstats.study.values import observations_from_values
    from rqstats.tasks.models import register_model

__version__ = "0.1.0"

__all__ = [
    "InputError",
    "MissingDependencyError",
    "Results",
    "RqstatsError",
    "RqstatsWarning",
    "crosscheck",
    "infer",
    "observations_from_values",
    "perturb",
    "plot",
    "read_results",
    "read_spectra",
    "register_measure",
    "register_model",
    "register_perturbation",
    "run",
    "schemas",
]

# Loaded on first use, so that each command imports only what it needs.
_HOMES = {
    "Results": "results",
    "crosscheck": "bridge.crosscheck",
    "infer": "inference.infer",
    "observations_from_values": "study.values",
    "perturb": "study.export",
    "read_results": "results",
    "read_spectra": "io.spectra",
    "register_measure": "measures",
    "register_model": "tasks.models",
    "register_perturbation": "perturbations",
    "run": "study.run",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"rqstats.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"rqstats.{name}")
    raise AttributeError(f"module 'rqstats' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
