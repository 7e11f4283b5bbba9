"""What may be replaced: only what rqstats wrote, as it wrote it, and is not reading."""

import io
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.core.errors import InputError, quoted
from rqstats.io.files import file_digest, frame_digest, has_digest
from rqstats.io.manifest import MANIFEST

_DISPOSABLE = (".DS_Store", "Thumbs.db", "desktop.ini")


def check_not_read(target: Path, inputs: Iterable[Path]) -> None:
    """Refuse a target that is an input, or that holds one."""
    for path in inputs if target.exists() else ():
        real = path.resolve()
        if any(folder.exists() and folder.samefile(target) for folder in (real, *real.parents)):
            raise InputError(
                f"{path} is an input, and writing {target} would destroy it. Choose another place "
                "with -o."
            )


def check_replaceable(target: Path, new: Mapping[str, Any], inputs: Iterable[Path] = ()) -> None:
    """Refuse a place that holds anything but an earlier, unchanged folder like the `new` one.

    `new` is its manifest, as far as that is known yet.
    """
    kind = new["kind"]
    if not target.exists():
        nearest = next(parent for parent in target.absolute().parents if parent.exists())
        if not nearest.is_dir():
            raise InputError(
                f"{target} cannot be made: {nearest} is a file. Choose another with -o."
            )
        return
    if not target.is_dir() or target.resolve() == Path.cwd():
        what = "the current folder" if target.is_dir() else "a file"
        raise InputError(f"{target} is {what}. Name a new folder with -o.")
    check_not_read(target, inputs)
    try:
        manifest = json.loads((target / MANIFEST).read_bytes())
        ours = {MANIFEST: "", **manifest["files"]} if manifest["kind"] == kind else {}
    except (OSError, ValueError, KeyError, TypeError):
        ours = {}
    if foreign := [name for name in _files(target) if name not in ours]:
        raise InputError(
            f"{target} holds files that rqstats did not write as {kind} ({quoted(foreign)}), "
            "so it is left alone. Move them, or choose another folder with -o."
        )
    if changed := edited(target, {name: digest for name, digest in ours.items() if digest}):
        raise InputError(
            f"{target} holds files that have changed since rqstats wrote them ({quoted(changed)}), "
            "so it is left alone. Move or delete them, or choose another folder with -o."
        )
    if "model.json" in ours:
        _check_same_model(target, manifest, new)


def _check_same_model(target: Path, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    """Only a model for the same setup may replace a model."""
    fix = "so it is left alone. Choose another folder with -o, or delete it."
    if "model" not in new:
        raise InputError(f"{target} holds a model, which only `fit` replaces, {fix}")
    moved_elsewhere = old["settings"]["to"] != new["settings"]["to"]
    if moved_elsewhere or ("study" in new and _setups(old) != _setups(new)):
        setups = quoted(_setups(old)) or "its home setup"
        raise InputError(f"{target} holds the model for {setups}, and this is for another, {fix}")


def _setups(manifest: Mapping[str, Any]) -> list[str]:
    """Those that a model is for, if its study names them."""
    moved_to = manifest["settings"]["to"]
    return [moved_to] if moved_to else sorted(manifest["study"]["tasks"][0].get("home", ()))


def edited(folder: Path, known: dict[str, str]) -> list[str]:
    """The files whose digests are not the known ones."""
    present = (name for name in _files(folder) if name in known)
    return [name for name in present if not has_digest(folder / name, known[name])]


def _files(folder: Path) -> list[str]:
    """The paths within the folder, without what systems leave there."""
    return sorted(
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if (path.is_symlink() or not path.is_dir()) and path.name not in _DISPOSABLE
    )


def digests(folder: Path) -> dict[str, str]:
    """Of every file in the folder, by its path there."""
    return {name: file_digest(folder / name) for name in _files(folder)}


def spectra_mark(spectra: pl.DataFrame) -> dict[str, str]:
    """Parquet metadata that shows a spectra table to be ours, with the labels that we gave it."""
    labels = spectra.select(name for name, dtype in spectra.schema.items() if not dtype.is_nested())
    return {"rqstats": frame_digest(labels.select(pl.all().exclude(pl.Binary, pl.Duration)))}


def check_spectra_replaceable(target: Path, spectra: pl.DataFrame) -> None:
    """Refuse to write over a file that we did not write, or whose labels were edited."""
    if not target.exists():
        return
    try:
        data = io.BytesIO(target.read_bytes() if target.is_file() else b"")
        mark = pl.read_parquet_metadata(data).get("rqstats")
        old = pl.read_parquet(data)
        ours = mark == spectra_mark(old)["rqstats"] or old.equals(spectra)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        ours = target.is_file() and not target.stat().st_size
    if not ours:
        raise InputError(
            f"{target} is not a table as rqstats wrote it, so it is left alone. Delete it, or "
            "choose another name with -o."
        )
