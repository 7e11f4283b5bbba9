"""Judge Raman spectra by their task, and keep models that say when to trust them.

The names in ``__all__`` are the public interface. Everything else is private.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from rqstats.core.errors import InputError, MissingDependencyError, RqstatsError, RqstatsWarning

if TYPE_CHECKING:
    from rqstats import plot as plot
    from rqstats import schemas as schemas
    from rqstats.commands.check import check as check
    from rqstats.commands.compare import compare as compare
    from rqstats.commands.fit import fit as fit
    from rqstats.commands.infer import infer as infer
    from rqstats.commands.model import load_model as load_model
    from rqstats.commands.perturb import perturb as perturb
    from rqstats.commands.results import Results as Results
    from rqstats.commands.results import read_results as read_results
    from rqstats.commands.run import run as run
    from rqstats.commands.transfer import transfer as transfer
    from rqstats.inference.harm_table.values import (
        observations_from_values as observations_from_values,
    )
    from rqstats.measures import register_measure as register_measure
    from rqstats.models.blend.for_sklearn import BlendClassifier as BlendClassifier
    from rqstats.models.blend.for_sklearn import BlendRegressor as BlendRegressor
    from rqstats.models.registry import register_model as register_model
    from rqstats.perturbations import register_perturbation as register_perturbation
    from rqstats.preprocessing import register_step as register_step
    from rqstats.preprocessing.pipeline import pipeline as pipeline
    from rqstats.r_bridge.crosscheck import crosscheck as crosscheck
    from rqstats.readers.importing import read_spectra as read_spectra
    from rqstats.results.tuned import tuned_measure as tuned_measure

__version__ = "0.3.0"

# In a clone, cli, schemas, r and data_example lie beside this folder; installed, they lie in it.
if not Path(__file__).with_name("schemas").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

# Loaded on first use, so that each command imports only what it needs.
_HOMES = {
    "BlendClassifier": "models.blend.for_sklearn",
    "BlendRegressor": "models.blend.for_sklearn",
    "Results": "commands.results",
    "check": "commands.check",
    "compare": "commands.compare",
    "crosscheck": "r_bridge.crosscheck",
    "fit": "commands.fit",
    "infer": "commands.infer",
    "load_model": "commands.model",
    "observations_from_values": "inference.harm_table.values",
    "perturb": "commands.perturb",
    "pipeline": "preprocessing.pipeline",
    "read_results": "commands.results",
    "read_spectra": "readers.importing",
    "register_measure": "measures",
    "register_model": "models.registry",
    "register_perturbation": "perturbations",
    "register_step": "preprocessing",
    "run": "commands.run",
    "transfer": "commands.transfer",
    "tuned_measure": "results.tuned",
}
__all__ = ["InputError", "MissingDependencyError", "RqstatsError", "RqstatsWarning"]
__all__ += ["plot", "schemas", *_HOMES]


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"rqstats.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"rqstats.{name}")
    raise AttributeError(f"module 'rqstats' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
