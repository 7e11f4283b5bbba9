"""One move's predictions in the new setup: the remedies' ranking, and the advice that follows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.core.names import FEWEST_STANDARDS, RemedyRow, method_name
from rqstats.engine.predicting import Predicted
from rqstats.perturbations.conditions import CLEAN
from rqstats.setups.moves import Move
from rqstats.setups.standards import possible_standards, shares_groups
from rqstats.stats.errors import error, first_lowest
from rqstats.stats.intervals import jackknife_interval, sums_without
from rqstats.tables import choosing
from rqstats.tables.chance import standing
from rqstats.tables.families import Families
from rqstats.tables.performance import Labelled, figures
from rqstats.tables.rankings import error_columns, ranking_rows, tested_gain
from rqstats.tasks.task import Task

_CLOSE = 1.2  # times the yardstick's error
_CLUSTERS_TO_BE_SURE = 10
_NONE = ("none", 0)


@dataclass(frozen=True)
class MoveScores:
    """One move's test predictions, by remedy. The first candidate is `none`."""

    move: Move
    candidates: dict[RemedyRow, Predicted]
    own: Floats | Ints | None  # the test predictions of a model that is built in the new setup
    home: Task
    at_home: Floats | Ints  # those of the home model on home spectra

    @property
    def task(self) -> Task:
        return self.move.task

    @property
    def key(self) -> Row:
        """The columns that name it in the tables."""
        return {"task": self.task.name, "setup": self.move.setup}

    @cached_property
    def available(self) -> dict[RemedyRow, Predicted]:
        """The candidates that gave predictions."""
        return {
            key: predicted
            for key, predicted in self.candidates.items()
            if not len(predicted.failure)
        }

    @cached_property
    def counts(self) -> list[int]:
        """The numbers of standards that were tried; 0 if there are none."""
        return sorted({number for _, number in self.candidates if number}) or [0]

    def _merits(self, count: int) -> Floats:
        """What choosing among the remedies with that many standards minimises, by split."""
        # For each split that has validation spectra in the new setup; the others pick `none`.
        task = self.task
        scores = [
            task.targets.scores(task.checks.row, predicted.checks)
            for predicted in self.available.values()
        ]
        among = [place for place, (_, needs) in enumerate(self.available) if needs in (0, count)]
        merits = choosing.merits_where_checked(task, np.column_stack(scores), among)
        merits[np.isnan(merits[:, 0])] = np.where(np.isin(range(len(scores)), among), 0, np.nan)
        return merits

    @cached_property
    def tests(self) -> dict[RemedyRow, Floats | Ints]:
        """The test predictions of the available candidates, of the choosers, and of `own`."""
        by_remedy = {key: predicted.test for key, predicted in self.available.items()}
        tests = list(by_remedy.values())
        for count in self.counts:
            picks = first_lowest(self._merits(count)).tolist()
            by_remedy["chosen", count] = choosing.picked(self.task, tests, picks)
        return by_remedy if self.own is None else by_remedy | {("own", None): self.own}

    def _error(self, key: RemedyRow) -> float:
        """The test error of a candidate, a chooser or `own`."""
        return float(error(self.task.cluster_scores(self.tests[key]).mean(), self.task.regression))

    @cached_property
    def yardstick(self) -> tuple[str, float]:
        """`own` and its error, unless that model is too poor a test of what can be had."""
        groups = [
            len(np.unique(self.task.groups[rows]))
            for rows in (self.task.whole.new_train, self.task.home_rows)
        ]
        if (
            self.own is not None
            and 2 * groups[0] >= groups[1]
            and not standing(self.task, self.own)["at_chance"]
        ):
            return "own", self._error(("own", None))
        return "home", float(
            error(self.home.cluster_scores(self.at_home).mean(), self.task.regression)
        )

    @cached_property
    def advice(self) -> tuple[RemedyRow, RemedyRow]:
        """The remedy to use, and the row that says what to expect of it."""
        close = _CLOSE * self.yardstick[1]
        if self._error(_NONE) <= close:
            return _NONE, _NONE
        keepable = (count for count in self.counts if count >= FEWEST_STANDARDS)
        enough = (count for count in keepable if self._error(("chosen", count)) <= close)
        count = next(enough, self.counts[-1])
        return list(self.available)[first_lowest(self._merits(count).mean(axis=0))], (
            "chosen",
            count,
        )

    def _is_surely_close(self) -> bool:
        """Whether enough clusters bound the ratio of `none`'s error to the yardstick's."""
        task = self.task
        if len(task.tested_clusters) < _CLUSTERS_TO_BE_SURE:
            return False
        is_own = self.yardstick[0] == "own"
        other = (task, self.tests["own", None]) if is_own else (self.home, self.at_home)
        names = np.union1d(task.tested_clusters, other[0].tested_clusters)
        errors = []
        for tested, predicted in ((task, self.tests[_NONE]), other):
            has = np.isin(names, tested.tested_clusters)
            scores = np.zeros(len(names))
            scores[has] = tested.cluster_scores(predicted)
            means = np.r_[scores.sum() / has.sum(), sums_without(scores) / (has.sum() - has)]
            errors.append(error(means, self.task.regression))
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(errors[0] == errors[1], 1, errors[0] / errors[1])
        return bool(jackknife_interval(ratios[0], ratios[1:])[1] < _CLOSE)

    def rows(self, families: Families) -> Iterator[Row]:
        """Its rows of `transfers`. Choosers and `own` are tested outside the Holm family."""
        task = self.task

        def named(key: RemedyRow) -> Row:
            is_advised = key == self.advice[0]
            return self.key | {"remedy": key[0], "standards": key[1], "recommended": is_advised}

        scores = np.full((len(task.tested_clusters), len(self.candidates)), np.nan)
        for column, key in enumerate(self.candidates):
            if key in self.available:
                scores[:, column] = task.cluster_scores(self.tests[key])
        keys = list(map(named, self.candidates))
        family = ("remedies", *self.key.values())
        yield from ranking_rows(keys, scores, self.task.regression, families, family)
        for key in (key for key in self.tests if key not in self.candidates):
            its_scores = task.cluster_scores(self.tests[key])
            gain = tested_gain(scores[:, 0], its_scores, self.task.regression, families.options)
            errors = error_columns(its_scores, self.task.regression)
            yield named(key) | errors | gain | {"improvement": gain["estimate"], "status": "ok"}
        if self.own is None:
            yield named(("own", None)) | {"status": "unavailable"}

    def labelled(self) -> list[Labelled]:
        """Each set of test predictions, under its name in `performance`."""
        key = self.key | {"protocol": "fixed"} | CLEAN.columns
        return [(key | {"method": method_name(name)}, test) for name, test in self.tests.items()]

    def facts(self) -> Row:
        """What the answer needs beyond the tables."""
        task = self.task
        remedy, expected = self.advice
        headline = ("rmse", "accuracy")
        return self.key | {
            "homes": self.move.homes,
            "range": [task.grid[0], task.grid[-1]],
            "clusters": len(task.tested_clusters),
            "shares_samples": shares_groups(task),
            "possible_standards": len(possible_standards(task, task.whole)),
            "at_home": {
                row["target"] or "": row["estimate"]
                for row in figures(self.home, self.at_home)
                if row["statistic"] in headline
            },
            "fails_at_home": standing(self.home, self.at_home)["at_chance"],
            "as_it_is": standing(task, self.tests[_NONE]),
            "at_chance": standing(task, self.tests[expected])["at_chance"],
            "yardstick": self.yardstick[0],
            "yardstick_error": self.yardstick[1],
            "is_surely_close": self._is_surely_close(),
            "remedy": remedy,
            "expected": expected,
            "is_close": self._error(expected) <= _CLOSE * self.yardstick[1],
        }
