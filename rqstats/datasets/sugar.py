"""Sugar mixtures (Georgiev et al., PNAS 2024): the low-SNR series of the 240 mixture wells."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, blame, within
from rqstats.datasets.download import fetch
from rqstats.io.files import File
from rqstats.io.spectra_table import spectra_frame
from rqstats.io.table import read_file

URL = "https://zenodo.org/api/records/10779223/files/Raw%20data.zip/content"
SHA256 = "0924efd1171416efe14a31108f6ac7a00124d1bfb2a06c4fb22045cc3f2a265b"
STUDY = """\
[[task]]
name = "sugar"
kind = "regression"
spectra = "spectra.parquet"
target = ["sucrose", "fructose", "maltose", "glucose"]
cluster = "well"
fold = "fold"
loss_scale = 0.32
model = "pls_scaled"
"""

_TABLE = "Sugar_Concentrations.csv"
_FILE = re.compile(
    r"Sugar_Concentration_Test_Fast_(\d+)_([A-Z])(\d+)_(\d+)_RD(\d+)_M(\d+)_R(\d+)\.csv"
)
_SUGARS = ("sucrose", "fructose", "maltose", "glucose")
_NO_MIXTURES = ("E1_3", "E2_3", "E3_3", "E4_3", "E5_3")
_WELL_MICROLITRES = 375
_COHORT = 7_680


def download(reporter: Reporter) -> list[Path]:
    """Fetch the archive."""
    return [fetch(URL, "sugar.zip", SHA256, reporter)]


def build(files: list[File], reporter: Reporter) -> pl.DataFrame:
    """The spectra table, sorted by the paper's ids."""
    wells = _wells(files)
    records: dict[str, tuple[str, File]] = {}
    for file in files:
        if match := _FILE.fullmatch(file.name.name):
            sample, row, column, plate, round_, measurement, repeat = match.groups()
            record = (
                f"d4_sugar_low_snr::low_snr-s{sample:0>3}-{row.lower()}{column:0>2}-p{plate:0>2}"
                f"-r{round_:0>2}-m{measurement:0>2}-rep{repeat:0>2}"
            )
            well = f"{row}{column}_{plate}"
            if record in records:
                raise InputError(f"{file.name.name} is there twice. Give one copy of the data.")
            if well in wells["well"]:
                records[record] = well, file
            elif well not in _NO_MIXTURES:
                raise InputError(f"the well of {file.place} is not in {_TABLE}. Copy both again.")
    if not records:
        raise InputError("there are no files Sugar_Concentration_Test_Fast_*.csv. Check the path.")
    if len(records) != _COHORT:
        reporter.warn(f"Found {len(records):,} spectra of mixtures; the paper has {_COHORT:,}.")
    ids = sorted(records)
    spectra = []
    with reporter.progress("Reading", len(ids)) as advance:
        for spectrum_id in ids:
            spectra.append(_spectrum(records[spectrum_id][1]))
            advance(1)
    labels = pl.DataFrame({"well": [records[spectrum_id][0] for spectrum_id in ids]})
    labels = labels.join(wells, on="well", maintain_order="left")
    return spectra_frame(ids, *zip(*spectra, strict=True)).hstack(labels)


def _wells(files: list[File]) -> pl.DataFrame:
    """Each mixture well's fold, and its concentrations in mol/L."""
    file = next((file for file in files if file.name.name == _TABLE), None)
    if file is None:
        raise InputError(f"there is no {_TABLE}. Name the archive, or the folder that holds it.")
    volumes = {f"{sugar} [ul]": sugar for sugar in _SUGARS}
    table = read_file(file, ["Cell Number", *volumes])
    their_names = table.require(["Cell Number", *volumes])
    numbers = table.numbers(their_names[name] for name in volumes)
    wells = pl.DataFrame(
        {"well": table.texts(their_names["Cell Number"])}
        | {
            sugar: numbers[their_names[name]].to_numpy() / _WELL_MICROLITRES
            for name, sugar in volumes.items()
        }
    )
    table.refuse()
    mixtures = wells.filter(~pl.col("well").is_in(_NO_MIXTURES))
    return mixtures.select("well", (pl.int_range(pl.len()) % 5).alias("fold"), *_SUGARS)


def _spectrum(file: File) -> tuple[Floats, Floats]:
    """One file's axis and intensities."""
    with within(file.place), blame("this is not one of the archive's spectra. Copy it again"):
        types = {"cm-1": pl.Float64, "Intensity": pl.Float64}
        table = pl.read_csv(file.read(), columns=list(types), schema_overrides=types)
    # The last row holds only metadata. The paper rounds to float32.
    points = table.filter(pl.any_horizontal(pl.all().is_not_null()))
    axis, intensity = (points[name].to_numpy().astype(np.float32) for name in types)
    return axis, intensity
