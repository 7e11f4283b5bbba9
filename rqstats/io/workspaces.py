"""The hidden folders in which files are written, and what a killed run leaves of them."""

import secrets
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from rqstats.core.errors import InputError, RqstatsWarning

_PREFIX = ".rqstats-writing-"


@contextmanager
def workspace(target: Path, shown: Path | None = None) -> Iterator[Path]:
    """A hidden folder beside the target, so that moving out of it is one rename."""
    # Not mkdtemp: on Windows its files would stay closed to other users after the move.
    work = target.parent / f"{_PREFIX}{secrets.token_hex(4)}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _owning(work, wait=-1):
            try:
                work.mkdir()
                yield work
            finally:
                _clear(work)
    except (OSError, pl.exceptions.ComputeError) as error:  # Polars reports a full disk as either
        fix = "Free some space"
        if isinstance(error, PermissionError):  # as on Windows, while a file is open
            fix = "Close any program that has it open, check its permissions,"
        raise InputError(
            f"{shown or target} cannot be written ({error}). {fix} or choose another place; "
            "what was there is unchanged."
        ) from error


def recover(folder: Path) -> None:
    """Put back the results that killed runs had moved aside here, and clear what they left."""
    for work in {path.with_suffix("") for path in folder.glob(f"{_PREFIX}*")}:
        with suppress(Timeout, OSError), _owning(work, wait=0):
            _clear(work)


@contextmanager
def _owning(work: Path, wait: float) -> Iterator[None]:
    """Hold the workspace's lock, which the system lets go of however a process ends."""
    path = work.with_suffix(".lock")
    with FileLock(path, timeout=wait):
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
    with suppress(OSError):  # Windows deletes no open file
        path.unlink()


def _clear(work: Path) -> None:
    """Delete a workspace, but not the earlier results that nothing has replaced."""
    old = work / "old"
    if (work / "new").exists():
        is_nameless = (old / "manifest.json").exists()  # as 0.2 left them
        for earlier in [old] if is_nameless else old.glob("*"):
            place = work.with_name(earlier.name)
            if is_nameless or place.exists():
                place = work.with_name(f"rqstats-recovered-{work.name.removeprefix(_PREFIX)}")
                warnings.warn(
                    f"An interrupted run's earlier results are in {place}.",
                    RqstatsWarning,
                    stacklevel=1,
                )
            earlier.rename(place)
    shutil.rmtree(work, ignore_errors=True)
