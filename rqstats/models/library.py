"""Library search by cosine similarity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.stored import stored
from rqstats.models.estimators import Candidates, Decision, Setting, TrainingData, Unchanged, lead

_ROWS_A_BLOCK = 256
_ROUNDING = 1e-13  # BLAS can give two copies of one spectrum different last digits


def cosine(data: TrainingData, settings: Sequence[Setting]) -> Candidates:
    """The train spectra as a library."""
    return Candidates(Unchanged(), {"cosine": Library.of(data.x, data.y)})


@stored("library")
@dataclass(frozen=True)
class Library:
    """It is sorted by class, so a tie goes to the lower class."""

    spectra: Floats  # of length 1
    classes: Ints
    order: Ints  # the train row of each

    @classmethod
    def of(cls, spectra: Floats, classes: Ints) -> "Library":
        """From train inputs and their classes."""
        order = np.argsort(classes, kind="stable")
        return cls(unit(spectra[order]), classes[order], order)

    def similarities(self, x: Floats) -> Floats:
        """Of each row to each of the library's spectra."""
        return unit(x) @ self.spectra.T

    def predict(self, x: Floats, groups: tuple[Ints, Ints] | None = None) -> Ints:
        """The class of each row's best match."""
        # With the `groups` of these spectra and of the library's, none meets its own group.
        matches = []
        for start in range(0, len(x), _ROWS_A_BLOCK):
            block = slice(start, start + _ROWS_A_BLOCK)
            similarity = self.similarities(x[block])
            if groups:
                similarity[groups[0][block, None] == groups[1][self.order]] = -np.inf
            matches.append(_first_best(similarity))
        return np.asarray(self.classes[np.concatenate(matches)])

    def decide(self, x: Floats) -> Decision:
        return self.decision(self.similarities(x))

    def decision(self, similarities: Floats) -> Decision:
        """The best classes by these similarities, and how clearly each beats the next."""
        classes, starts = np.unique(self.classes, return_index=True)
        scores = np.maximum.reduceat(similarities, starts, axis=1)
        best = scores.max(axis=1)
        # A lead counts for more, the nearer the best match is to a perfect one.
        margin = lead(scores) / (1 - best + 1e-9)
        return Decision(classes[_first_best(scores)], margin, similarity=best, scores=scores)

    def hits(self, x: Floats, count: int) -> tuple[Ints, Floats]:
        """For each row's best classes in order: the place of the best spectrum, and how alike."""
        similarities = self.similarities(x)
        rest = similarities.copy()
        places = []
        for _ in range(min(count, len(np.unique(self.classes)))):
            places.append(_first_best(rest))
            rest[self.classes[places[-1], None] == self.classes] = -np.inf
        return np.transpose(places), np.take_along_axis(similarities, np.transpose(places), 1)


def _first_best(scores: Floats) -> Ints:
    """The place of each row's highest score. Rounding breaks no tie."""
    return np.asarray((scores >= scores.max(axis=1, keepdims=True) - _ROUNDING).argmax(axis=1))


def unit(spectra: Floats) -> Floats:
    """Each row over its length; a row of zeros stays."""
    wide = spectra.astype(np.float64)
    lengths = np.linalg.norm(wide, axis=1, keepdims=True)
    return np.asarray(wide / np.where(lengths > 0, lengths, 1))
