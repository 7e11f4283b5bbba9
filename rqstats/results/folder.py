"""The folder that stores results."""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from rqstats import __version__
from rqstats.core.errors import InputError, refuse
from rqstats.io.files import has_digest, on_disk
from rqstats.io.manifest import MANIFEST, matches_its_digest
from rqstats.io.output import check_format, whole_folder, write_csv
from rqstats.io.table import read_typed
from rqstats.io.workspaces import recover
from rqstats.results.upgrade import upgraded
from rqstats.schemas.result_tables import INFERENCE_TABLES, RESULT_TABLES, Parts, Tables
from rqstats.schemas.tables import checked

FORMAT_VERSION = 4
KIND = "results"
MODEL_FILES = ("model.json", "model.npz")
STUDY_FILE = "study.toml"  # of a `fit` without one; it is there to be edited
SPECTRA_FILE = "spectra.parquet"
_PACKAGES = ("numba", "numpy", "pandera", "polars", "scikit-learn", "scipy")
_MANIFEST_FIELDS = {"settings": dict, "warnings": list, "versions": dict, "files": dict}


def new_manifest(command: str, **fields: Any) -> dict[str, Any]:
    """The manifest of what that command has made, with the versions of the packages."""
    versions = {"rqstats": __version__} | {name: version(name) for name in _PACKAGES}
    return {
        "kind": KIND,
        "format_version": FORMAT_VERSION,
        "command": command,
        **fields,
        "versions": versions,
    }


@contextmanager
def writing(
    results: Tables, manifest: dict[str, Any], folder: Path, format: str, fresh: bool
) -> Iterator[Path]:
    """Write the tables, and yield the unfinished folder so that more can be added.

    Nobody has had `fresh` results to edit, so their inference tables need no second check.
    """
    check_format(format)
    with whole_folder(folder, manifest, results._inputs) as new:
        for name in results.names:
            path = new / f"{name}.parquet"
            if name in vars(results):
                is_checked = fresh and name in INFERENCE_TABLES
                checked(name, results.table(name), values=not is_checked).write_parquet(path)
            else:
                _write_parts(name, results._parts[name], path)
            if format == "csv" and name != "perturbed":  # CSV has no lists
                write_csv(pl.scan_parquet(path, glob=False), path.with_suffix(".csv"))
        for name, content in results._model_files.items():
            (new / name).write_bytes(content)
        yield new


def _write_parts(name: str, parts: Parts, path: Path) -> None:
    """Check and write a large table a part at a time, so that it is never held whole."""
    scratch = path.with_suffix(".parts")
    scratch.mkdir()
    paths = []
    for number, part in enumerate(parts()):
        paths.append(scratch / str(number))
        checked(name, part).write_parquet(paths[-1], compression="lz4")
    rows = 256 if name == "perturbed" else None  # a row group is held in memory whole
    pl.scan_parquet(paths, glob=False).sink_parquet(path, row_group_size=rows)
    shutil.rmtree(scratch)


def read_folder(
    folder: Path, wanted: Collection[str] = RESULT_TABLES, check: bool = True
) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    """Those of the inference tables and of the `wanted` that are there, and the manifest.

    With `check`, nothing in the folder may have been edited, and every value must fit its schema.
    """
    manifest = read_manifest(folder)
    if check:
        refuse(folder, altered(folder, [".parquet"], missing=False))
    stored = [name for name in RESULT_TABLES if f"{name}.parquet" in manifest["files"]]
    tables = {}
    for name in (name for name in stored if name in (*INFERENCE_TABLES, *wanted)):
        path = folder / f"{name}.parquet"
        tables[name] = checked(name, read_typed(on_disk(path)), path, values=check)
    return tables, manifest


def read_model_files(folder: Path, manifest: dict[str, Any], *others: str) -> dict[str, bytes]:
    """The contents of the files that hold the folder's model, if it has one, and `others`."""
    names = [name for name in MODEL_FILES if name in manifest["files"]]
    if names:
        refuse(folder, altered(folder, [".json", ".npz"]))
    names += [name for name in others if name in manifest["files"] and (folder / name).exists()]
    return {name: (folder / name).read_bytes() for name in names}


def altered(
    folder: Path, suffixes: Collection[str] | None = None, missing: bool = True
) -> list[str]:
    """A sentence for the manifest, and each file with these suffixes, that is not as written."""
    manifest = read_manifest(folder)
    changed = "has changed since rqstats wrote it. Restore it, or run the analysis again."
    sentences = []
    is_sealed = "digest" in manifest or manifest["format_version"] >= 3
    if is_sealed and not matches_its_digest(folder):
        sentences.append(f"{MANIFEST} {changed}")
    known = {f"{name}.parquet": "" for name in INFERENCE_TABLES if not is_sealed} | manifest[
        "files"
    ]
    present = {
        path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()
    }
    for name, digest in known.items():
        if name == STUDY_FILE or (suffixes is not None and Path(name).suffix not in suffixes):
            continue
        if name in present and not has_digest(present[name], digest):
            sentences.append(f"{name} {changed}")
        elif name not in present and missing:
            sentences.append(f"{name} is missing. Restore it.")
    return sentences


def read_manifest(folder: Path) -> dict[str, Any]:
    """The folder's manifest in today's terms. A damaged or newer one is refused."""
    path = folder / MANIFEST
    if not folder.exists():
        recover(folder.parent)
    if not path.is_file():
        raise InputError(
            f"{folder} is not a result folder: it has no {MANIFEST}. "
            "Name a folder that rqstats wrote with -o."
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
    try:
        return upgraded(manifest)
    except (AttributeError, KeyError, TypeError) as error:
        raise damaged from error
