"""Gather a kept model's answers for new spectra, and make the table `new_predictions`."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import polars as pl

from rqstats.core.arrays import Arrays, Floats, Ints
from rqstats.core.names import SPECTRUM_STATUSES
from rqstats.core.spectrum import Spectrum, SpectrumSet
from rqstats.io.spectra_table import spectrum_set
from rqstats.perturbations.conditions import CLEAN
from rqstats.schemas.tables import dtypes
from rqstats.tables.example_spectra import example_rows
from rqstats.trust.differences import Differences
from rqstats.trust.kept_model import Answers, Gridded, KeptModel
from rqstats.trust.matches import MOST_DRAWN, Matches
from rqstats.trust.reasons import reasons
from rqstats.trust.signs import INPUTS_A_BLOCK
from rqstats.trust.statuses import INVALID, Allowance

# From the spectra's labels: the places of those that a check treats alike, and how.
Allowances = Callable[[pl.DataFrame], Iterable[tuple[Ints, Allowance]]]


class NewAnswers:
    """The answers so far. Of the inputs it holds only the first flagged, for the report.

    With a check's `allowances`, the spectra wait on the grid until their labels are known.
    """

    def __init__(self, kept: KeptModel, allowances: Allowances | None = None) -> None:
        self.kept = kept
        self.reasons: list[str | None] = []  # an entry for each spectrum so far
        self.flagged: dict[int, Floats] = {}
        self.fitted_on: list[int] = []  # the places of the model's own spectra
        self.matches = Matches.of(kept)
        self._allowances = allowances
        self._waiting: list[tuple[Ints, Gridded]] = []
        self._blocks: list[Arrays] = []
        self._differences = Differences(
            kept.familiar.inputs, kept.trust.usual_energies, kept.model.grid
        )

    def add_table(self, frame: pl.DataFrame, faults: dict[str, str]) -> None:
        """Answer for a spectra table, whose rows without intensities have these `faults`."""
        first = len(self.reasons)
        self.reasons += map(faults.get, frame["spectrum_id"])
        is_whole = frame["intensity"].is_not_null()
        if is_whole.any():
            whole = frame if is_whole.all() else frame.filter(is_whole)
            self._add(spectrum_set(whole), first + np.flatnonzero(is_whole))

    def add_matrix(self, axis: Floats, x: Floats, is_whole: Sequence[bool]) -> None:
        """Answer for rows on one ascending axis."""
        first = len(self.reasons)
        rows = np.flatnonzero(is_whole)
        fault = "it has values that are missing, not finite or beyond 1e36"
        self.reasons += [None if whole else fault for whole in is_whole]
        whole = x if len(rows) == len(x) else x[rows]
        self._add(SpectrumSet.on_one_axis([""] * len(rows), axis, whole), first + rows)

    def _add(self, spectra: SpectrumSet, places: Ints) -> None:
        """Whole spectra, which have these places among all."""
        size = max(1, INPUTS_A_BLOCK // len(self.kept.model.grid))
        for start in range(0, len(spectra), size):
            block = places[start : start + size]
            its_spectra = [spectra[start + row] for row in range(len(block))]
            self.fitted_on += block[self.kept.was_fitted_on(its_spectra)].tolist()
            gridded = self.kept.gridded(its_spectra)
            if self._allowances:
                self._waiting.append((block, gridded))
            else:
                self._keep(block, self.kept.answers(gridded))

    def answer_waiting(self, labels: pl.DataFrame) -> None:
        """Under a check, once the labels of all spectra are known."""
        if not (self._allowances and labels.height):
            return
        groups, allowed = zip(*self._allowances(labels), strict=True)
        group_of = np.empty(labels.height, np.int64)
        for number, places in enumerate(groups):
            group_of[places] = number
        while self._waiting:
            block, gridded = self._waiting.pop(0)
            for number in np.unique(group_of[block]).tolist():
                rows = np.flatnonzero(group_of[block] == number)
                self._keep(block[rows], self.kept.answers(gridded.take(rows), allowed[number]))

    def _keep(self, places: Ints, answers: Answers) -> None:
        self._blocks.append({"place": places, **self._columns(answers)})
        if self.matches:
            is_valid = answers.judgement.status != INVALID
            self.matches.add(places[is_valid], answers.x[is_valid])
        for row, reason in sorted(reasons(self.kept, answers, self._differences).items()):
            self.reasons[places[row]] = reason
            if row not in answers.failures and len(self.flagged) < MOST_DRAWN:
                self.flagged[int(places[row])] = answers.x[row].copy()

    def _columns(self, answers: Answers) -> Arrays:
        """The numbers of the table. Each has a row for each spectrum."""
        readings = answers.readings
        status, value, half_width, _ = answers.judgement
        columns: Arrays = {"status": status, **self.kept.trust.multiples(readings)}
        if self.matches:
            columns["similarity"] = readings.similarity
        if self.kept.classes:
            return columns | {"predicted_class": readings.predicted, "confidence": value}
        return columns | {
            "predicted": readings.predicted,
            "conf_low": readings.predicted - half_width,
            "conf_high": readings.predicted + half_width,
            "expected_error": value,
        }

    def table(self, labels: pl.DataFrame) -> pl.DataFrame:
        """A row for each spectrum and target, in the order of their coming."""
        self.answer_waiting(labels)
        schema = dtypes("new_predictions")
        targets = pl.DataFrame({"target": list(self.kept.targets)})
        spectra = pl.DataFrame(
            {"spectrum_id": labels["spectrum_id"], "reason": self.reasons},
            dict.fromkeys(["spectrum_id", "reason"], pl.String),
        ).with_row_index("place")
        table = spectra.join(targets, how="cross", maintain_order="left_right")
        if self._blocks:
            table = table.join(self._answered(), ["place", "target"], "left", maintain_order="left")
        table = pl.concat([pl.DataFrame(schema=schema), table], how="diagonal")
        own = _carried(labels, schema.keys() - {"source_file"})[table["place"]]
        table = table.with_columns(
            pl.col("status").fill_null("invalid"), pl.col("confidence").fill_nan(None)
        )
        return table.select(list(schema)).with_columns(own)

    def _answered(self) -> pl.DataFrame:
        """The rows of the spectra that have an answer, by their `place` and `target`."""
        targets = list(self.kept.targets)
        columns = {}
        for name in self._blocks[0]:
            values = np.concatenate([block[name] for block in self._blocks])
            columns[name] = values.ravel() if values.ndim > 1 else values.repeat(len(targets))
        rows = pl.DataFrame(columns | {"target": targets * (len(columns["place"]) // len(targets))})
        rows = rows.filter(pl.col("status") != INVALID).with_columns(
            pl.col("place").cast(pl.get_index_type()),
            pl.col("status").replace_strict(
                dict(enumerate(SPECTRUM_STATUSES)), return_dtype=pl.String
            ),
        )
        if not self.kept.classes:
            return rows
        names = {number: name for name, number in self.kept.classes.items()}
        return rows.with_columns(
            pl.col("predicted_class").cast(pl.Int64).replace_strict(names, return_dtype=pl.String)
        )

    def drawn(self, task: str, ids: pl.Series) -> pl.DataFrame:
        """The table `example_spectra`: the familiar range, and the flagged spectra's inputs."""
        low, high = self.kept.band
        curves = [("", "familiar_low", low), ("", "familiar_high", high)]
        curves += [(ids[place], "flagged", x) for place, x in self.flagged.items()]
        if self.matches:  # whose classes are too unlike for a range to say anything
            curves = [(ids[place], what, x) for place, what, x in self.matches.curves] or curves
        return pl.concat(
            example_rows(
                task,
                Spectrum(name, self.kept.model.grid, x),
                CLEAN.columns | {"method": what, "setup": None},
            )
            for name, what, x in curves
        )


def _carried(labels: pl.DataFrame, taken: set[str]) -> pl.DataFrame:
    """The spectra's own columns. One whose name is taken gains `_label`."""
    columns = [labels.select(source_file=pl.repeat(None, pl.len(), dtype=pl.String)).to_series()]
    for column in labels.drop("spectrum_id"):
        name = column.name
        while name in taken or (name != column.name and name in labels):
            name += "_label"
        if name == "source_file":
            columns[0] = column.cast(pl.String)
        elif not column.dtype.is_nested():  # tables stay flat
            columns.append(column.alias(name))
    return pl.DataFrame(columns)
