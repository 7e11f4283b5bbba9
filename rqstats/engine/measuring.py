"""The pieces of work that compute quality measures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Arrays, Floats
from rqstats.core.interpolation import interpolated, on_grid
from rqstats.core.spectrum import Spectrum, SpectrumSet
from rqstats.engine.shared_inputs import Route, SharedInputs
from rqstats.measures.registry import Measure, Pairs, values_of
from rqstats.measures.tuned import band_energies
from rqstats.models.inputs import Examples
from rqstats.perturbations.conditions import Condition, Multiples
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
    multiples = Multiples.among(conditions)
    values = np.empty((len(spectra), len(conditions), len(measures)))
    energies = []
    with np.errstate(all="ignore"):
        for row, spectrum in enumerate(spectra):
            seen = [condition(spectrum) for condition in conditions]
            if bands:
                energies.append(_energies(seen, multiples, bands.grid))
            if grid is not None:
                seen = [on_grid(damaged, grid) for damaged in seen]
            values[row] = values_of(measures, Pairs(seen[0], seen), labels)
    values[np.isinf(values)] = np.nan
    by_item = [*np.moveaxis(values, 2, 0), *([np.array(energies)] if bands else [])]
    return [{"values": array} for array in by_item]


def _energies(seen: Sequence[Spectrum], multiples: Multiples, grid: Floats) -> Floats:
    """The band energies of each spectrum but the first, against the first."""
    # One DCT serves all multiples of a damage.
    x = np.array([interpolated(seen[source], grid) for source in multiples.sources])
    energies = band_energies(x[0], x[1:])[multiples.source_of[1:] - 1]
    return np.asarray(energies * multiples.factors[1:, None] ** 2)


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
