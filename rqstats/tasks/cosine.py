"""Library search by cosine similarity."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from rqstats.core.arrays import Floats, Ints

_ROUNDING = 1e-13  # BLAS can give two copies of one spectrum different last digits
_QUERIES = 512


class CosineLibrary(BaseEstimator):  # type: ignore[misc]
    def fit(self, spectra: Floats, classes: Ints) -> Self:
        order = np.argsort(classes, kind="stable")  # the first of equals is then the lower class
        self.library_, self.classes_, self.order_ = _unit(spectra[order]), classes[order], order
        return self

    def predict(self, spectra: Floats, groups: tuple[Ints, Ints] | None = None) -> Ints:
        """With the `groups` of these spectra and of the library's, none meets its own group."""
        best = []
        for at in range(0, len(spectra), _QUERIES):
            similarity = _unit(spectra[at : at + _QUERIES]) @ self.library_.T
            if groups:
                similarity[groups[0][at : at + _QUERIES, None] == groups[1][self.order_]] = -np.inf
            top = similarity.max(axis=1, keepdims=True)
            best.append((similarity >= top - _ROUNDING).argmax(axis=1))
        return np.asarray(self.classes_[np.concatenate(best)])


def _unit(spectra: Floats) -> Floats:
    norms = np.linalg.norm(spectra, axis=1, keepdims=True)
    return np.asarray(spectra / np.where(norms > 0, norms, 1))
