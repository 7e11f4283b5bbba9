"""What a remedy puts before an estimator, or after it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.stored import stored
from rqstats.models.estimators import Decision


def windows_about(points: int, size: int) -> Ints:
    """The places about each point, with the ends repeated."""
    return np.clip(np.arange(points)[:, None] + np.arange(size) - size // 2, 0, points - 1)


@stored("to_home")
@dataclass(frozen=True)
class ToHome:
    """Makes a new setup's inputs look like those at home, by a short filter for each point."""

    new_mean: Floats
    home_mean: Floats
    filters: Floats  # (points, window)

    def transform(self, x: Floats) -> Floats:
        """The inputs as they would look at home."""
        size = self.filters.shape[1]
        padded = np.pad(x - self.new_mean, ((0, 0), (size // 2, size // 2)), mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)
        return np.asarray(self.home_mean + np.einsum("npw,pw->np", windows, self.filters))

    def pulled_back(self, coefficients: Floats) -> Floats:
        """What coefficients on the mapped inputs come to, with a row for each point."""
        on_new = np.zeros_like(coefficients)
        shares = self.filters[:, :, None] * coefficients[:, None]
        np.add.at(on_new, windows_about(*self.filters.shape), shares)
        return on_new


@stored("mapped")
@dataclass(frozen=True)
class Mapped:
    """An estimator's front, behind a mapping."""

    to_home: ToHome
    front: Any

    def transform(self, x: Floats) -> Any:
        return self.front.transform(self.to_home.transform(x))

    def pulled_back(self, gradient: Floats) -> Floats:
        return self.to_home.pulled_back(self.front.pulled_back(gradient))


@stored("corrected")
@dataclass(frozen=True)
class Corrected:
    """A regression's head, followed by a line for each target."""

    head: Any
    slope: Floats
    intercept: Floats

    def predict(self, x: Any) -> Floats:
        return np.asarray(self.decide(x).predicted)

    def decide(self, x: Any) -> Decision:
        decision = self.head.decide(x)
        predicted = np.reshape(decision.predicted, (-1, len(self.slope)))
        return Decision(
            predicted * self.slope + self.intercept, spread=decision.spread * self.slope**2
        )

    def gradient(self, x: Any) -> Floats | None:
        return self.head.gradient(x) * self.slope if hasattr(self.head, "gradient") else None
