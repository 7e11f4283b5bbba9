"""Gather a kept model's answers for new spectra, and make the table `new_predictions`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints
from rqstats.core.names import SPECTRUM_STATUSES
from rqstats.core.spectrum import SpectrumSet
from rqstats.io.spectra_table import spectrum_set
from rqstats.models.kept import KeptModel
from rqstats.models.reasons import reason
from rqstats.models.signs import INPUTS_A_BLOCK
from rqstats.models.trust import INVALID, OK, ExpectedError
from rqstats.perturbations.conditions import CLEAN
from rqstats.schemas.tables import dtypes

MOST_DRAWN = 48


class NewAnswers:
    """The answers so far. Of the inputs it holds only the first flagged, for the report."""

    def __init__(self, kept: KeptModel) -> None:
        self.kept = kept
        self.reasons: list[str | None] = []  # an entry for each spectrum so far
        self.flagged: dict[int, Floats] = {}
        self._blocks: list[tuple[Ints, Floats, Ints, Floats]] = []

    def add_table(self, frame: pl.DataFrame, faults: dict[str, str]) -> None:
        """Answer for a spectra table, whose rows without intensities have these `faults`."""
        first = len(self.reasons)
        self.reasons += map(faults.get, frame["spectrum_id"])
        is_whole = frame["intensity"].is_not_null()
        if is_whole.any():
            whole = frame if is_whole.all() else frame.filter(is_whole)
            self._answer(spectrum_set(whole), first + np.flatnonzero(is_whole))

    def add_matrix(self, axis: Floats, x: Floats, is_whole: Sequence[bool]) -> None:
        """Answer for rows on one ascending axis."""
        first = len(self.reasons)
        rows = np.flatnonzero(is_whole)
        fault = "it has values that are missing, not finite or beyond 1e36"
        self.reasons += [None if whole else fault for whole in is_whole]
        whole = x if len(rows) == len(x) else x[rows]
        self._answer(SpectrumSet.on_one_axis([""] * len(rows), axis, whole), first + rows)

    def _answer(self, spectra: SpectrumSet, places: Ints) -> None:
        """Predict and judge whole spectra, which have these places among all."""
        size = max(1, INPUTS_A_BLOCK // len(self.kept.model.grid))
        for start in range(0, len(spectra), size):
            block = places[start : start + size]
            answers = self.kept.answers([spectra[start + row] for row in range(len(block))])
            status, value = answers.judgement
            self._blocks.append((block, answers.readings.predicted, status, value))
            for row in np.flatnonzero(status != OK).tolist():
                self.reasons[block[row]] = reason(self.kept, answers, row)
                if status[row] != INVALID and len(self.flagged) < MOST_DRAWN:
                    self.flagged[int(block[row])] = answers.x[row].copy()

    def table(self, ids: Sequence[str] | pl.Series) -> pl.DataFrame:
        """A row for each spectrum and target, in the order of their coming."""
        kept = self.kept
        size = len(self.reasons)
        status = np.full(size, INVALID)
        predicted, value = np.full((2, size, len(kept.targets)), np.nan)
        for places, its_predicted, its_status, its_value in self._blocks:
            status[places] = its_status
            predicted[places] = np.reshape(its_predicted, (len(places), -1))
            value[places] = its_value.reshape(len(places), -1)
        predicted[status == INVALID] = value[status == INVALID] = np.nan
        spectrum = np.repeat(np.arange(size), len(kept.targets))
        columns: dict[str, object] = {
            "spectrum_id": pl.Series(ids, dtype=pl.String).gather(spectrum),
            "target": list(kept.targets) * size,
            "status": pl.Series(SPECTRUM_STATUSES).gather(status[spectrum]),
            "reason": pl.Series(self.reasons, dtype=pl.String).gather(spectrum),
        }
        if isinstance(gauge := kept.trust.gauge, ExpectedError):
            columns["predicted"] = predicted.ravel()
            columns["conf_low"] = (predicted - gauge.factors * value).ravel()
            columns["conf_high"] = (predicted + gauge.factors * value).ravel()
            columns["expected_error"] = value.ravel()
        else:
            names = {float(number): name for name, number in (kept.classes or {}).items()}
            columns["predicted_class"] = list(map(names.get, predicted.ravel().tolist()))
            columns["confidence"] = value.ravel()
        schema = dtypes("new_predictions")
        table = {name: columns.get(name, [None] * len(spectrum)) for name in schema}
        return pl.DataFrame(table, schema).fill_nan(None)

    def drawn(self, task: str, ids: pl.Series) -> pl.DataFrame:
        """The table `example_spectra`: the familiar range, and the flagged spectra's inputs."""
        low, high = self.kept.band
        curves = [("", "familiar_low", low), ("", "familiar_high", high)]
        curves += [(ids[place], "flagged", x) for place, x in self.flagged.items()]
        key = CLEAN.columns | {"task": task, "wavenumber": self.kept.model.grid}
        schema = dtypes("example_spectra")
        rows = (
            key | {"spectrum_id": name, "method": what, "intensity": x, "setup": None}
            for name, what, x in curves
        )
        return pl.concat(pl.DataFrame({name: row[name] for name in schema}, schema) for row in rows)
