"""A run's tables of spectra: a few for figures, or all of them under every damage."""

from collections.abc import Iterator

import polars as pl

from rqstats.core.errors import InputError
from rqstats.engine.keys import Keys
from rqstats.io.spectra_table import spectra_frame
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.schemas.tables import dtypes
from rqstats.study.prepare import Study
from rqstats.tables.example_spectra import example_rows
from rqstats.tables.harms import damage_frame

_POINTS_A_PART = 2**22


def under_damage(study: Study) -> pl.DataFrame:
    """Each task's first tested spectrum, clean and under each perturbation at its strongest."""
    strongest = {damage.perturbation: damage for damage in study.damages}.values()
    return pl.concat(
        example_rows(task.name, condition(task.spectra[task.tested[0]]), condition.columns)
        for task in study.tasks
        for condition in (CLEAN, *map(Condition, strongest))
    )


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
