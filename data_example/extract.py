"""Make spectra.parquet from the wheel that `pip download ramanbiolib==1.0.0.post5` gives.

python data_example/extract.py ramanbiolib-1.0.0.post5-py3-none-any.whl
"""

import sys
import zipfile
from pathlib import Path

import polars as pl


def extract(wheel: Path) -> pl.DataFrame:
    """The spectra of the molecules that occur more than once."""
    with zipfile.ZipFile(wheel) as archive:
        library = pl.read_csv(archive.read("ramanbiolib/db/raman_spectra_db.csv"))
    numbers = pl.List(pl.Float64)
    return library.filter(pl.col("component").is_duplicated()).select(
        spectrum_id=pl.format("ramanbiolib-{}", pl.col("id").cast(pl.String).str.zfill(3)),
        molecule="component",
        wavenumber=pl.col("wavenumbers").str.json_decode(numbers),
        intensity=pl.col("intensity").str.json_decode(numbers),
    )


if __name__ == "__main__":
    target = Path(__file__).with_name("spectra.parquet")
    extract(Path(sys.argv[1])).write_parquet(target, compression_level=19)
