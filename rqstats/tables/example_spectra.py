"""Tables of the spectra themselves: a few for figures, or all of them in every condition."""

from collections.abc import Iterable, Iterator

import polars as pl

from rqstats.core.errors import InputError
from rqstats.core.spectrum import Spectrum
from rqstats.engine.keys import Keys
from rqstats.engine.variants import Features, Variant
from rqstats.io.spectra_table import spectra_frame
from rqstats.schemas.tables import dtypes
from rqstats.study.prepare import Study
from rqstats.tables.comparison_tables import Judged
from rqstats.tables.run_tables import condition_frame

_POINTS_A_PART = 2**22


def example_rows(task: str, shown: Iterable[tuple[str | None, float, Spectrum]]) -> pl.DataFrame:
    schema = dtypes("example_spectra")
    del schema["method"]
    columns = (
        [task, one.id, name, alpha, one.wavenumber, one.intensity] for name, alpha, one in shown
    )
    return pl.concat(pl.DataFrame(dict(zip(schema, own, strict=True)), schema) for own in columns)


def example_spectra(study: Study) -> Iterator[pl.DataFrame]:
    """Each task's first tested spectrum, at each perturbation's largest alpha."""
    strongest = {one.perturbation: one for one in study.conditions}.values()
    for task in study.tasks:
        clean = task.spectra[task.tested[0]]
        damaged = ((*one.key, one(clean)) for one in strongest)
        yield example_rows(task.name, [(None, 0.0, clean), *damaged])


def before_and_after(judged: list[Judged]) -> pl.DataFrame:
    """The first tested spectrum: its twin, and what the leading candidates make of it."""
    contest, wanted = judged[0].contest, {0}
    for one in judged:
        wanted |= {one.recommended or 0, *one.scores.mean(axis=0).argsort()[:2]} & {*one.available}
    variants: dict[str | None, Variant] = {None: contest.twins} if contest.twins else {}
    for own in (contest.candidates[at] for at in sorted(wanted)):
        variants[own.name] = contest.processed(own)
    task, damage = contest.task, contest.inputs.damage
    split, row = task.pairs[0][0], task.pairs[1][:1]
    features, parts = Features(task, variants.values(), row), []
    for name, variant in variants.items():
        seen = Spectrum(task.spectra.ids[row[0]], task.grid, features.of(variant, row, split)[0])
        key: tuple[str | None, float] = damage.key if damage and name else (None, 0.0)
        rows = example_rows(task.name, [(*key, seen)])
        parts.append(rows.with_columns(method=pl.lit(name, pl.String)))
    return pl.concat(parts)


def perturbed(study: Study) -> Iterator[pl.DataFrame]:
    conditions, seen = study.conditions, set()
    for task in study.tasks:
        rows = [at for at, one in enumerate(task.spectra.ids) if one not in seen]
        seen.update(task.spectra.ids)
        size = max(1, _POINTS_A_PART // (len(conditions) * max(map(len, task.spectra.axes))))
        for at in range(0, len(rows), size):
            spectra = [task.spectra[row] for row in rows[at : at + size]]
            part = [damage(one) for one in spectra for damage in conditions]
            frame = spectra_frame(
                [one.id for one in part],
                [one.wavenumber for one in part],
                [one.intensity for one in part],
            )
            table = frame.hstack(pl.concat([condition_frame(conditions)] * len(spectra)))
            yield table.select(list(dtypes("perturbed")))


def check_ids_agree(study: Study) -> None:
    """The perturbed table has no task column, so an id must mean one spectrum."""
    known: dict[str, str] = {}
    for task in study.tasks if len(study.tasks) > 1 else ():
        for one in task.spectra:
            digest = Keys().of([one.wavenumber, one.intensity])
            if known.setdefault(one.id, digest) != digest:
                raise InputError(
                    f"{study.source}: two tasks have different spectra with the id {one.id!r}. "
                    "Rename them, or leave out --keep-perturbed."
                )
