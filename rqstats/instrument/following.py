"""What a check means for each new spectrum: a correction, wider intervals, or no `ok`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.instrument.days import day_labels
from rqstats.instrument.drift import Axis, Drift
from rqstats.instrument.verdicts import DayFacts
from rqstats.trust.statuses import Allowance


class Following:
    """The days of a check, from its manifest."""

    def __init__(self, facts: Row, grid: Floats) -> None:
        self._days: dict[str, DayFacts] = facts["days"]
        self._last: str = facts["last_day"]
        self._axis = Axis(grid)
        self.followed: list[Row] = []  # for the record: each day, its verdict and its spectra

    def __call__(self, labels: pl.DataFrame) -> Iterator[tuple[Ints, Allowance]]:
        """The places of each day's spectra, and what they are allowed."""
        days = day_labels(labels)
        places = defaultdict(list)
        for place, day in enumerate([self._last] * labels.height if days is None else days):
            places[day].append(place)
        for day, its_places in places.items():
            verdict = self._days[day]["verdict"] if day in self._days else None
            self.followed.append({"day": day, "verdict": verdict, "spectra": len(its_places)})
            yield np.array(its_places), self._allowance(day)

    def _allowance(self, day: str | None) -> Allowance:
        if day is None:
            return Allowance(doubt="it has no day, so no check applies to it")
        if day not in self._days:
            return Allowance(doubt=f"its day, {day}, has no check")
        facts = self._days[day]
        if facts["verdict"] == "stop":
            return Allowance(widening=facts["widening"], doubt=f"the check of {day} says stop")
        if facts["verdict"] == "steady":
            return Allowance(widening=facts["widening"])
        drift = Drift(**facts["drift"])
        noisier = max(1.0, float(np.exp(-drift.log_gain)))
        return Allowance(partial(drift.undone, axis=self._axis), facts["widening"], noisier)
