"""Fit a user's scikit-learn candidates."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.core.stored import stored
from rqstats.models.estimators import Candidates, Decision, Head, Setting, by_scores


@stored("user_front")
@dataclass(frozen=True)
class UserFront:
    """The fitted pipeline steps that begin every candidate."""

    steps: list[Any]

    def transform(self, x: Floats) -> Any:
        for step in self.steps:
            x = step.transform(_copy(x))
        return x


@stored("user_head")
@dataclass(frozen=True)
class UserHead:
    """The rest of one candidate, fitted."""

    estimator: Any

    def predict(self, x: Any) -> Any:
        return self.estimator.predict(_copy(x))

    def decide(self, x: Any) -> Decision:
        """The predictions, and their lead if the estimator has scores or probabilities."""
        predicted = self.predict(x)
        for name in ("decision_function", "predict_proba"):
            if hasattr(self.estimator, name):
                scores = getattr(self.estimator, name)(_copy(x))
                return by_scores(predicted, np.asarray(scores, np.float64))
        return Decision(predicted)


def fit_unfitted(unfitted: Any, x: Any, y: Any, only: Sequence[Setting]) -> Candidates:
    """Fit copies of what a model's function returned; all of them, unless `only` names some."""
    from sklearn.exceptions import ConvergenceWarning

    if not isinstance(unfitted, Mapping) or not unfitted:
        raise InputError("it must return a dict of named scikit-learn estimators.")
    wanted = {str(name): each for name, each in unfitted.items() if not only or str(name) in only}
    with warnings.catch_warnings(record=True, action="always", category=ConvergenceWarning) as said:
        front, heads = _fitted(wanted, x, y)
    others = [warning for warning in said if not issubclass(warning.category, ConvergenceWarning)]
    for warning in others:
        warnings.warn(warning.message, stacklevel=2)
    return Candidates(front, heads, stopped_short=len(others) < len(said))


def _fitted(unfitted: Mapping[str, Any], x: Any, y: Any) -> tuple[UserFront, dict[Setting, Head]]:
    """Fitted copies of the candidates. Steps that all share are fitted once."""
    from sklearn.base import clone
    from sklearn.pipeline import Pipeline

    chains = [
        [step for _, step in candidate.steps] if type(candidate) is Pipeline else [candidate]
        for candidate in unfitted.values()
    ]
    shared = _shared_steps(chains)
    steps = [clone(step) for step in chains[0][:shared]]
    for step in steps:
        x = Pipeline([("step", step)]).fit_transform(_copy(x), y)
    heads: dict[Setting, Head] = {}
    for setting, candidate in unfitted.items():
        rest = clone(candidate[shared:] if shared else candidate)
        rest.fit(_copy(x), y)
        heads[setting] = UserHead(rest)
    return UserFront(steps), heads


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
