"""Bacteria-ID (Ho et al., Nature Communications 2019): thirty isolates."""

import hashlib
import io
from pathlib import Path

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, blame, quoted, within
from rqstats.datasets.download import fetch
from rqstats.io.files import File, walk

URL = "https://www.dropbox.com/sh/gmgduvzyl5tken6/AABtSWXWPjoUBkKyC2e7Ag6Da?dl=1"
# Dropbox packs the zip on request, so its members are checked and not the zip.
SHA256 = {
    "wavenumbers.npy": "22e11b897a4a7ddbf1dfe3a8067ff68906655cde569a667f7978636760d104f7",
    "X_reference.npy": "80040a919a6346b410745322b5593227823c77fb9ea4ae9b4bf7f4aef2a07e45",
    "y_reference.npy": "f7458e2a5256ae828c6c00d93cd5e6b9f7d04a455860c77382408b04943ac85f",
    "X_finetune.npy": "361acaf2fa8fe868c90c33d3321a6045c1ea6be915c5dafae8a3d41a9bb900ad",
    "y_finetune.npy": "aece34e11169d5cd9d13124b666d3e4d69f38f582817bcf66218abf6a9d55edb",
    "X_test.npy": "ec43c85b44bf71ed6fabfcb4ddfde3d751d85e5a96be1fed9bb2b9ab1cd1f6e4",
    "y_test.npy": "aece34e11169d5cd9d13124b666d3e4d69f38f582817bcf66218abf6a9d55edb",
}
_TASK = """\
[[task]]
name = "bacteria_{}"
kind = "classification"
spectra = "spectra.parquet"
target = "isolate"
cluster = "isolate"
model = "logistic"
"""
STUDY = "\n".join(
    [
        _TASK.format("full") + 'role = "role_all"\nprotocols = ["fixed"]\n',
        *(
            _TASK.format(shots) + f'role = "role_few_shot"\nshots = {shots}\n'
            for shots in (5, 10, 20)
        ),
    ]
)
_VALIDATION = 10


def download(reporter: Reporter) -> list[Path]:
    """Fetch the archive, and check its members against the paper's digests."""
    archive = fetch(URL, "bacteria.zip", None, reporter)
    with within(f"{archive} (delete it to download it again)"):
        if changed := _changed(_members(list(walk(archive)))):
            raise InputError(f"{quoted(changed)} do not have the paper's digests.")
    return [archive]


def build(files: list[File], reporter: Reporter) -> pl.DataFrame:
    """The spectra table, with the roles of the paper's full and few-shot tasks."""
    members = _members(files)
    if changed := _changed(members):
        reporter.warn(f"{quoted(changed)} differ from the paper's files, so results may differ.")
    axis = _array(members["wavenumbers.npy"]).ravel()
    parts = [_part(name, members, axis) for name in ("finetune", "reference", "test")]
    part = pl.col("part")
    isolate = pl.col("isolate")
    among_last = pl.int_range(pl.len()).reverse().over(part, isolate) < _VALIDATION
    return pl.concat(parts).with_columns(
        role_all=pl.when((part == "finetune") & among_last)
        .then(pl.lit("validation"))
        .otherwise(part.replace({"finetune": "train", "reference": "train"})),
        role_few_shot=part.replace({"finetune": "train", "reference": "unused"}),
    )


def _members(files: list[File]) -> dict[str, File]:
    """The archive's seven arrays, by their file names."""
    members = {file.name.name: file for file in files if file.name.name in SHA256}
    if absent := [name for name in SHA256 if name not in members]:
        raise InputError(f"there is no {quoted(absent)}. Name the archive, or its unpacked folder.")
    return members


def _changed(members: dict[str, File]) -> list[str]:
    """The names of the members that do not have the paper's digests."""
    return [
        name
        for name, digest in SHA256.items()
        if hashlib.sha256(members[name].read()).hexdigest() != digest
    ]


def _array(file: File) -> Floats:
    """Rounded to float32, as in the paper."""
    with within(file.place), blame("this is not a NumPy array of numbers. Copy it again"):
        return np.asarray(np.load(io.BytesIO(file.read()), allow_pickle=False), np.float32)


def _part(name: str, members: dict[str, File], axis: Floats) -> pl.DataFrame:
    """The spectra table of one of the archive's three parts."""
    x = _array(members[f"X_{name}.npy"])
    y = _array(members[f"y_{name}.npy"]).ravel()
    if x.shape != (len(y), len(axis)) or not (y % 1 == 0).all():
        raise InputError(
            f"X_{name}.npy has the shape {x.shape}. It needs a row for each of the {len(y):,} "
            f"whole numbers in y_{name}.npy, and {len(axis):,} points. Copy the files again."
        )
    ascending = slice(None, None, -1 if axis[0] > axis[-1] else 1)
    return pl.DataFrame(
        {
            "spectrum_id": [f"bacteria_id_reference::{name}-{row:06d}" for row in range(len(x))],
            "wavenumber": pl.Series(np.tile(axis[ascending], (len(x), 1))).arr.to_list(),
            "intensity": pl.Series(np.ascontiguousarray(x[:, ascending])).arr.to_list(),
            "isolate": y.astype(np.int64),
            "part": name,
        }
    )
