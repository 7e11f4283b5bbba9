"""A step with its settings, and the same step once it is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from inspect import signature
from typing import Any

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, explain
from rqstats.core.spectrum import FEWEST_POINTS, LARGEST_INTENSITY
from rqstats.core.stored import stored
from rqstats.preprocessing.registry import StepKind

# What a step has learned: plain arrays, or a user's fitted "transformer". Most learn nothing.
State = Mapping[str, Any]
Failures = dict[int, str]  # why, by row

CONSTANT = "it is constant, as when it is all zero or the detector was saturated"
NO_TWINS = (
    "learns from clean twins, since its `fit` takes `clean`, and there are none. Give the task "
    "`replicates` or `clean`, or in a comparison `damage` under [compare]."
)


@stored("step")
@dataclass(frozen=True)
class Step:
    """A kind of step with its settings. `fit` gives a state, and `apply` uses it."""

    kind: StepKind
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def learns(self) -> bool:
        """Whether it must be fitted on train spectra."""
        return self.kind.use_learned is not None or self.kind.is_transformer

    @property
    def needs_twins(self) -> bool:
        """Whether it is a user's transformer with `fit(x, y, clean)`."""
        transformer: Any = self.kind.function
        return self.kind.is_transformer and "clean" in signature(transformer.fit).parameters

    @property
    def restores(self) -> bool:
        """Whether it aims at the clean spectrum on its own scale."""
        is_derivative = self.kind.built_in and dict(self.settings).get("derivative")
        return self.kind.restores and not is_derivative

    @property
    def needs_measured_points(self) -> bool:
        """Whether it goes before the grid, if it is among the first steps."""
        # Interpolation smears a spike and sharpens a band, so a first `despike` comes before.
        return self.kind.built_in and self.name == "despike"

    def transformer(self) -> Any:
        """An unfitted copy of a user's transformer, seeded so that results repeat."""
        from sklearn.base import clone

        copy = clone(self.kind.function).set_params(**dict(self.settings))
        unseeded = [
            name
            for name, value in copy.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return copy.set_params(**dict.fromkeys(unseeded, 0))

    def fit(self, x: Floats, y: Any, wavenumber: Floats, clean: Floats | None = None) -> State:
        """Learn from train spectra, their targets and perhaps their twins, if the step `learns`."""
        if self.needs_twins and clean is None:
            raise InputError(f"The step {self.name!r} {NO_TWINS}")
        try:
            if self.kind.is_transformer:
                transformer = self.transformer()
                twins = {} if clean is None else {"clean": clean.astype(np.float64)}
                transformer.fit(x.astype(np.float64), y, **twins)
                return {"transformer": transformer}
            learned: State = self.kind(x.astype(np.float64), wavenumber, **dict(self.settings))
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            what = f"The step {self.name!r} failed to learn from the train spectra"
            raise explain(what, error) from error
        return learned

    def apply(self, state: State, x: Floats, wavenumber: Floats) -> Any:
        """The rows of `x` after this step, unchecked."""
        if self.kind.is_transformer:
            return state["transformer"].transform(x)
        if self.kind.use_learned:
            return self.kind.use_learned(x, **state)
        if self.kind.by_stretch and len(parts := gaps.stretches(wavenumber)) > 1:
            return np.hstack([self._on_stretch(x[:, part], wavenumber[part]) for part in parts])
        return self.kind(x, wavenumber.copy(), **dict(self.settings))

    def _on_stretch(self, x: Floats, wavenumber: Floats) -> Any:
        """The step on one stretch between gaps. A failure names the stretch."""
        if self.needs_measured_points and len(wavenumber) < FEWEST_POINTS:
            return x
        try:
            if len(wavenumber) < FEWEST_POINTS:
                raise InputError("It has under three points.")
            return self.kind(x, wavenumber.copy(), **dict(self.settings))
        except (ValueError, np.linalg.LinAlgError) as error:
            raise InputError(
                f"between the axis's gaps, the stretch from {wavenumber[0]:g} to "
                f"{wavenumber[-1]:g} cm-1 does not suit it; `crop` can leave that out. {error}"
            ) from error


@stored("fitted_step")
@dataclass(frozen=True, eq=False)
class FittedStep:
    """A step and what it has learned. It checks its results, and says which spectrum failed."""

    step: Step
    state: State = field(default_factory=dict)

    def __call__(self, x: Floats, wavenumber: Floats, names: Sequence[object]) -> Floats:
        """The rows after this step. A failure is an error that names the spectrum."""
        processed, failures = self.attempt(x, wavenumber)
        for row, reason in failures.items():
            raise InputError(
                f"The step {self.step.name!r} failed on spectrum {names[row]!r}: {reason}"
            )
        return processed

    def attempt(self, x: Floats, wavenumber: Floats) -> tuple[Floats, Failures]:
        """The rows after this step, and the reasons for those that hold nothing usable."""
        try:
            processed = self._applied(x, wavenumber)
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            if len(x) == 1:
                detail = (
                    error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                )
                return np.full(x.shape, np.nan), {0: str(detail)}
            return self._row_by_row(x, wavenumber)
        is_faulty = ~(np.abs(processed).max(axis=1) < LARGEST_INTENSITY)
        reason = self.step.kind.undefined_when or "it gave values that are not finite"
        failures = {
            row: f"{reason if np.ptp(x[row]) else CONSTANT}."
            for row in np.flatnonzero(is_faulty).tolist()
        }
        if not self.step.kind.built_in and len(x) > 1 and not is_faulty[-1]:
            # Otherwise test spectra could leak into train spectra.
            alone = self.attempt(x[-1:], wavenumber)[0][0]
            if not np.abs(alone - processed[-1]).max() <= 1e-4 * np.abs(alone).max():
                raise InputError(
                    f"The step {self.step.name!r} gives another result for a spectrum alone than "
                    "among others. Treat each row by itself and without chance; to learn from "
                    "spectra, use a transformer."
                )
        return processed, failures

    def _applied(self, x: Floats, wavenumber: Floats) -> Floats:
        """The rows after this step, in float64 and in the same shape."""
        with np.errstate(all="ignore"):
            returned = self.step.apply(self.state, x.astype(np.float64), wavenumber)
        processed: Floats = np.asarray(returned, np.float64)
        if processed.shape != x.shape:
            raise InputError(
                f"it returned the shape {processed.shape} for {x.shape}. A step keeps a row for "
                "each spectrum and a column for each point."
            )
        return processed

    def _row_by_row(self, x: Floats, wavenumber: Floats) -> tuple[Floats, Failures]:
        """`attempt` for each row alone, to find those that made the step fail."""
        attempts = [self.attempt(row[None], wavenumber) for row in x]
        failures = {row: failed[0] for row, (_, failed) in enumerate(attempts) if failed}
        return np.vstack([processed for processed, _ in attempts]), failures
