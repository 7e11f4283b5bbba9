"""Fit a user's scikit-learn candidates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.models.estimators import Candidates, Head, lead


@dataclass(frozen=True)
class UserFront:
    """The fitted pipeline steps that begin every candidate."""

    steps: list[Any]

    def transform(self, x: Floats) -> Any:
        for step in self.steps:
            x = step.transform(_copy(x))
        return x


@dataclass(frozen=True)
class UserHead:
    """The rest of one candidate, fitted."""

    estimator: Any

    def predict(self, x: Any) -> Any:
        return self.estimator.predict(_copy(x))

    def decide(self, x: Any) -> tuple[Any, Floats]:
        """The predictions, and their lead if the estimator has scores or probabilities."""
        predicted = self.predict(x)
        for name in ("decision_function", "predict_proba"):
            if hasattr(self.estimator, name):
                return predicted, lead(np.asarray(getattr(self.estimator, name)(_copy(x)), "f8"))
        return predicted, np.zeros(len(predicted))


def fit_unfitted(unfitted: Any, x: Any, y: Any, only: str | None) -> Candidates:
    """Fit copies of what a model's function returned. Steps that all share are fitted once."""
    from sklearn.base import clone
    from sklearn.pipeline import Pipeline

    if not isinstance(unfitted, Mapping) or not unfitted:
        raise InputError("it must return a dict of named scikit-learn estimators.")
    unfitted = {
        name: estimator for name, estimator in unfitted.items() if only in (None, str(name))
    }
    chains = [
        [step for _, step in candidate.steps] if type(candidate) is Pipeline else [candidate]
        for candidate in unfitted.values()
    ]
    shared = _shared_steps(chains)
    steps = [clone(step) for step in chains[0][:shared]]
    for step in steps:
        x = Pipeline([("step", step)]).fit_transform(_copy(x), y)
    heads: dict[str, Head] = {}
    for setting, candidate in unfitted.items():
        rest = clone(candidate[shared:] if shared else candidate)
        rest.fit(_copy(x), y)
        heads[str(setting)] = UserHead(rest)
    return Candidates(UserFront(steps), heads)


def _shared_steps(chains: list[list[Any]]) -> int:
    """How many leading steps are the very same objects in every chain."""
    shared = 0
    while all(
        shared < len(chain) - 1
        and chain[shared] is chains[0][shared]
        and hasattr(chain[shared], "fit")
        for chain in chains
    ):
        shared += 1
    return shared


def _copy(x: Any) -> Any:
    """A copy in float64, so that arithmetic is float64 and no step changes another's input."""
    if not isinstance(x, np.ndarray):
        return x
    return x.astype(np.float64 if x.dtype == np.float32 else x.dtype)
