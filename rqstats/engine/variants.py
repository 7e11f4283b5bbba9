"""Variants of a task's spectra, and their features: what models and measures see."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.core.interpolation import interpolated
from rqstats.core.spectrum import Spectrum, SpectrumSet
from rqstats.perturbations.damage import Condition
from rqstats.preprocessing.step import Transform, Use
from rqstats.tasks.task import TRAIN, Task

_ROWS_A_BLOCK = 64


@dataclass(frozen=True)
class Variant:
    """Spectra, perhaps damaged, put on the task grid and then through steps."""

    damage: Condition | None = None
    spectra: SpectrumSet | None = None  # in place of the task's own, in the same order
    steps: tuple[tuple[Use, "Variant | None"], ...] = ()  # each with the variant it learns from

    def __str__(self) -> str:
        return ", then ".join(
            [str(self.damage or "unperturbed"), *(use.step.name for use, _ in self.steps)]
        )

    def on_own_axis(self, spectrum: Spectrum) -> Spectrum:
        return self.damage(spectrum) if self.damage else spectrum

    def then(self, uses: Iterable[Use], teacher: "Variant") -> "Variant":
        """Those steps that learn do so from `teacher`, as the steps before them leave it."""
        steps = self.steps
        for use in uses:
            steps += ((use, teacher if use.learns else None),)
            teacher = replace(teacher, steps=(*teacher.steps, steps[-1]))
        return replace(self, steps=steps)

    def first(self, steps: int) -> "Variant":
        return replace(self, steps=self.steps[:steps])

    @property
    def gridded(self) -> "Variant":
        """What comes before the task grid."""
        early = takewhile(lambda one: one[0].needs_measured_points, self.steps)
        return replace(self, steps=tuple(early))

    @property
    def stem(self) -> "Variant":
        """What comes before any step that learns, and so is the same in every split."""
        return replace(self, steps=tuple(takewhile(lambda one: one[1] is None, self.steps)))


CLEAN = Variant()


class Features:
    """Some variants of the task's `rows`. Made together, they share draws and first steps."""

    def __init__(self, task: Task, variants: Iterable[Variant], rows: Ints) -> None:
        self.task, self.rows, variants = task, rows, list(variants)
        unrounded = {one.stem for one in variants if one.stem.steps and one.stem != one}
        self._stems = {
            stem: np.empty((len(rows), len(task.grid)), "f8" if stem in unrounded else "f4")
            for stem in dict.fromkeys(one.stem for one in variants)
        }
        self._failures: dict[Variant, InputError] = {}
        self._learned: dict[tuple[Use, Variant, int], Transform] = {}
        for at in range(0, len(rows), _ROWS_A_BLOCK):
            self._fill(slice(at, at + _ROWS_A_BLOCK))

    def _fill(self, block: slice) -> None:
        task, rows = self.task, self.rows[block]
        done = {stem: own[block] for stem, own in self._stems.items() if not stem.steps}
        for source in {stem.gridded for stem in self._stems} - done.keys():
            done[source] = np.empty((len(rows), len(task.grid)), np.float32)
        for at, row in enumerate(rows):
            own = task.spectra[row]
            for source, values in done.items():
                spectrum = source.on_own_axis(source.spectra[row] if source.spectra else own)
                for use, _ in source.steps:
                    x = use.plain(spectrum.wavenumber)(spectrum.intensity[None])
                    spectrum = Spectrum(spectrum.id, spectrum.wavenumber, x[0])
                interpolated(spectrum, task.grid, values[at])
        for stem, values in self._stems.items():
            if stem.steps and stem not in self._failures:
                try:
                    for at, (use, _) in enumerate(stem.steps):
                        if at >= len(stem.gridded.steps) and stem.first(at + 1) not in done:
                            x, plain = done[stem.first(at)], use.plain(task.grid)
                            done[stem.first(at + 1)] = use.apply(plain, x, self._ids(rows))
                    values[block] = done[stem]
                except InputError as error:
                    self._failures[stem] = error  # the other variants go on

    def _ids(self, rows: Ints) -> list[str]:
        return [self.task.spectra.ids[row] for row in rows]

    def of(self, variant: Variant, rows: Ints, split: int = 0) -> Floats:
        return self._unrounded(variant, rows, split).astype(np.float32, copy=False)

    def _unrounded(self, variant: Variant, rows: Ints, split: int) -> Floats:
        stem = variant.stem
        if stem in self._failures:
            raise self._failures[stem]
        x = self._stems[stem]
        x = x if np.array_equal(rows, self.rows) else x[self.rows.searchsorted(rows)]
        for use, teacher in variant.steps[len(stem.steps) :] if len(rows) else ():
            own = self._learn(use, teacher, split) if teacher else use.plain(self.task.grid)
            x = use.apply(own, x, self._ids(rows))
        return x

    def _learn(self, use: Use, teacher: Variant, split: int) -> Transform:
        if (use, teacher, split) not in self._learned:
            task, train, holder = self.task, self.task.rows(split, TRAIN), self
            if teacher.stem not in self._stems or not np.isin(train, self.rows).all():
                holder = Features(task, [teacher.then([use], teacher)], train)
            x = holder._unrounded(teacher, train, split)
            self._learned[use, teacher, split] = use.fit(x, task.targets.of(train), task.grid)
        return self._learned[use, teacher, split]
