"""The work that is sent to workers. Each function gives one set of arrays for each item."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Arrays, Floats, Ints
from rqstats.core.errors import InputError
from rqstats.core.interpolation import interpolated, on_grid
from rqstats.core.spectrum import Spectrum, SpectrumSet
from rqstats.engine.variants import Features, Variant
from rqstats.measures.registry import Measure, Pairs, values_of
from rqstats.measures.tuned import band_energies
from rqstats.models.fitting import Fit, fit, predict
from rqstats.preprocessing.step import Use
from rqstats.tasks.task import TEST, Predicted, Task


class Trial(NamedTuple):
    fitted_on: Variant
    tested_on: Variant
    is_checked: bool = False  # the task's checks are predicted too
    may_fail: bool = False  # without stopping the others

    def then(self, uses: Sequence[Use]) -> "Trial":
        """Steps that are part of the model learn from what the model is fitted on."""
        both = (one.then(uses, self.fitted_on) for one in self[:2])
        return self._replace(fitted_on=next(both), tested_on=next(both))


def fit_splits(
    task: Task, variant: Variant, splits: Sequence[int], features: Features | None = None
) -> dict[int, Fit]:
    features = features or Features(task, [variant], np.arange(len(task.spectra)))
    return fit(task, splits, partial(features.of, variant), variant, variant == variant.stem)


def predict_trials(
    task: Task, trials: Sequence[Trial], fitted: Mapping[Variant, Mapping[int, Fit]]
) -> list[Arrays]:
    """`fitted` has the models that many pieces share."""
    to_fit = [one.fitted_on for one in trials if one.fitted_on not in fitted]
    every = to_fit or trials[0].is_checked
    rows = np.arange(len(task.spectra)) if every else task.tested
    features, done = Features(task, [*to_fit, *(one.tested_on for one in trials)], rows), []
    for trial in trials:
        try:
            own = {
                split: predicted
                for splits in task.fit_groups
                for split, predicted in _predicted(task, trial, splits, fitted, features)
            }
        except InputError as error:
            if not trial.may_fail:
                raise
            done.append(Predicted.failed(str(error))._asdict())
        else:
            parts = zip(*(own[task.first_alike(k)] for k in task.splits), strict=True)
            done.append(Predicted(*map(np.concatenate, parts))._asdict())
    return done


def _predicted(
    task: Task,
    trial: Trial,
    splits: Sequence[int],
    fitted: Mapping[Variant, Mapping[int, Fit]],
    features: Features,
) -> Iterator[tuple[int, Predicted]]:
    models = fitted.get(trial.fitted_on) or fit_splits(task, trial.fitted_on, splits, features)

    def predicted(split: int, rows: Ints, checking: bool = False) -> Floats:
        x = features.of(trial.tested_on, rows, split)
        return predict(task, split, models[split], x, trial.tested_on, rows if checking else None)

    for split in splits:
        model, checks = models[split], task.checks[1][task.checks[0] == split]
        test = predicted(split, task.rows(split, TEST))
        setting, score, short = np.atleast_1d(
            model.setting, model.validation_score, model.stopped_short
        )
        checked = predicted(split, checks, True) if trial.is_checked and len(checks) else test[:0]
        yield split, Predicted(test, setting, score, short, checked)


def measure_variant(
    task: Task, clean: Variant, variant: Variant, measures: Sequence[Measure]
) -> list[Arrays]:
    """The variant against `clean`, on the task grid, for the task's pairs and then its checks."""
    splits, rows = map(np.concatenate, zip(task.pairs, task.checks, strict=True))
    cells, cell = np.unique([splits * (variant != variant.stem), rows], axis=1, return_inverse=True)
    features, values = Features(task, [clean, variant], np.unique(rows)), []
    label = str(variant)
    with np.errstate(all="ignore"):
        for split in np.unique(cells[0]):
            own = cells[1, cells[0] == split]
            both = (features.of(one, own, split) for one in (clean, variant))
            for row, *pair in zip(own, *both, strict=True):
                seen = (Spectrum(task.spectra.ids[row], task.grid, x.astype("f8")) for x in pair)
                values.append(values_of(measures, Pairs(next(seen), [next(seen)]), [label])[0])
    return [{"values": np.where(np.isinf(one), np.nan, one)} for one in np.array(values)[cell].T]


class Bands(NamedTuple):
    """Asks, among the measures, for the band energies on a grid."""

    grid: Floats
    name: str = "band energies"


def measure_spectra(
    spectra: SpectrumSet,
    variants: Sequence[Variant],
    grid: Floats | None,
    wanted: Sequence[Measure | Bands],
) -> list[Arrays]:
    """Each variant against the first, on `grid` if there is one; NaN where undefined."""
    measures = [one for one in wanted if isinstance(one, Measure)]
    values = np.empty((len(spectra), len(variants), len(measures)))
    labels, energies = list(map(str, variants)), []
    sources, source_of, factors = _multiples(variants)
    with np.errstate(all="ignore"):
        for row, spectrum in enumerate(spectra):
            seen = [variant.on_own_axis(spectrum) for variant in variants]
            if isinstance(wanted[-1], Bands):
                x = np.empty((len(sources), len(wanted[-1].grid)), np.float32)
                for at, out in zip(sources, x, strict=True):
                    interpolated(seen[at], wanted[-1].grid, out)
                energies.append(
                    band_energies(x[0], x[1:])[source_of[1:] - 1] * factors[1:, None] ** 2
                )
            if grid is not None:
                seen = [on_grid(one, grid) for one in seen]
            values[row] = values_of(measures, Pairs(seen[0], seen), labels)
    values[np.isinf(values)] = np.nan
    return [{"values": one} for one in (*np.moveaxis(values, 2, 0), np.array(energies))][
        : len(wanted)
    ]


def _multiples(variants: Sequence[Variant]) -> tuple[Ints, Ints, Floats]:
    """Damage that adds a shape is a multiple of its last alpha's, so one DCT serves them all."""
    found = []
    for at, one in enumerate(variants):
        found.append((at, 1.0))
        if (own := one.damage) and own.perturbation.shape and not own.perturbation.parts:
            for other, two in enumerate(variants):
                if two.damage and two.damage.perturbation is own.perturbation:
                    found[at] = other, own.alpha / two.damage.alpha
    source, factors = zip(*found, strict=True)
    sources, source_of = np.unique(source, return_inverse=True)
    return sources, source_of, np.array(factors)
