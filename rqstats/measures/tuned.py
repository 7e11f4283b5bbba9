"""An NMSE that weights each scale of the difference by the harm that it does to a task."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.core.interpolation import interpolated
from rqstats.core.spectrum import Spectrum


def band_starts(points: int) -> Ints:
    """The first coefficient of each octave: 0, 2, 4, 8 and so on."""
    return np.append(0, 2 ** np.arange(1, (points - 1).bit_length()))


def band_energies(clean: Floats, others: Floats) -> Floats:
    """The squares of the orthonormal DCT-II of each difference, summed by octave, over sum clean^2.

    >>> band_energies(np.full(4, 2.0), np.array([[3.0, 3, 3, 3], [3, 1, 1, 3]])).round(9)
    array([[0.25, 0.  ],
           [0.  , 0.25]])
    """
    from scipy.fft import dct

    size = float(np.linalg.norm(clean.astype(np.float64))) or np.nan
    squares = np.square(dct((others - clean) / size, norm="ortho", overwrite_x=True))
    return np.asarray(np.add.reduceat(squares, band_starts(len(clean)), axis=-1), np.float64)


@dataclass(frozen=True, eq=False)
class Tuned:
    """The weighted sum of the band energies on a grid. It reads as predicted task harm."""

    grid: Floats
    weights: Floats

    def __call__(self, clean: Any, other: Any) -> float:
        return float(band_energies(self._on_grid(clean), self._on_grid(other)) @ self.weights)

    def check_covered(self, coverage: Floats, by: str) -> None:
        """Refuse stretches that leave out some of the grid."""
        if not gaps.nearly_covers(coverage, self.grid):
            raise InputError(
                f"the measure was tuned on {gaps.in_words(gaps.stretch_ends(self.grid))} cm-1, "
                f"but {by} covers only {gaps.in_words(coverage)}. Nothing is extrapolated: tune it "
                "again, with a `crop` that these spectra cover."
            )

    def _on_grid(self, given: Any) -> Floats:
        """A spectrum, in any form that a user may give, as intensities on the tuned grid."""
        if hasattr(given, "intensity"):
            given = given.wavenumber, given.intensity
        axis, s = (
            np.array(array, np.float64)
            for array in (given if len(given) == 2 else (self.grid, given))
        )
        if axis.ndim != 1 or axis.shape != s.shape or not np.isfinite([axis, s]).all():
            raise InputError(
                "Give each spectrum as (wavenumber, intensity), finite and of one length, or as "
                f"its {len(self.grid):,} intensities on the tuned grid."
            )
        order = np.argsort(axis, kind="stable")
        self.check_covered(gaps.stretch_ends(axis[order]), "the spectrum")
        return interpolated(Spectrum("", axis[order], s[order]), self.grid).astype(np.float64)
