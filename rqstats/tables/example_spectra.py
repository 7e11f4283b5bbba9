"""Tables of the spectra themselves: a few for figures, or all of them under every damage."""

from collections.abc import Iterator, Sequence

import polars as pl

from rqstats.core.arrays import Floats, Row
from rqstats.core.errors import InputError
from rqstats.core.spectrum import Spectrum
from rqstats.engine.keys import Keys
from rqstats.io.spectra_table import spectra_frame
from rqstats.models.inputs import Examples, TaskInputs
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.schemas.tables import dtypes
from rqstats.study.prepare import Study
from rqstats.tables.comparison_tables import ComparisonScores
from rqstats.tables.run_tables import damage_frame

_POINTS_A_PART = 2**22


def example_rows(task: str, spectrum: Spectrum, key: Row) -> pl.DataFrame:
    """A row for each of a spectrum's points. `key` has its condition and any `method`."""
    schema = dtypes("example_spectra")
    columns = key | {"task": task, "spectrum_id": spectrum.id}
    columns |= {"wavenumber": spectrum.wavenumber, "intensity": spectrum.intensity}
    names = [name for name in schema if name in columns]
    return pl.DataFrame(
        {name: columns[name] for name in names}, {name: schema[name] for name in names}
    )


def under_damage(study: Study) -> pl.DataFrame:
    """Each task's first tested spectrum, clean and under each perturbation at its strongest."""
    strongest = {damage.perturbation: damage for damage in study.damages}.values()
    return pl.concat(
        example_rows(task.name, condition(task.spectra[task.tested[0]]), condition.columns)
        for task in study.tasks
        for condition in (CLEAN, *map(Condition, strongest))
    )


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


def perturbed(study: Study) -> Iterator[pl.DataFrame]:
    """The table `perturbed`, in parts. A spectrum that several tasks use is there once."""
    seen: set[str] = set()
    for task in study.tasks:
        rows = [row for row, spectrum_id in enumerate(task.spectra.ids) if spectrum_id not in seen]
        seen.update(task.spectra.ids)
        size = max(1, _POINTS_A_PART // (len(study.damages) * max(map(len, task.spectra.axes))))
        for start in range(0, len(rows), size):
            spectra = [task.spectra[row] for row in rows[start : start + size]]
            damaged = [damage(spectrum) for spectrum in spectra for damage in study.damages]
            frame = spectra_frame(
                [spectrum.id for spectrum in damaged],
                [spectrum.wavenumber for spectrum in damaged],
                [spectrum.intensity for spectrum in damaged],
            )
            table = frame.hstack(pl.concat([damage_frame(study.damages)] * len(spectra)))
            yield table.select(list(dtypes("perturbed")))


def check_ids_agree(study: Study) -> None:
    """Refuse an id that means different spectra in two tasks."""
    # The table `perturbed` has no task column, so an id must mean one spectrum.
    known: dict[str, str] = {}
    for task in study.tasks if len(study.tasks) > 1 else ():
        for spectrum in task.spectra:
            digest = Keys().of([spectrum.wavenumber, spectrum.intensity])
            if known.setdefault(spectrum.id, digest) != digest:
                raise InputError(
                    f"{study.source}: two tasks have different spectra with the id "
                    f"{spectrum.id!r}. Rename them, or leave out --keep-perturbed."
                )
