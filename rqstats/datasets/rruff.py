"""RRUFF minerals (Lafuente, Downs, Yang and Stone, 2015): the paper's cohort of raw spectra."""

import hashlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import DisjointSet

from rqstats.core.arrays import Floats
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, some
from rqstats.datasets.download import fetch
from rqstats.datasets.rruff_file import NAME, Record, read_record
from rqstats.io.files import File, file_digest
from rqstats.io.spectra_table import spectra_frame

URL = "https://www.rruff.net/zipped_data_files/raman/{}.zip"
SHA256 = {
    "LR-Raman": "45f95e7003e00c196d5f6d0c326483f9d7a19476b499b4e1afd4048b81d802d7",
    "excellent_oriented": "51b026d8087fd010d6d87b40cb626e486d96e971512a7d62287457672c0e762b",
    "excellent_unoriented": "c244b65856b6c46bcbef125a92500da8d1cef22cfdc6b3d30dcf75077cfb2a73",
    "fair_oriented": "7126e24d174e051d584f6cd054f235c09b8c4ec0a498ecb6f56949ecd140dcd4",
    "fair_unoriented": "23a02af37c792b47310f1bc20906b88ba947c885fe882006de8054925eead787",
    "poor_unoriented": "46f92fa5b229f79a04375b654eceec62b5695a472ea55596e1abe5964e9cc82c",
    "unrated_oriented": "f931603eaa10ae8b94f8b2591d2c8b0fec30e8e92fe17ef64d8c145dda83f7f5",
    "unrated_unoriented": "ecd9dbdc0cd8c559c1aaa077d8bb136cdbe2e8a208d34fcd619bf6405dc2e64b",
}
STUDY = """\
[[task]]
name = "minerals"
kind = "retrieval"
spectra = "spectra.parquet"
target = "class_number"
cluster = "mineral"
group = "group"
task_grid = { start = 204, stop = 1800, step = 2 }
"""

_GRID = np.arange(200.0, 1801.0, 2.0)
_LARGEST_STEP = 3
_COHORT = 3_770


def download(reporter: Reporter) -> list[Path]:
    """Fetch the archives, and warn of any that is no longer the paper's."""
    archives = [fetch(URL.format(name), f"{name}.zip", None, reporter) for name in SHA256]
    if changed := [path.name for path in archives if file_digest(path) != SHA256[path.stem]]:
        reporter.warn(f"The digest of {some(changed)} is not the paper's: RRUFF keeps growing.")
    return archives


def build(files: list[File], reporter: Reporter) -> pl.DataFrame:
    """The spectra table of the minerals that have eligible spectra in two groups."""
    minerals, raw = _read(files, reporter)
    class_number = {name: number for number, name in enumerate(sorted(minerals))}
    gridded = {record.id: values for record in raw if (values := _on_grid(record)) is not None}
    group = _groups(raw, gridded)
    held = defaultdict(set)
    spread = defaultdict(set)
    for record in raw:
        held[group[record.rruff_id]].add(record.mineral)
    eligible = [
        record for record in raw if record.id in gridded and len(held[group[record.rruff_id]]) == 1
    ]
    for record in eligible:
        spread[record.mineral].add(group[record.rruff_id])
    cohort = [record for record in eligible if len(spread[record.mineral]) > 1]
    if not cohort:
        raise InputError("no mineral has eligible raw spectra in two groups. Give more of RRUFF.")
    if len(cohort) != _COHORT:
        reporter.warn(f"The cohort has {len(cohort):,} spectra; the paper's has {_COHORT:,}.")
    ids = [f"rruff_raman_raw::{record.id}" for record in cohort]
    labels = pl.DataFrame(
        {
            "record_id": record.id,
            "source_file": record.source_file,
            "mineral": record.mineral,
            "class_number": class_number[record.mineral],
            "rruff_id": record.rruff_id,
            "group": group[record.rruff_id],
            "laser_nm": record.laser_nm,
        }
        for record in cohort
    )
    spectra = spectra_frame(
        ids, [record.axis for record in cohort], [record.intensity for record in cohort]
    )
    return spectra.hstack(labels)


def _read(files: list[File], reporter: Reporter) -> tuple[set[str], list[Record]]:
    """The minerals of all accepted files, and the raw records by id."""
    # By name, so that an archive beside its unpacked copy counts once.
    named = {
        file.name.name: (file, match) for file in files if (match := NAME.fullmatch(file.name.name))
    }
    minerals = set()
    raw = []
    rejected = []
    with reporter.progress("Reading", len(named)) as advance:
        for name, (file, match) in sorted(named.items()):
            try:
                record = read_record(file, match[1], match[2])
            except InputError as reason:
                rejected.append(f"{name} ({reason})")
            else:
                minerals.add(record.mineral)
                raw += [record] if record.is_raw else []
            advance(1)
    if rejected:
        reporter.warn(f"Rejected {count(len(rejected), 'file')}: {some(rejected, separator='; ')}.")
    return minerals, sorted(raw, key=lambda record: record.id)


def _on_grid(record: Record) -> Floats | None:
    """The intensities on the paper's grid; None for a spectrum that is not eligible."""
    axis = record.axis.astype(np.float64)
    inside = (axis[1:] > _GRID[0]) & (axis[:-1] < _GRID[-1])
    if axis[0] > _GRID[0] or axis[-1] < _GRID[-1] or np.diff(axis)[inside].max() > _LARGEST_STEP:
        return None
    return np.asarray(np.interp(_GRID, axis, record.intensity), np.float32)


def _groups(raw: list[Record], gridded: dict[str, Floats]) -> dict[str, str]:
    """RRUFF ids that share a pin or a spectrum are one group, named after the smallest."""
    linked = DisjointSet(record.rruff_id for record in raw)
    first: dict[object, str] = {}
    for record in raw:
        links: list[object] = [
            *record.pins,
            hashlib.sha256(record.axis.tobytes() + record.intensity.tobytes()).digest(),
        ]
        links += [gridded[record.id].tobytes()] if record.id in gridded else []
        for link in links:
            linked.merge(record.rruff_id, first.setdefault(link, record.rruff_id))
    return {rruff_id: min(members) for members in linked.subsets() for rruff_id in members}
