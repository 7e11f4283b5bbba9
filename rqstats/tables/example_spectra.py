"""Rows of the table `example_spectra`, which figures are drawn from."""

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.spectrum import Spectrum
from rqstats.schemas.tables import dtypes


def example_rows(task: str, spectrum: Spectrum, key: Row) -> pl.DataFrame:
    """A row for each of a spectrum's points. `key` has its condition and any `method`."""
    schema = dtypes("example_spectra")
    columns = key | {"task": task, "spectrum_id": spectrum.id}
    columns |= {"wavenumber": spectrum.wavenumber, "intensity": spectrum.intensity}
    names = [name for name in schema if name in columns]
    return pl.DataFrame(
        {name: columns[name] for name in names}, {name: schema[name] for name in names}
    )
