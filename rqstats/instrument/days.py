"""The occasions of some check spectra: which there are, and each one's spectrum."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError, count, quoted
from rqstats.core.spectrum import Spectrum, SpectrumSet
from rqstats.io.labels import tidied
from rqstats.io.occasions import in_order
from rqstats.io.spectra_table import spectrum_set
from rqstats.io.table import as_text, normal
from rqstats.trust.kept_model import KeptModel

FEWEST_REFERENCE_DAYS = 3
_NAME_THEM = (
    "The label `day` names them, as with --from-name '{day}_*'; without it, each file is one."
)


def day_labels(labels: pl.DataFrame) -> pl.Series | None:
    """Each spectrum's `day`, if there is such a label."""
    return next((tidied(as_text(each)) for each in labels if normal(each.name) == "day"), None)


@dataclass(frozen=True)
class Days:
    spectra: SpectrumSet
    rows: dict[str, Ints]  # by day, in the order of time

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Days":
        """From a spectra table."""
        table = table.sort("spectrum_id")
        ids = table["spectrum_id"]
        days = day_labels(table)
        if days is None and "source_file" in table:
            days = pl.Series(
                [PurePath(name).with_suffix("").as_posix() for name in table["source_file"]]
            )
        days = pl.Series(["all"] * table.height) if days is None else days
        if undated := ids.filter(days.is_null()).to_list():
            raise InputError(f"the spectra {quoted(undated)} have no day. Give each one.")
        intensity = table["intensity"].list
        if flat := ids.filter(intensity.min() == intensity.max()).to_list():
            raise InputError(
                f"the spectra {quoted(flat)} are constant, as a blank or a stopped measurement is. "
                "Measure the check sample again, and move these away."
            )
        names = days.to_numpy()
        rows: dict[str, Ints] = {day: np.flatnonzero(names == day) for day in in_order(days)}
        return cls(spectrum_set(table), rows)

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """The reference days. In a pattern, `*` stands for any text."""
        matched = set()
        for pattern in patterns:
            expression = re.escape(pattern.strip()).replace(r"\*", ".*")
            found = [day for day in self.rows if re.fullmatch(expression, day, re.IGNORECASE)]
            if not found:
                raise InputError(
                    f"--reference {pattern!r} matches none of the days {quoted(self.rows)}. "
                    + _NAME_THEM
                )
            matched.update(found)
        if len(matched) < FEWEST_REFERENCE_DAYS:
            raise InputError(
                f"--reference names {count(len(matched), 'day')}, and it takes three to show how "
                f"much days usually differ. Name more of {quoted(self.rows)}. {_NAME_THEM}"
            )
        return [day for day in self.rows if day in matched]

    def on_grid_of(self, kept: KeptModel) -> dict[str, Floats]:
        """Each day's median, after the model's crop and a leading despike."""
        x, failures, _ = kept.gridded(list(self.spectra))
        for row, why in failures.items():
            raise InputError(
                f"the spectrum {self.spectra.ids[row]!r} cannot serve, since {why}. Measure the "
                "check sample over the range of the calibration."
            )
        return {
            day: np.median(x[rows], axis=0).astype(np.float64) for day, rows in self.rows.items()
        }

    def as_measured(self, day: str) -> Spectrum:
        """The day's median, on the part of its first spectrum's axis that all cover."""
        spectra = [self.spectra[row] for row in self.rows[day].tolist()]
        axis = spectra[0].wavenumber
        x = [np.interp(axis, each.wavenumber, each.intensity, np.nan, np.nan) for each in spectra]
        is_covered = ~np.isnan(x).any(axis=0)
        if is_covered.sum() < 2:
            raise InputError(f"the spectra of {day!r} share no range. Give each range its own day.")
        return Spectrum(day, axis[is_covered], np.median(x, axis=0)[is_covered])
