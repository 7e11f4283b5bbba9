"""Cut work into pieces, take what the cache has, and send the rest to the workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rqstats.core.arrays import Arrays, Floats
from rqstats.core.console import Reporter
from rqstats.core.errors import count
from rqstats.core.options import StudyOptions
from rqstats.core.parallel import Workers, start_workers
from rqstats.engine.cache import Cache
from rqstats.engine.measuring import Bands, measure_conditions, measure_processed
from rqstats.engine.packing import packed
from rqstats.engine.predicting import Evaluation, Predicted, predict_evaluations
from rqstats.engine.shared_fits import Fits, fit_on_workers, starting_point
from rqstats.engine.shared_inputs import Route
from rqstats.measures.registry import Measure
from rqstats.models.training import Training
from rqstats.perturbations.conditions import Condition
from rqstats.tasks.task import Task

_SPECTRA_A_PIECE = 128
_INPUTS_OF_A_LARGE_FIT = 2**25  # a fit holds four times their size, so this takes half a gigabyte


class Piece(NamedTuple):
    """A function with its first arguments. Given a list of items, it gives arrays for each."""

    call: partial[list[Arrays]]
    items: Sequence[Any]


class Engine:
    """The one place where models are fitted and measures computed, whatever the command."""

    def __init__(self, cache: Cache, workers: Workers, reporter: Reporter) -> None:
        self.cache = cache
        self.workers = workers
        self.reporter = reporter
        self._fits: dict[tuple[Task, Training], Fits] = {}

    def predictions(
        self, task: Task, evaluations: Sequence[Evaluation], shared: Sequence[Training]
    ) -> dict[Evaluation, Predicted]:
        """Each evaluation's predictions. The models of `shared` serve many, and are fitted once."""

        def fitted(missing: Sequence[Evaluation]) -> dict[str, Any]:
            """The shared models that these evaluations need, as an argument for their piece."""
            starts = (starting_point(evaluation.training, shared) for evaluation in missing)
            needed = set(filter(None, starts))
            fits = self.fits(task, shared) if needed else {}
            return {"fitted": {training: fits[training] for training in needed}}

        fits_again = not all(
            starting_point(evaluation.training, shared) for evaluation in evaluations
        )
        workers = self.fitters(task) if fits_again else self.workers
        packs = packed(task, list(dict.fromkeys(evaluations)), shared, workers.jobs)
        by_evaluation = self.compute(
            f"Task {task.name!r}, models",
            [Piece(partial(predict_evaluations, task), pack) for pack in packs],
            name_of=lambda _: f"task {task.name}",
            head_start=fitted,
            workers=workers,
        )
        order = (evaluation for pack in packs for evaluation in pack)
        return {
            evaluation: Predicted(**arrays)
            for evaluation, arrays in zip(order, by_evaluation, strict=True)
        }

    def prediction(self, task: Task, evaluation: Evaluation) -> Predicted:
        """A single one's predictions, with its splits fitted side by side."""
        return self.predictions(task, [evaluation], [evaluation.training.base])[evaluation]

    def values(
        self,
        task: Task,
        conditions: Sequence[Condition],
        measures: Sequence[Measure | Bands],
        grid: Floats | None,
    ) -> list[Floats]:
        """Each condition against the first: for each measure, (tested spectra, conditions)."""
        chunks = np.split(task.tested, range(_SPECTRA_A_PIECE, len(task.tested), _SPECTRA_A_PIECE))
        pieces = [
            Piece(partial(measure_conditions, task.spectra.take(rows), conditions, grid), measures)
            for rows in chunks
        ]
        by_item = self.compute(
            f"Task {task.name!r}, measures", pieces, lambda measure: measure.name
        )
        return [
            np.vstack([arrays["values"] for arrays in by_item[place :: len(measures)]])
            for place in range(len(measures))
        ]

    def values_against(
        self, task: Task, twins: Condition, routes: Sequence[Route], measures: Sequence[Measure]
    ) -> Floats:
        """On the task grid, of shape (measures, the task's pairs and then its checks, routes)."""
        # Those that learn take longest, since they differ between splits, so they start first.
        ordered = sorted(routes, key=lambda route: route == route.fixed_part)
        calls = (partial(measure_processed, task, twins, route) for route in ordered)
        pieces = [Piece(call, measures) for call in calls]
        label = f"Task {task.name!r}, measures"
        by_item = self.compute(label, pieces, lambda measure: measure.name)
        values = np.array([arrays["values"] for arrays in by_item])
        by_route = dict(zip(ordered, values.reshape(len(routes), len(measures), -1), strict=True))
        return np.stack([by_route[route] for route in routes], axis=2)

    def fits(self, task: Task, trainings: Sequence[Training]) -> dict[Training, Fits]:
        """The models of the splits that differ. They are not cached, only held for this run."""
        distinct = dict.fromkeys(trainings)
        if unfitted := [training for training in distinct if (task, training) not in self._fits]:
            for training, fits in fit_on_workers(task, unfitted, self.fitters(task)).items():
                self._fits[task, training] = fits
        return {training: self._fits[task, training] for training in trainings}

    def fitters(self, task: Task) -> Workers:
        """The workers for fitting: few for a large task, unless the user said otherwise."""
        size = len(task.spectra) * len(task.grid)
        # Of a task with two setups, only the spectra at home are fitted on.
        jobs = 2 if len(task.home_rows) * len(task.grid) <= _INPUTS_OF_A_LARGE_FIT else 1
        if self.workers.jobs_given or self.workers.jobs <= jobs or size <= _INPUTS_OF_A_LARGE_FIT:
            return self.workers
        self.reporter.say(
            f"Task {task.name!r}: fitting {count(jobs, 'model')} at a time, each in about "
            f"{16 * size / 1e9:.1f} GB. With memory for more, give --jobs."
        )
        return replace(self.workers, jobs=jobs)

    def compute(
        self,
        label: str,
        pieces: Sequence[Piece],
        name_of: Callable[[Any], str],
        head_start: Callable[[Any], dict[str, Any]] = lambda _: {},
        workers: Workers | None = None,
    ) -> list[Arrays]:
        """The arrays of every item of every piece, in order.

        An item's key is made from all that is sent with it, so no input can be forgotten.
        `head_start` adds arguments that follow from the others, and only save time.
        """
        keys = []
        calls = []
        waiting = []
        for call, items in pieces:
            item_keys = self.cache.keys(call, items)
            keys += item_keys
            missing = {
                key: item
                for key, item in dict(zip(item_keys, items, strict=True)).items()
                if not self.cache.has(key, name_of(item))
            }
            if wanted := list(missing.values()):
                calls.append(partial(call, wanted, **head_start(wanted)))
                waiting.append(missing)
        with self.reporter.progress(label, sum(map(len, waiting))) as advance:
            for number, by_item in (workers or self.workers).run(calls):
                for (key, item), arrays in zip(waiting[number].items(), by_item, strict=True):
                    self.cache.save(key, name_of(item), arrays)
                advance(len(by_item))
        return [self.cache.held[key] for key in keys]


@contextmanager
def start_engine(options: StudyOptions, reporter: Reporter) -> Iterator[Engine]:
    """An engine with its workers and cache, which says at the end what it reused."""
    modules = predict_evaluations.__module__, measure_conditions.__module__
    with start_workers(options, modules) as workers:
        cache = Cache(options.cache, reporter)
        try:
            yield Engine(cache, workers, reporter)
        finally:
            cache.prune()
        cache.say_reuse()
