"""One file of a RRUFF archive, accepted or rejected by the paper's rules."""

import re
from dataclasses import dataclass

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.io.cells import decode
from rqstats.io.files import File

NAME = re.compile(r".*__Raman_Data_(Raw|RAW|Processed)__([0-9a-fA-F]+)\.txt")
_NEEDED = ("NAMES", "RRUFFID", "FILETYPE", "RAMAN WAVELENGTH", "URL")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_ROW = re.compile(rf"({_NUMBER})(?:\s*,\s*|\s+)({_NUMBER})")


@dataclass(frozen=True)
class Record:
    """One accepted file: its spectrum, and what its header says."""

    id: str
    source_file: str
    is_raw: bool
    mineral: str
    rruff_id: str
    laser_nm: str
    pins: set[str]
    axis: Floats
    intensity: Floats


def read_record(file: File, kind: str, code: str) -> Record:
    """`kind` and `code` are from the file's name. An InputError is a rejection."""
    headers: dict[str, set[str]] = {}
    rows = []
    for number, line in enumerate(map(str.strip, decode(file.read()).splitlines()), 1):
        if line.startswith("##"):
            key, _, value = line[2:].partition("=")
            headers.setdefault(key.strip(), set()).add(value.strip())
        elif row := _ROW.fullmatch(line):
            rows.append(row.groups())
        elif line and not line.startswith("#") and (rows or re.match(rf"{_NUMBER}\s*,", line)):
            raise InputError(f"row {number} is malformed")
    for key in _NEEDED:
        if len(headers.get(key, ())) != 1 or headers[key] == {""}:
            raise InputError(f"{key} is empty or has two values")
    mineral, rruff_id, file_type, laser_nm, _ = (min(headers[key]) for key in _NEEDED)
    if file_type.casefold() != f"raman {kind.casefold()}":
        raise InputError("FILETYPE contradicts the name")
    with np.errstate(over="ignore"):
        points = np.array(rows, np.float64).astype(np.float32)
    if len(points) < 2 or not np.isfinite(points).all():
        raise InputError("it has no points, or some that are not finite")
    axis, intensity = np.ascontiguousarray(points[:: 1 if points[0, 0] < points[-1, 0] else -1].T)
    if not (np.diff(axis) > 0).all():
        raise InputError("the axis is not strictly monotonic")
    pins = headers.get("PIN_ID", set()) - {""}
    raw = kind != "Processed"
    return Record(
        f"raw-{code}", file.name.name, raw, mineral, rruff_id, laser_nm, pins, axis, intensity
    )
