"""Evaluate the measures on the tested spectra, a chunk at a time, through the cache."""

from functools import partial

import numpy as np

from rqstats.arrays import Floats
from rqstats.console import Reporter
from rqstats.errors import count, quoted
from rqstats.measures.evaluate import evaluate
from rqstats.parallel import Workers
from rqstats.study.cache import Cache
from rqstats.study.fingerprint import fingerprint
from rqstats.study.prepare import Study
from rqstats.tasks.task import Task

CHUNK = 128


class Measuring:
    def __init__(self, study: Study, cache: Cache, workers: Workers, reporter: Reporter) -> None:
        self.study, self.cache, self.workers, self.reporter = study, cache, workers, reporter
        # Taken before any plug-in runs, since running may change what it holds.
        self.conditions = fingerprint(study.conditions)
        self.measures = [fingerprint(measure.function) for measure in study.measures]
        self.known: dict[str, Floats] = {}  # tasks may test the same spectra

    def values(self, task: Task, grid: str) -> Floats:
        """Of shape (measures, tested spectra, 1 + conditions), unperturbed first."""
        measures, conditions = self.study.measures, self.study.conditions
        common = task.grid if grid == "common" else None
        values = np.empty((len(measures), len(task.tested), 1 + len(conditions)))
        pieces, waiting = [], []
        for at in range(0, len(task.tested), CHUNK):
            spectra, here = task.spectra.take(task.tested[at : at + CHUNK]), slice(at, at + CHUNK)
            data, missing = fingerprint(spectra, common), {}
            for m, measure in enumerate(measures):
                key = self.cache.key(data, self.conditions, self.measures[m])
                if key in self.known:
                    values[m, here] = self.known[key]
                elif stored := self.cache.load(key, measure.name):
                    values[m, here] = stored["values"]
                else:
                    missing[m] = key
            if missing:
                wanted = [measures[m] for m in missing]
                pieces.append(partial(evaluate, wanted, spectra, conditions, common))
                waiting.append((here, missing))
        label = f"Task {task.name!r}, measures on the {grid} grid"
        with self.reporter.progress(label, len(pieces)) as advance:
            for number, done in self.workers.run(pieces):
                here, missing = waiting[number]
                for (m, key), computed in zip(missing.items(), done, strict=True):
                    values[m, here] = computed
                    self.known[key] = values[m, here]
                    self.cache.save(key, measures[m].name, {"values": computed})
                advance(1)
        self._warn_of_undefined(task, grid, values)
        return values

    def _warn_of_undefined(self, task: Task, grid: str, values: Floats) -> None:
        alike: dict[str, list[str]] = {}
        for measure, own in zip(self.study.measures, values, strict=True):
            undefined = np.isnan(own).any(axis=1)
            if ids := [task.spectra.ids[at] for at in task.tested[undefined]]:
                reason = measure.undefined_when or "the value is not a finite number"
                where = f"{count(len(ids), 'spectrum', 'spectra')} ({quoted(ids)}): {reason}"
                alike.setdefault(where, []).append(measure.name)
        for where, names in alike.items():
            self.reporter.warn(
                f"Task {task.name!r}, {grid} grid: {', '.join(names)} unavailable, "
                f"being undefined for {where}."
            )
