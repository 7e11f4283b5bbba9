"""A step with its settings: fitting it, and applying it with the spectrum at fault named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, explain
from rqstats.core.spectrum import LARGEST_INTENSITY
from rqstats.preprocessing.registry import Step

Transform = Callable[[Floats], Any]


@dataclass(frozen=True)
class Use:
    step: Step
    settings: tuple[tuple[str, Any], ...] = ()
    built_in: bool = True

    @property
    def learns(self) -> bool:
        return self.step.learns or self.step.is_transformer

    @property
    def restores(self) -> bool:
        return self.step.restores and not (self.built_in and dict(self.settings).get("derivative"))

    @property
    def needs_measured_points(self) -> bool:
        """Interpolation smears a spike and sharpens a band, so a first `despike` comes before."""
        return self.built_in and self.step.name == "despike"

    def estimator(self) -> Any:
        """An unfitted copy of a user's transformer, seeded so that results repeat."""
        from sklearn.base import clone

        own = clone(self.step.function).set_params(**dict(self.settings))
        unseeded = (
            k for k, v in own.get_params().items() if k.endswith("random_state") and v is None
        )
        return own.set_params(**dict.fromkeys(unseeded, 0))

    def plain(self, wavenumber: Floats) -> Transform:
        """The transform of a step that does not learn."""
        if self.step.by_stretch and len(parts := gaps.stretches(wavenumber)) > 1:
            return lambda x: np.hstack([self._on_stretch(x[:, at], wavenumber[at]) for at in parts])
        return lambda x: self.step.function(x, wavenumber.copy(), **dict(self.settings))

    def _on_stretch(self, x: Floats, wavenumber: Floats) -> Any:
        if self.needs_measured_points and len(wavenumber) < 3:
            return x
        try:
            if len(wavenumber) < 3:
                raise InputError("It has under three points.")
            return self.step.function(x, wavenumber.copy(), **dict(self.settings))
        except (ValueError, np.linalg.LinAlgError) as error:
            raise InputError(
                f"between the axis's gaps, the stretch from {wavenumber[0]:g} to "
                f"{wavenumber[-1]:g} cm-1 does not suit it; `crop` can leave that out. {error}"
            ) from error

    def fit(self, x: Floats, y: Any, wavenumber: Floats) -> Transform:
        try:
            if self.step.is_transformer:
                own = self.estimator()
                own.fit(x.astype(np.float64), y)
                return partial(own.transform)
            return partial(self.plain(wavenumber)(x.astype(np.float64)))
        except (Exception, SystemExit) as error:
            what = f"The step {self.step.name!r} failed to learn from the train spectra"
            raise explain(what, error) from error

    def apply(self, transform: Transform, x: Floats, names: Sequence[object]) -> Floats:
        def failed(row: int) -> str:
            return f"The step {self.step.name!r} failed on spectrum {names[row]!r}"

        try:
            with np.errstate(all="ignore"):
                done: Floats = np.asarray(transform(x.astype(np.float64)), np.float64)
            if done.shape != x.shape:
                raise InputError(
                    f"it returned the shape {done.shape} for {x.shape}. A step keeps a row for "
                    "each spectrum and a column for each point."
                )
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            for row in range(len(x)) if len(x) > 1 else ():
                self.apply(transform, x[row : row + 1], names[row : row + 1])
            raise explain(failed(0), error) from error
        if len(faulty := np.flatnonzero(~(np.abs(done).max(axis=1) < LARGEST_INTENSITY))):
            reason = self.step.undefined_when or "it gave values that are not finite"
            if np.ptp(x[faulty[0]]) == 0:
                reason = "it is constant, as when it is all zero or the detector was saturated"
            raise InputError(f"{failed(faulty[0])}: {reason}.")
        if not self.built_in and len(x) > 1:  # or test spectra could leak into train spectra
            alone = self.apply(transform, x[-1:], names[-1:])[0]
            if np.abs(alone - done[-1]).max() > 1e-4 * np.abs(alone).max():
                raise InputError(
                    f"{failed(-1)}: it gives another result for that spectrum alone. Treat each "
                    "row by itself and without chance; to learn from spectra, use a transformer."
                )
        return done
