"""Library search by cosine similarity."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from rqstats.arrays import Floats, Ints

_ROUNDING = 1e-13  # BLAS can give two copies of one spectrum different last digits
_QUERIES = 512


class CosineLibrary(BaseEstimator):  # type: ignore[misc]
    def fit(self, spectra: Floats, classes: Ints) -> Self:
        order = np.argsort(classes, kind="stable")  # the first of equals is then the lower class
        self.library_, self.classes_ = _unit(spectra[order]), classes[order]
        return self

    def predict(self, spectra: Floats) -> Ints:
        best = []
        for at in range(0, len(spectra), _QUERIES):
            similarity = _unit(spectra[at : at + _QUERIES]) @ self.library_.T
            top = similarity.max(axis=1, keepdims=True)
            best.append((similarity >= top - _ROUNDING).argmax(axis=1))
        return np.asarray(self.classes_[np.concatenate(best)])


def _unit(spectra: Floats) -> Floats:
    norms = np.linalg.norm(spectra, axis=1, keepdims=True)
    return np.asarray(spectra / np.where(norms > 0, norms, 1))
