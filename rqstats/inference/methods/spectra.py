"""A comparison's table `example_spectra`."""

from collections.abc import Sequence

import polars as pl

from rqstats.core.arrays import Floats, Row
from rqstats.core.spectrum import Spectrum
from rqstats.inference.methods.scores import ComparisonScores
from rqstats.models.inputs import Examples, TaskInputs
from rqstats.perturbations.conditions import CLEAN
from rqstats.tables.example_spectra import example_rows


def before_and_after(by_protocol: Sequence[ComparisonScores]) -> pl.DataFrame:
    """The first tested spectrum: its twin, and what the leading candidates make of it."""
    comparison = by_protocol[0].comparison
    task = comparison.task
    wanted = {0}  # `none` shows the spectrum before
    for scores in by_protocol:
        two_best = scores.scores.mean(axis=0).argsort()[:2]
        wanted |= {scores.recommended or 0, *two_best}.intersection(scores.available)
    inputs = TaskInputs(task)
    split = task.splits[task.pairs.split[0]]
    row = task.pairs.row[:1]

    def rows_of(x: Floats, key: Row) -> pl.DataFrame:
        return example_rows(task.name, Spectrum(inputs.ids(row)[0], task.grid, x[0]), key)

    parts = []
    if comparison.twins:
        parts.append(
            rows_of(inputs.of(comparison.twins, (), row), CLEAN.columns | {"method": None})
        )
    for candidate in (comparison.candidates[number] for number in sorted(wanted)):
        condition, steps = comparison.route(candidate)
        x = inputs.of(
            condition,
            inputs.fit_steps(steps, Examples(condition, twins=comparison.twins), split),
            row,
        )
        parts.append(rows_of(x, comparison.inputs.columns | {"method": candidate.name}))
    return pl.concat(parts)
