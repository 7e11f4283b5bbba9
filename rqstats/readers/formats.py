"""Which module reads which file. Each has `read(data, choices)`, and is loaded when needed."""

import atexit
import io
import warnings
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from rqstats.core.errors import InputError, blame, sendable_errors
from rqstats.readers.found import Choices, Found


class Format(NamedTuple):
    """A file format, and the module under `vendor` that reads it."""

    name: str
    module: str
    suffixes: tuple[str, ...]
    apart: bool = False  # its library may hang or crash on a damaged file


FORMATS = (
    Format("JCAMP-DX", "jcamp", (".jdx", ".dx", ".jcamp", ".jcm")),
    Format("SPC", "spc", (".spc",)),
    Format("WDF", "wdf", (".wdf",)),
    Format("OPUS", "opus", (".0",), apart=True),
    Format("SPA", "spa", (".spa",), apart=True),
    Format("SPE", "spe", (".spe",), apart=True),
    Format("SIF", "sif", (".sif",), apart=True),
    Format("MATLAB", "matlab", (".mat",), apart=True),
    Format("LabSpec XML", "labspec", (".xml",)),
    Format("NumPy", "npy", (".npy", ".npz")),
    Format("RData", "r_objects", (".rdata", ".rda")),
)
# What is not read, and its makers' way to something that is.
_UNREAD = {
    (".l6s", ".l6m", ".l6v", ".ngs", ".ngc"): ("Horiba LabSpec's own", "text, XML or SPC"),
    (".tvf", ".tvb"): ("TriVista's own", "text"),
    (".wip", ".wid"): ("WITec's project", "a text table, SPC or MATLAB"),
    (".wxd",): ("Renishaw's old", "WDF, text or SPC"),
    (".spg", ".srs"): ("OMNIC's group or series", "SPA, CSV or JCAMP-DX"),
    (".sp", ".fsm"): ("PerkinElmer's own", "CSV, SPC or JCAMP-DX"),
    (".jws",): ("JASCO's own", "text or JCAMP-DX"),
    (".h5", ".hdf5", ".hspy", ".nxs"): ("the HDF5", "CSV, .npz or Parquet"),
    (".xls", ".ods", ".opj", ".opju"): ("a spreadsheet", "xlsx or CSV"),
}
_SECONDS = 8
_BYTES_A_SECOND = 10**6


def format_of(suffix: str) -> Format | None:
    """The format that has this ending, if any."""
    suffix = ".0" if suffix[1:].isdecimal() else suffix  # OPUS numbers its files
    return next((candidate for candidate in FORMATS if suffix in candidate.suffixes), None)


def why_unread(suffix: str) -> str | None:
    """For a known format of spectra that has no reader here."""
    for suffixes, (whose, instead) in _UNREAD.items():
        if suffix in suffixes:
            return (
                f"{suffix} is {whose} format, which rqstats does not read. Export it as {instead}."
            )
    return None


def read_format(format: Format, data: bytes, choices: Choices) -> Found:
    """The spectra in these bytes. Any failure of the reader becomes an input error."""
    if not format.apart:
        return _read(format, data, choices)
    try:
        _worker().submit(_load, format).result()
        work = _worker().submit(_read, format, data, choices)
        found: Found = work.result(_SECONDS + len(data) / _BYTES_A_SECOND)
    except (TimeoutError, BrokenExecutor, KeyboardInterrupt) as error:
        _worker().shutdown(kill_workers=True)
        _worker.cache_clear()
        if isinstance(error, KeyboardInterrupt):
            raise
        raise InputError(f"{_advice(format)} (its reader hung or crashed).") from error
    return found


@cache
def _worker() -> Any:
    """The process in which libraries that may hang or crash read files."""
    from joblib.externals.loky import ProcessPoolExecutor

    worker = ProcessPoolExecutor(1, timeout=30)
    atexit.register(worker.shutdown)
    return worker


def _advice(format: Format) -> str:
    """What to say of a file that its reader cannot take."""
    return f"this {format.name} file is damaged or of a kind not known. Export it again, or as text"


def _load(format: Format) -> None:
    """Import the format's reader, so that this does not count against its time."""
    import_module(f"rqstats.readers.vendor.{format.module}")


@sendable_errors()
def _read(format: Format, data: bytes, choices: Choices) -> Found:
    """Call the format's reader, with its remarks silenced and its failures named."""
    read = import_module(f"rqstats.readers.vendor.{format.module}").read
    remarks = io.StringIO()
    with blame(_advice(format)), redirect_stdout(remarks), redirect_stderr(remarks):
        try:
            with warnings.catch_warnings(action="ignore"):
                found: Found = read(data, choices)
        except MemoryError as error:  # a damaged size, far more often than a file that large
            raise InputError(f"{_advice(format)} (it asks for too much memory).") from error
    return found
