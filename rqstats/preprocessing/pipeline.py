"""`rqstats.pipeline`."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, blame
from rqstats.core.spectrum import check_axis
from rqstats.preprocessing.settings import check_on, one_combination
from rqstats.preprocessing.step import FittedStep


def pipeline(steps: Sequence[object] | str, wavenumber: ArrayLike) -> Any:
    """A scikit-learn Pipeline of preprocessing steps, for a matrix with a spectrum in each row.

    Parameters
    ----------
    steps : a list, as a task's `preprocess`; or the text in the column `steps` of `rankings`.
    wavenumber : the axis of the matrix's columns, in cm-1. Windows count its points.
    """
    if isinstance(steps, str):
        with blame("steps is no list in TOML"):
            steps = tomllib.loads(f"steps = {steps}")["steps"] if "[" in steps else [steps]
    axis = np.array(wavenumber, np.float64)
    check_axis(axis)
    configured = one_combination(steps)
    check_on(configured, np.sort(axis))
    parts: list[tuple[str, Any]] = [
        (f"{number}_{step.name.replace('_', '')}", SpectrumStep(entry, axis))
        for number, (step, entry) in enumerate(zip(configured, steps, strict=True), 1)
    ]
    return Pipeline(parts or [("none", "passthrough")])


class SpectrumStep(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """One step as a scikit-learn transformer."""

    # It holds the step as the user wrote it, so that it can be cloned and pickled.

    def __init__(self, step: object, wavenumber: Floats) -> None:
        self.step = step
        self.wavenumber = wavenumber

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "state_") or not one_combination([self.step])[0].learns

    def fit(self, x: ArrayLike, y: Any = None) -> Self:
        """Learn from these spectra, if the step learns."""
        [step] = one_combination([self.step])
        if step.learns:
            self.state_ = step.fit(self._ascending(x), y, np.sort(self.wavenumber))
        return self

    def transform(self, x: ArrayLike) -> Floats:
        """The spectra after the step, with their columns in the given order."""
        check_is_fitted(self)
        [step] = one_combination([self.step])
        fitted = FittedStep(step, self.state_ if step.learns else {})
        rows = self._ascending(x)
        return self._ascending(fitted(rows, np.sort(self.wavenumber), range(len(rows))))

    def _ascending(self, x: ArrayLike) -> Floats:
        """The checked rows, reversed if the axis descends. Doing so twice restores them."""
        self._check_names(getattr(x, "columns", ()))
        rows = np.asarray(x, np.float64)
        points = len(self.wavenumber)
        if rows.shape[1:] != (points,) or not np.isfinite(rows).all():
            raise InputError(
                f"Give finite numbers, with a row of {points} for each spectrum; the shape is "
                f"{rows.shape}."
            )
        return rows if self.wavenumber[0] < self.wavenumber[1] else rows[:, ::-1]

    def _check_names(self, columns: Iterable[object]) -> None:
        """Refuse a data frame whose column names are another axis."""
        # R puts an X before a number, and people a unit behind it.
        matches = [re.fullmatch(r"\s*X?(-?\d+\.?\d*)\s*(cm.*)?", str(name)) for name in columns]
        named = np.array([float(match[1]) for match in matches if match])
        if len(named) != len(self.wavenumber):
            return
        if named[0] in (0, 1) and (np.diff(named) == 1).all():  # they only count the columns
            return
        digits = max(len(match[1].partition(".")[2]) for match in matches if match)
        rounding = max(0.501 * 10.0**-digits, np.abs(np.diff(self.wavenumber)).min() / 100)
        is_off = np.abs(named - self.wavenumber) > rounding
        if is_off.any():
            column = is_off.argmax()
            raise InputError(
                f"Column {column + 1} is named {named[column]:g}, where the pipeline's axis has "
                f"{self.wavenumber[column]:g} cm-1. Put the columns on that axis, in its order."
            )
