"""The models by name, and the one that a task uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.core.registry import Named, Registry
from rqstats.models import classifiers, pls
from rqstats.models.estimators import Candidates
from rqstats.models.user_models import fit_unfitted


@dataclass(frozen=True, eq=False)
class Model(Named):
    """A built-in model with its settings, or a user's function that gives candidates."""

    kind: str | None = None  # of task, for a built-in model
    settings: tuple[float, ...] = ()  # of a built-in model's candidates
    counts_components: bool = False  # or else its settings are values of C
    seeded: bool = True  # if not, splits with the same spectra share one fit
    only: str | None = None  # the one candidate to fit, of a user's model

    @property
    def is_library(self) -> bool:
        """Whether it searches its train spectra for a match."""
        return self.kind == "retrieval"

    @property
    def fits_together(self) -> bool:
        """Whether several fits on rows of one matrix can share their work."""
        return self.kind == "regression"

    def fit(self, x: Floats, y: Any, grid: Floats, seed: int) -> Candidates:
        """Fit every candidate."""
        if self.kind is None:
            return fit_unfitted(self.function(grid.copy(), seed), x, y, self.only)
        if self.fits_together:
            return self.fit_together(x, [np.arange(len(x))], [y])[0]
        candidates: Candidates = self.function(x, y, self.settings, seed)
        return candidates

    def settled(self, chosen: Sequence[str], grid: Floats) -> tuple[str, "Model"]:
        """The setting that was chosen most often, and the model with no other.

        Of equals it is the first listed.
        """
        if self.kind is None:
            listed = [str(name) for name in self.function(grid.copy(), 0) if str(name) in chosen]
            setting = max(listed or chosen, key=chosen.count)
            return setting, replace(self, only=setting)
        if not self.settings:
            return chosen[0], self
        values = {name: float(name.partition("=")[2]) for name in chosen}
        # PLS cuts its components to what the spectra hold, so a value may not be listed.
        places = {
            name: np.abs(np.subtract(self.settings, values[name])).argmin() for name in values
        }
        setting = max(sorted(values, key=places.__getitem__), key=chosen.count)
        return setting, replace(self, settings=(values[setting],))

    def fit_together(self, x: Floats, rows: Sequence[Ints], ys: Sequence[Any]) -> list[Candidates]:
        """`fit` on each set of rows."""
        return list(self.function(x, rows, ys, self.settings))


MODELS = Registry("model", Model)


def register_model(
    name: str, *, version: str | None = None
) -> Callable[[Callable[..., Any]], Model]:
    """Decorate a function `(grid, seed)` that returns a dict of unfitted scikit-learn candidates.

    Classifiers are fitted on class numbers. Where all candidates are pipelines that begin with
    the very same step objects, those steps are fitted once. With a `version`, the cache may reuse
    its predictions.
    """
    return MODELS.adder(name, version=version)


def _built_in(function: Callable[..., Any], kind: str, *settings: float, **traits: bool) -> Model:
    """Register one of our models, under its function's name."""
    traits.setdefault("seeded", False)
    model = Model(function.__name__, function, kind, settings, **traits)  # type: ignore[arg-type]
    MODELS.optional[model.name] = model
    return model


_built_in(pls.pls_scaled, "regression", 2, 4, 8, 16, 32, counts_components=True)
_built_in(classifiers.logistic, "classification", 0.01, 0.1, 1, 10, seeded=True)
_built_in(classifiers.lda, "classification", 5, 10, 20, 40, counts_components=True)
_built_in(classifiers.plsda, "classification", 2, 4, 8, 16, 32, counts_components=True)
_built_in(classifiers.svm, "classification", 1, 10, 100, 1000)
_DEFAULTS = {
    "regression": _built_in(pls.pls, "regression", 2, 4, 8, 16, 32, counts_components=True),
    "classification": _built_in(
        classifiers.whitened_logistic, "classification", 0.1, 1, 10, 100, 1000
    ),
    "retrieval": _built_in(classifiers.cosine, "retrieval"),
}


def task_model(kind: str, wanted: object, settings: Sequence[float] | None) -> Model:
    """The named model, or else the kind's default, with the task's settings."""
    model = _DEFAULTS[kind] if wanted is None else MODELS.get(wanted)
    if model.kind not in (kind, None):
        raise InputError(f"the model {model.name!r} is for {model.kind}. Remove `model`.")
    if not settings:
        return model
    if not model.settings:
        raise InputError(f"the model {model.name!r} takes no `settings`. Remove them.")
    if model.counts_components and any(count % 1 or count > 1000 for count in settings):
        raise InputError(
            f"the `settings` of {model.name!r} are numbers of components, so they must be whole, "
            "and at most 1,000."
        )
    return replace(model, settings=tuple(settings))
