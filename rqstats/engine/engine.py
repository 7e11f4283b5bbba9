"""Predictions and measure values of variants, computed in pieces through the cache."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rqstats.core.arrays import Arrays, Floats
from rqstats.core.console import Reporter
from rqstats.core.options import StudyOptions
from rqstats.core.parallel import Workers, start_workers
from rqstats.engine.cache import Cache
from rqstats.engine.pieces import (
    Bands,
    Trial,
    fit_splits,
    measure_spectra,
    measure_variant,
    predict_trials,
)
from rqstats.engine.variants import Variant
from rqstats.measures.registry import Measure
from rqstats.models.fitting import Fit
from rqstats.tasks.task import Predicted, Task

_SPECTRA_A_PIECE = 128
_VARIANTS_A_PIECE = 10
_FEATURES_A_PIECE = 2**26  # 256 MB
_FEATURES_OF_A_LARGE_FIT = 2**25  # a fit holds four times their size, so this takes half a gigabyte

# A function with its shared arguments, and the items that it is then called with.
Piece = tuple[partial[list[Arrays]], Sequence[Any]]


class Engine:
    def __init__(self, cache: Cache, workers: Workers, reporter: Reporter) -> None:
        self.cache, self.workers, self.reporter = cache, workers, reporter
        self._fits: dict[tuple[Task, Variant], dict[int, Fit]] = {}

    def predictions(
        self, task: Task, trials: Sequence[Trial], shared: Sequence[Variant]
    ) -> dict[Trial, Predicted]:
        """Each trial's predictions. The `shared` models serve many, and are fitted once."""

        def fitted(missing: Sequence[Trial]) -> dict[str, Any]:
            needed = {one.fitted_on for one in missing}.intersection(shared)
            if needed:
                self._fit(task, shared)
            return {"fitted": {variant: self._fits[task, variant] for variant in needed}}

        fits = any(one.fitted_on not in shared for one in trials)
        groups = self._groups(task, list(dict.fromkeys(trials)), fits)
        pieces = [(partial(predict_trials, task), group) for group in groups]
        label = f"Task {task.name!r}, models"
        workers = self._fitters(task) if fits else self.workers
        done = self._compute(label, pieces, lambda _: f"task {task.name}", fitted, workers)
        order = (one for group in groups for one in group)
        return {one: Predicted(**arrays) for one, arrays in zip(order, done, strict=True)}

    def values(
        self,
        task: Task,
        variants: Sequence[Variant],
        measures: Sequence[Measure | Bands],
        grid: Floats | None,
    ) -> list[Floats]:
        """Each variant against the first: for each measure, (tested spectra, variants)."""
        chunks = np.split(task.tested, range(_SPECTRA_A_PIECE, len(task.tested), _SPECTRA_A_PIECE))
        pieces = [
            (partial(measure_spectra, task.spectra.take(rows), variants, grid), measures)
            for rows in chunks
        ]
        done = self._compute(f"Task {task.name!r}, measures", pieces, lambda one: one.name)
        size = len(measures)
        return [np.vstack([one["values"] for one in done[m::size]]) for m in range(size)]

    def values_against(
        self, task: Task, clean: Variant, variants: Sequence[Variant], measures: Sequence[Measure]
    ) -> Floats:
        """On the task grid, of shape (measures, the task's pairs and then its checks, variants)."""
        pieces = [(partial(measure_variant, task, clean, one), measures) for one in variants]
        done = self._compute(f"Task {task.name!r}, measures", pieces, lambda one: one.name)
        values = np.reshape([one["values"] for one in done], (len(variants), len(measures), -1))
        return values.transpose(1, 2, 0)

    def _fit(self, task: Task, variants: Sequence[Variant]) -> None:
        """Models are never stored, so a resumed run fits these again if it needs them."""
        missing = [one for one in dict.fromkeys(variants) if (task, one) not in self._fits]
        wanted = list(product(missing, task.fit_groups))
        pieces = [partial(fit_splits, task, variant, splits) for variant, splits in wanted]
        for number, fits in self._fitters(task).run(pieces):
            self._fits.setdefault((task, wanted[number][0]), {}).update(fits)

    def _fitters(self, task: Task) -> Workers:
        cells = len(task.spectra) * len(task.grid)
        if self.workers.jobs_given or self.workers.jobs == 1 or cells <= _FEATURES_OF_A_LARGE_FIT:
            return self.workers
        self.reporter.say(
            f"Task {task.name!r}: fitting one model at a time, in about {16 * cells / 1e9:.1f} GB. "
            "With memory for more, give --jobs."
        )
        return Workers(1)

    def _groups(self, task: Task, trials: Sequence[Trial], fits: bool) -> list[list[Trial]]:
        """Variants that share work go together, as long as every worker has some."""
        by_stem = _grouped(trials, lambda one: one.tested_on.stem)
        fits = fits or any(one.is_checked for one in trials)
        room = _FEATURES_A_PIECE // (len(task.spectra if fits else task.tested) * len(task.grid))
        size = max(1, min(_VARIANTS_A_PIECE, room, len(by_stem) // self.workers.jobs))
        packs = (pack for own in _grouped(by_stem, _draws).values() for pack in _packed(own, size))
        return [[trial for stem in pack for trial in by_stem[stem]] for pack in packs]

    def _compute(
        self,
        label: str,
        pieces: Sequence[Piece],
        name_of: Callable[[Any], str],
        head_start: Callable[[Any], dict[str, Any]] = lambda _: {},
        workers: Workers | None = None,
    ) -> list[Arrays]:
        """An item's key is made from all that is sent with it, so no input can be forgotten.

        `head_start` adds arguments that follow from the others, and only save time.
        """
        keys, calls, waiting = [], [], []
        for call, items in pieces:
            keys += self.cache.keys(call, items)
            own = dict(zip(keys[-len(items) :], items, strict=True))  # equal items have one key
            missing = {
                key: one for key, one in own.items() if not self.cache.has(key, name_of(one))
            }
            if wanted := list(missing.values()):
                calls.append(partial(call, wanted, **head_start(wanted)))
                waiting.append(missing)
        with self.reporter.progress(label, sum(map(len, waiting))) as advance:
            for number, done in (workers or self.workers).run(calls):
                for (key, item), arrays in zip(waiting[number].items(), done, strict=True):
                    self.cache.save(key, name_of(item), arrays)
                advance(len(done))
        return [self.cache.held[key] for key in keys]


def _draws(variant: Variant) -> object:
    """Alphas share random draws. Those without any go apart, so that workers finish together."""
    if (damage := variant.damage) is None:
        return None
    own = damage.perturbation
    return damage if own.by_axis and not own.parts else own


def _grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _packed(variants: list[Variant], size: int, depth: int = 0) -> Iterator[list[Variant]]:
    """Packs of up to `size`, which part the variants where their beginnings do."""

    def turn(one: Variant) -> object:
        way = (one.damage, one.spectra, *one.steps)
        return way[depth : depth + 1]

    pack: list[Variant] = []
    for branch in _grouped(variants, turn).values():
        if len(branch) > size:
            yield from _packed(branch, size, depth + 1)
        elif len(pack) + len(branch) > size:
            yield pack
            pack = branch
        else:
            pack += branch
    if pack:
        yield pack


@contextmanager
def start_engine(options: StudyOptions, reporter: Reporter) -> Iterator[Engine]:
    """An engine with its workers and cache, which says at the end what it reused."""
    with start_workers(options) as workers:
        cache = Cache(options.cache, reporter)
        try:
            yield Engine(cache, workers, reporter)
        finally:
            cache.prune()
        cache.say_reuse()
