"""Results, and the folder that stores them."""

import json
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from rqstats import __version__
from rqstats.errors import InputError
from rqstats.io.files import on_disk
from rqstats.io.output import MANIFEST, check_format, whole_folder, write_csv
from rqstats.io.table import read_typed
from rqstats.schemas.tables import checked

FORMAT_VERSION = 1
KIND = "results"
STATISTIC_TABLES = (
    "estimates",
    "contrasts",
    "verdicts",
    "protocol_effects",
    "interactions",
    "ag_shares",
    "oc_pairs",
    "responses",
)
INFERENCE_TABLES = ("observations", *STATISTIC_TABLES)
RUN_TABLES = ("fits", "example_spectra", "metrics", "outcomes", "perturbed")
_PACKAGES = ("numba", "numpy", "pandera", "polars", "scikit-learn", "scipy", "statsmodels")
_MANIFEST_FIELDS = {"settings": dict, "warnings": list, "versions": dict, "files": dict}

# A large table is made a part at a time, when it is written or first used.
Parts = Callable[[], Iterable[pl.DataFrame]]


class Results:
    """The tables of an analysis, as Polars frames, and its `manifest`.

    The tables that only `run` makes are None otherwise.
    """

    observations: pl.DataFrame
    estimates: pl.DataFrame
    contrasts: pl.DataFrame
    verdicts: pl.DataFrame
    protocol_effects: pl.DataFrame
    interactions: pl.DataFrame
    ag_shares: pl.DataFrame
    oc_pairs: pl.DataFrame
    responses: pl.DataFrame
    fits: pl.DataFrame | None
    example_spectra: pl.DataFrame | None
    metrics: pl.DataFrame | None
    outcomes: pl.DataFrame | None
    perturbed: pl.DataFrame | None

    def __init__(
        self, tables: Mapping[str, pl.DataFrame | Parts], manifest: dict[str, Any]
    ) -> None:
        self.manifest = manifest
        self._parts = {name: table for name, table in tables.items() if callable(table)}
        for name in (*INFERENCE_TABLES, *RUN_TABLES):
            if name not in self._parts:
                setattr(self, name, tables.get(name))

    def __getattr__(self, name: str) -> pl.DataFrame:
        if name not in vars(self).get("_parts", ()):
            raise AttributeError(f"Results has no table {name!r}")
        table = pl.concat(checked(name, part) for part in self._parts[name]())
        setattr(self, name, table)
        del self._parts[name]
        return table

    def write(self, folder: str | PathLike[str], *, format: str = "parquet") -> None:
        """Write a result folder, replacing an earlier one. `format="csv"` adds CSV copies."""
        with writing(self, Path(folder), format):
            pass

    def __repr__(self) -> str:
        from rqstats.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from rqstats.summary import as_html

        return as_html(self)


def new_manifest(**fields: Any) -> dict[str, Any]:
    versions = {"rqstats": __version__} | {name: version(name) for name in _PACKAGES}
    return {"kind": KIND, "format_version": FORMAT_VERSION, **fields, "versions": versions}


@contextmanager
def writing(results: Results, folder: Path, format: str) -> Iterator[Path]:
    """Write the tables, and yield the unfinished folder so that more can be added."""
    check_format(format)
    with whole_folder(folder, results.manifest) as new:
        for name in (*INFERENCE_TABLES, *RUN_TABLES):
            path = new / f"{name}.parquet"
            if name in results._parts:
                _write_parts(name, results._parts[name], path)
            elif (table := getattr(results, name)) is not None:
                checked(name, table).write_parquet(path)
            if format == "csv" and path.exists() and name != "perturbed":  # CSV has no lists
                write_csv(pl.scan_parquet(path, glob=False), path.with_suffix(".csv"))
        yield new


def _write_parts(name: str, parts: Parts, path: Path) -> None:
    scratch = path.with_suffix(".parts")
    scratch.mkdir()
    paths = []
    for number, part in enumerate(parts()):
        paths.append(scratch / str(number))
        checked(name, part).write_parquet(paths[-1], compression="lz4")
    rows = 256 if name == "perturbed" else None  # a row group is held in memory whole
    pl.scan_parquet(paths, glob=False).sink_parquet(path, row_group_size=rows)
    shutil.rmtree(scratch)


def read_results(folder: str | PathLike[str]) -> Results:
    """Open a result folder, and check every table against its schema."""
    return read_folder(Path(folder), RUN_TABLES)


def read_folder(folder: Path, run_tables: Collection[str] = (), check: bool = True) -> Results:
    manifest = read_manifest(folder)
    stored = [name for name in run_tables if f"{name}.parquet" in manifest["files"]]
    tables = {}
    for name in (*INFERENCE_TABLES, *stored):
        path = folder / f"{name}.parquet"
        tables[name] = checked(name, read_typed(on_disk(path)), path, values=check)
    return Results(tables, manifest)


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder} is not a result folder: it has no {MANIFEST}. "
            "Name a folder that `rqstats infer` or `rqstats run` wrote."
        )
    damaged = InputError(f"{path} is not the manifest of a result folder. Run the analysis again.")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        newer = manifest["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise damaged from error
    if newer:
        raise InputError(
            f"{folder} has format version {manifest['format_version']}, from a newer rqstats; "
            f"this one reads up to version {FORMAT_VERSION}. Upgrade rqstats."
        )
    if not all(isinstance(manifest.get(key), kind) for key, kind in _MANIFEST_FIELDS.items()):
        raise damaged
    return manifest
