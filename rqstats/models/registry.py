"""The models by name, and the one that a task uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.core.registry import Named, Registry
from rqstats.models import classifiers, library, pls
from rqstats.models.blend.choosing import blend
from rqstats.models.estimators import Candidates, Setting, TrainingData
from rqstats.models.user_models import fit_unfitted


@dataclass(frozen=True, eq=False)
class ModelKind(Named):
    """A built-in function `(data, settings)`, or a user's `(grid, seed)`, that gives candidates."""

    kinds: tuple[str, ...] = ()  # of task that a built-in model serves
    setting_name: str = ""  # of a built-in model whose settings are numbers
    settings: tuple[Any, ...] = ()  # of the candidates; none stands for all of a user's
    seeded: bool = False  # if not, splits with the same spectra share one fit
    fit_together: Callable[..., list[Candidates]] | None = None  # on sets of rows of one matrix

    @property
    def built_in(self) -> bool:
        return bool(self.kinds)

    @property
    def may_choose(self) -> bool:
        """Whether it may have several candidates."""
        return len(self.settings) > 1 or not (self.built_in or self.settings)

    def fit(self, data: TrainingData) -> Candidates:
        """Fit every candidate."""
        if not self.built_in:
            unfitted = self.function(data.grid.copy(), data.seed)
            return fit_unfitted(unfitted, data.x, data.y, self.settings)
        candidates: Candidates = self.function(data, self.settings)
        return candidates

    def label(self, setting: Any) -> str:
        """A setting as the tables name it."""
        return f"{self.setting_name}={setting:.12g}" if self.setting_name else str(setting)

    def with_setting(self, setting: Setting) -> "ModelKind":
        """The model with no other candidate."""
        return replace(self, settings=(setting,))

    def settled(self, chosen: Sequence[Any], grid: Floats) -> "ModelKind":
        """The model with the setting that was chosen most often; of equals, the first listed."""
        if self.built_in and not self.settings:
            return self
        if self.built_in:  # PLS cuts its components to what the spectra hold, so take the nearest
            listed = sorted(
                chosen, key=lambda value: np.abs(np.subtract(self.settings, value)).argmin()
            )
        else:
            listed = [str(name) for name in self.function(grid.copy(), 0) if str(name) in chosen]
        return self.with_setting(max(listed or chosen, key=chosen.count))


MODELS = Registry("model", ModelKind)


def register_model(
    name: str, *, version: str | None = None
) -> Callable[[Callable[..., Any]], ModelKind]:
    """Decorate a function `(grid, seed)` that returns a dict of unfitted scikit-learn candidates.

    Classifiers are fitted on class numbers. Where all candidates are pipelines that begin with
    the very same step objects, those steps are fitted once. With a `version`, the cache may reuse
    its predictions.
    """
    return MODELS.adder(name, (), "", (), True, version=version)


_VALUES = ("regression",)
_CLASSES = ("classification",)
_COMPONENTS = "components", (2, 4, 8, 16, 32)
MODELS.optional = {
    model.name: model
    for model in (
        ModelKind("pls", pls.pls, _VALUES, *_COMPONENTS, fit_together=pls.pls_together),
        ModelKind(
            "pls_scaled",
            partial(pls.pls, scaled=True),
            _VALUES,
            *_COMPONENTS,
            fit_together=partial(pls.pls_together, scaled=True),
        ),
        ModelKind(
            "whitened_logistic",
            classifiers.whitened_logistic,
            _CLASSES,
            "C",
            (0.1, 1, 10, 100, 1000),
        ),
        ModelKind("logistic", classifiers.logistic, _CLASSES, "C", (0.01, 0.1, 1, 10), seeded=True),
        ModelKind("lda", classifiers.lda, _CLASSES, "components", (5, 10, 20, 40)),
        ModelKind("plsda", classifiers.plsda, _CLASSES, *_COMPONENTS),
        ModelKind("svm", classifiers.svm, _CLASSES, "C", (1, 10, 100, 1000)),
        ModelKind("cosine", library.cosine, ("retrieval",)),
        ModelKind("blend", blend, (*_VALUES, *_CLASSES, "retrieval")),
    )
}
_SIMPLE = {"regression": "pls", "classification": "whitened_logistic", "retrieval": "cosine"}


def simple_model(kind: str) -> ModelKind:
    """The default of `run` and `compare`, and the yardstick of a blend."""
    return MODELS.optional[_SIMPLE[kind]]


def task_model(
    kind: str, wanted: object, settings: Sequence[float] | None, blends: bool
) -> ModelKind:
    """The named model with the task's settings; by default the simple one, unless it `blends`."""
    model = simple_model(kind) if wanted is None else MODELS.get(wanted)
    if wanted is None and blends:
        if settings and model.settings:
            raise InputError(
                f'the default model, the blend, has no `settings`. Add model = "{model.name}" to '
                "use them, or remove them."
            )
        model = MODELS.optional["blend"]
    if model.built_in and kind not in model.kinds:
        raise InputError(f"the model {model.name!r} is for {model.kinds[0]}. Remove `model`.")
    if not settings:
        return model
    if not model.settings:
        raise InputError(f"the model {model.name!r} takes no `settings`. Remove them.")
    if model.setting_name == "components" and any(size % 1 or size > 1000 for size in settings):
        raise InputError(
            f"the `settings` of {model.name!r} are numbers of components, so they must be whole, "
            "and at most 1,000."
        )
    return replace(model, settings=tuple(settings))
