"""`rqstats.BlendRegressor` and `rqstats.BlendClassifier`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.core.spectrum import check_axis
from rqstats.models.blend.choosing import blend
from rqstats.models.estimators import TrainingData


class _Blend(BaseEstimator):  # type: ignore[misc]
    def __init__(self, wavenumber: ArrayLike | None = None) -> None:
        self.wavenumber = wavenumber

    def _fit(self, x: Floats, y: Any, groups: ArrayLike | None, kind: str) -> None:
        # Without an axis there is no fingerprint region, and no gap.
        grid = np.arange(-x.shape[1], 0.0)
        if self.wavenumber is not None:
            grid = np.array(self.wavenumber, np.float64)
            check_axis(grid)
            if len(grid) != x.shape[1]:
                raise InputError(f"wavenumber has {len(grid)} points, and X has {x.shape[1]}.")
        check_consistent_length(x, groups)
        rows = np.arange(len(x))
        numbers = rows if groups is None else np.unique(groups, return_inverse=True)[1]
        self._order = grid.argsort()
        data = TrainingData(x[:, self._order], y, kind, numbers, rows, grid[self._order], seed=0)
        [self.blend_] = blend(data, ()).heads.values()

    def _scores(self, x: ArrayLike) -> Floats:
        check_is_fitted(self)
        fitted: Any = self.blend_
        return np.asarray(fitted.scores(validate_data(self, x, reset=False)[:, self._order])[0])


class BlendRegressor(MultiOutputMixin, RegressorMixin, _Blend):  # type: ignore[misc]
    """The model `blend`, for one target or several.

    Parameters
    ----------
    wavenumber : the axis of the columns, in cm-1. It shows the fingerprint region and any gaps.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Give replicates of a sample the same `groups`, or the members that overfit will win."""
        x, values = validate_data(
            self, X, y, multi_output=True, y_numeric=True, ensure_min_samples=2
        )
        self._shape = values.shape[1:]
        self._fit(x, values, groups, "regression")
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._scores(X).reshape(-1, *self._shape)


class BlendClassifier(ClassifierMixin, _Blend):  # type: ignore[misc]
    """The model `blend`, for classes.

    Parameters
    ----------
    wavenumber : the axis of the columns, in cm-1. It shows the fingerprint region and any gaps.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Give replicates of a sample the same `groups`, or the members that overfit will win."""
        x, labels = validate_data(self, X, y, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self._fit(x, numbers, groups, "classification")
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each class's score; for two classes, the second's less the first's."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Any:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]
