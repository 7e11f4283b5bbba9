"""Score a task, unperturbed and in every condition, through the cache."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rqstats.arrays import Floats
from rqstats.console import Reporter
from rqstats.parallel import Workers
from rqstats.study.cache import Cache
from rqstats.study.fingerprint import fingerprint
from rqstats.study.prepare import Study
from rqstats.tasks.fitting import Fit
from rqstats.tasks.protocols import fit_unperturbed, score_conditions, score_fits
from rqstats.tasks.task import Scored, Task

_FEATURES_A_PIECE = 2**26  # 256 MB
_ALPHAS_A_PIECE = 4


@dataclass(frozen=True)
class Scores:
    unperturbed: Scored
    perturbed: dict[str, list[Scored]]  # by protocol, for each condition

    def of(self, protocol: str) -> Floats:
        """Of shape (pairs, 1 + conditions). Both protocols start from the unperturbed score."""
        scored = (self.unperturbed, *self.perturbed[protocol])
        return np.column_stack([one["scores"] for one in scored])


class Scoring:
    def __init__(self, study: Study, task: Task, cache: Cache, workers: Workers) -> None:
        self.study, self.task, self.cache, self.workers = study, task, cache, workers
        self.what = f"task {task.name}"
        self.given = study.predictions.get(task.name)
        self.fits: list[Fit] = []
        self.data = fingerprint(task.kind, task.spectra, task.targets, task.roles, task.grid)
        self.code = {one.name: fingerprint(one) for one in study.conditions.perturbations}
        self.model = fingerprint(task.model.function)

    def _key(self, *condition: object) -> str:
        return self.cache.key(self.data, self.model, condition)

    def unperturbed(self) -> Scored:
        if self.given:
            return self.given.unperturbed
        if stored := self.cache.load(self._key(), self.what):
            return stored
        self.cache.save(self._key(), self.what, scored := self._fit())
        return scored

    def _fit(self) -> Scored:
        """Models are never stored, so a resumed run fits these again if it needs them."""
        pieces = [partial(fit_unperturbed, self.task, k) for k in range(len(self.task.roles))]
        done = dict(self.workers.run(pieces))
        self.fits = [done[split][0] for split in sorted(done)]
        return score_fits(self.task, self.fits, [done[split][1] for split in sorted(done)])

    def perturbed(self, reporter: Reporter) -> dict[str, list[Scored]]:
        if self.given:
            return self.given.perturbed
        task, conditions = self.task, self.study.conditions
        keys = {
            (name, alpha, protocol): self._key(self.code[name], conditions.seed, alpha, protocol)
            for name, alpha in conditions.labels()
            for protocol in task.protocols
        }
        done = {
            at: stored for at, key in keys.items() if (stored := self.cache.load(key, self.what))
        }
        if not self.fits and any(at[2] == "fixed" for at in keys.keys() - done.keys()):
            self._fit()
        # A piece takes several alphas, which share a shape, but leaves work for every worker.
        features = len(task.perturbed_rows(task.protocols)) * len(task.grid)
        size = min(
            _ALPHAS_A_PIECE, _FEATURES_A_PIECE // features, len(conditions) // self.workers.jobs
        )
        pieces, waiting = [], []
        for group in conditions.in_groups(max(1, size)):
            missing = [at for at in keys if at[:2] in group.labels() and at not in done]
            if missing:
                group = replace(group, alphas=sorted({alpha for _, alpha, _ in missing}))
                protocols = [one for one in task.protocols if any(at[2] == one for at in missing)]
                pieces.append(partial(score_conditions, task, self.fits, group, protocols))
                waiting.append([(*label, one) for label in group.labels() for one in protocols])
        with reporter.progress(f"Task {task.name!r}, models", sum(map(len, waiting))) as advance:
            for number, scored in self.workers.run(pieces):
                for at, one in zip(waiting[number], scored, strict=True):
                    if at not in done:
                        done[at] = one
                        self.cache.save(keys[at], self.what, one)
                advance(len(scored))
        return {
            protocol: [done[*label, protocol] for label in conditions.labels()]
            for protocol in task.protocols
        }
