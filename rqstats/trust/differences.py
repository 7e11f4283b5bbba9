"""What best explains how a model input differs from the familiar ones, in plain words.

Differences are first put in units of what clean spectra usually show, so that a large but common
baseline does not hide a small but unheard-of band. The causes then compete by least squares.
"""

from collections.abc import Iterator

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Bools, Floats
from rqstats.core.filters import gaussian_filtered
from rqstats.measures.tuned import band_starts
from rqstats.trust.signs import Components

_BASELINE_ORDER = 6
_LEAST_GAIN = 0.05
_SHARP = 0.75  # a second difference of this share of its height is no band's
_SPIKED_POINTS = 4
_BANDS_NAMED = 3
_BANDS_APART = 25  # cm-1


class Differences:
    """Explains inputs by the components and the usual energies of a model."""

    def __init__(self, familiar: Components, usual_energies: Floats, grid: Floats) -> None:
        self.familiar = familiar
        self.grid = grid
        self.stretches = gaps.stretches(grid)
        widths = np.diff([*band_starts(len(grid)), len(grid)])
        rounding = 1e-14 * (familiar.mean @ familiar.mean) / len(grid) + 1e-300
        self.units = np.sqrt(np.repeat(usual_energies / widths, widths) + rounding)
        order = min(_BASELINE_ORDER, len(grid) // 8)
        baselines = np.polynomial.legendre.legvander(
            np.interp(grid, grid[[0, -1]], [-1, 1]), order
        ).T
        smooth = gaussian_filtered(familiar.mean[None], self.stretches, 2, order=2)
        # A loss of laser power leaves the detector's dark level, which is the first baseline.
        self.shapes = np.vstack([familiar.mean, baselines, smooth])
        in_units = self._in_units(self.shapes)
        self.fitting = np.linalg.pinv(in_units)
        self.spans = {
            "gain": np.linalg.qr(in_units[:2].T)[0],
            "baseline": np.linalg.qr(in_units[1:-1].T)[0],
            "width": np.linalg.qr(in_units[-1:].T)[0],
        }

    def _in_units(self, differences: Floats) -> Floats:
        """The residual's DCT and then the scores, each over its usual size."""
        from scipy.fft import dct

        scores = differences @ self.familiar.components.T
        residuals = dct(differences - scores @ self.familiar.components, norm="ortho")
        return np.hstack([residuals / self.units, scores / self.familiar.spreads])

    def words(self, x: Floats, shift: Floats, by_slope: Bools) -> Iterator[str]:
        """For each input, what it has. A baseline is not blamed for what was found `by_slope`."""
        points = len(self.grid)
        differences = x - self.familiar.mean
        whole = self._in_units(differences)
        amounts = whole @ self.fitting
        gain = 1 + amounts[:, 0]
        left = differences - amounts @ self.shapes
        rest = self._in_units(left)
        noise = np.mean(rest[:, points * 3 // 4 : points] ** 2, axis=1)
        mix = np.column_stack([np.ones(len(x)), differences @ self.familiar.components.T])
        moved = self._in_units(mix @ self.familiar.derivatives)
        explained = {name: ((whole @ span) ** 2).sum(axis=1) for name, span in self.spans.items()}
        explained["gain"] *= 1.1 * (np.abs(gain - 1) > _LEAST_GAIN)  # the simpler cause wins a tie
        explained["baseline"] *= ~by_slope
        explained["shift"] = (whole * moved).sum(axis=1) ** 2 / ((moved**2).sum(axis=1) + 1e-300)
        explained["noise"] = (noise - 1) * points
        explained["composition"] = (rest[:, points:] ** 2).sum(axis=1)
        explained["bands"] = (
            (rest[:, :points] ** 2).sum(axis=1) - noise * points - explained["shift"]
        )
        causes = np.array(list(explained))[np.argmax(list(explained.values()), axis=0)]
        residuals = self.familiar.parts(x).residuals
        for row, cause in enumerate(causes):
            if spike := self._spike(differences[row], residuals[row]):
                yield spike
            elif cause == "bands":
                yield self._bands(left[row])
            else:
                yield {
                    "gain": _of_gain(gain[row]),
                    "baseline": "a baseline or background",
                    "width": f"{'broader' if amounts[row, -1] > 0 else 'narrower'} bands",
                    "shift": f"an apparent shift of {shift[row]:+.2g} cm-1",
                    "noise": "noise",
                    "composition": "an unusual intensity or composition",
                }[cause]

    def _spike(self, difference: Floats, residual: Floats) -> str | None:
        """A large spike raises every octave, so it is looked for first."""
        peak = np.abs(residual).argmax()
        bends = np.diff(difference[max(peak - 2, 0) : peak + 3], 2)
        is_sharp = np.abs(bends).max() > _SHARP * abs(residual[peak])
        if is_sharp and np.sort(residual**2)[-_SPIKED_POINTS:].sum() > residual @ residual / 2:
            return f"a spike at {self.grid[peak]:.0f} cm-1"
        return None

    def _bands(self, difference: Floats) -> str:
        """Where the strange bands lie."""
        residual = self.familiar.parts(self.familiar.mean + difference[None]).residuals
        [heights] = gaussian_filtered(residual, self.stretches, 1.5, order=0)
        is_added = heights.max() > -heights.min() / 2
        heights *= 1 if is_added else -1
        least = heights.max() / 2
        places: list[float] = []
        while len(places) < _BANDS_NAMED and (not places or heights.max() > least):
            places.append(self.grid[heights.argmax()])
            heights[np.abs(self.grid - places[-1]) < _BANDS_APART] = -np.inf
        near = f"near {', '.join(f'{place:.0f}' for place in sorted(places))} cm-1"
        return f"bands that the model never saw, {near}" if is_added else f"too little {near}"


def _of_gain(gain: float) -> str:
    if gain < 0.05:
        return "a weaker signal, with next to none of the usual bands"
    return f"a {'weaker' if gain < 1 else 'stronger'} signal, about {gain:.0%} of the usual"
