"""The pieces of work that compute quality measures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Arrays, Floats, Ints
from rqstats.core.interpolation import interpolated, on_grid
from rqstats.core.spectrum import Spectrum, SpectrumSet
from rqstats.engine.shared_inputs import Route, SharedInputs
from rqstats.measures.registry import Measure, Pairs, values_of
from rqstats.measures.tuned import band_energies
from rqstats.models.inputs import Examples
from rqstats.perturbations.conditions import Condition
from rqstats.tasks.task import Task


class Bands(NamedTuple):
    """Asks, after the measures, for the band energies on a grid."""

    grid: Floats
    name: str = "band energies"


def measure_conditions(
    spectra: SpectrumSet,
    conditions: Sequence[Condition],
    grid: Floats | None,
    wanted: Sequence[Measure | Bands],
) -> list[Arrays]:
    """Each condition against the first, on `grid` if there is one; NaN where undefined."""
    measures = [measure for measure in wanted if isinstance(measure, Measure)]
    bands = wanted[-1] if isinstance(wanted[-1], Bands) else None
    labels = list(map(str, conditions))
    multiples = _Multiples.among(conditions)
    values = np.empty((len(spectra), len(conditions), len(measures)))
    energies = []
    with np.errstate(all="ignore"):
        for row, spectrum in enumerate(spectra):
            seen = [condition(spectrum) for condition in conditions]
            if bands:
                energies.append(multiples.energies(seen, bands.grid))
            if grid is not None:
                seen = [on_grid(damaged, grid) for damaged in seen]
            values[row] = values_of(measures, Pairs(seen[0], seen), labels)
    values[np.isinf(values)] = np.nan
    found = [*np.moveaxis(values, 2, 0), *([np.array(energies)] if bands else [])]
    return [{"values": array} for array in found]


class _Multiples(NamedTuple):
    """Damage that adds a shape is a multiple of its strongest, so one DCT serves all its alphas."""

    sources: Ints  # the conditions that are transformed
    source_of: Ints  # each condition's place among those
    factors: Floats

    @classmethod
    def among(cls, conditions: Sequence[Condition]) -> "_Multiples":
        damages = [condition.damage for condition in conditions]
        last = {damage.perturbation: (at, damage) for at, damage in enumerate(damages) if damage}
        source = np.arange(len(damages))
        factors = np.ones(len(damages))
        for at, damage in enumerate(damages):
            if damage and damage.perturbation.shape and not damage.perturbation.parts:
                source[at], strongest = last[damage.perturbation]
                factors[at] = damage.alpha / strongest.alpha
        sources, source_of = np.unique(source, return_inverse=True)
        return cls(sources, source_of, factors)

    def energies(self, seen: Sequence[Spectrum], grid: Floats) -> Floats:
        """Of each spectrum but the first, against the first."""
        x = np.array([interpolated(seen[at], grid) for at in self.sources])
        found = band_energies(x[0], x[1:])[self.source_of[1:] - 1]
        return np.asarray(found * self.factors[1:, None] ** 2)


def measure_processed(
    task: Task, twins: Condition, route: Route, measures: Sequence[Measure]
) -> list[Arrays]:
    """Processed spectra against their twins on the task grid, for the pairs and then the checks."""
    splits, rows = map(np.concatenate, zip(task.pairs, task.checks, strict=True))
    if route == route.fixed_part:  # then each spectrum is the same in all splits
        splits = np.zeros_like(splits)
    cells, cell_of = np.unique([splits, rows], axis=1, return_inverse=True)
    inputs = SharedInputs(task, [Route(twins), route], task.every_row)
    label = ", then ".join([str(route.condition), *(step.name for step in route.steps)])
    values = []
    for number in np.unique(cells[0]):
        wanted = cells[1, cells[0] == number]
        steps = inputs.fit_steps(
            route.steps, Examples(route.condition, twins=twins), task.splits[number]
        )
        both = inputs.of(twins, (), wanted), inputs.of(route.condition, steps, wanted)
        with np.errstate(all="ignore"):
            for spectrum_id, *pair in zip(inputs.ids(wanted), *both, strict=True):
                clean, other = (
                    Spectrum(spectrum_id, task.grid, x.astype(np.float64)) for x in pair
                )
                values.append(values_of(measures, Pairs(clean, [other]), [label])[0])
    table = np.array(values)[cell_of]
    table[np.isinf(table)] = np.nan
    return [{"values": column} for column in table.T]
