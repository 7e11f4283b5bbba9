"""JCAMP-DX, Galactic SPC and Renishaw WDF, through their maintained readers."""

import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from rqstats.errors import InputError, blame
from rqstats.io.cells import decode
from rqstats.io.instruments.found import Found
from rqstats.io.instruments.vocabulary import unit_in


@contextmanager
def _reading(format: str) -> Iterator[io.StringIO]:
    """These readers print their complaints, so the output is kept."""
    printed = io.StringIO()
    advice = f"this {format} file cannot be read. Export it again, or as text"
    with blame(advice), redirect_stdout(printed), redirect_stderr(printed):
        yield printed


def _found(format: str, spectra: list[tuple[Any, Any]], unit: str) -> Found:
    axes, intensities = ([np.array(one[at], np.float64) for one in spectra] for at in (0, 1))
    unsaid = not unit or "arb" in unit.lower()
    return Found(axes, intensities, None if unsaid else unit_in(unit) or unit, format)


def read_jcamp(data: bytes) -> Found:
    import jcamp

    lines = io.StringIO(decode(data), newline=None).readlines()
    with _reading("JCAMP-DX") as printed:
        document = jcamp.read(lines)
        blocks = document.get("children") or [document]
        spectra = [(block["x"], block["y"]) for block in blocks]
        units = {str(block.get("xunits", "")) for block in blocks}
    if complaint := printed.getvalue().strip():
        raise InputError(f"its own checks fail ({complaint.splitlines()[0]}). Export it again.")
    if any(block.get("npoints", len(block["y"])) != len(block["y"]) for block in blocks):
        raise InputError("it does not hold as many points as NPOINTS says. Export it again.")
    if len(units) > 1:
        raise InputError("its blocks have different axis units. Export them separately.")
    return _found("JCAMP-DX", spectra, units.pop())


def read_spc(data: bytes) -> Found:
    from spc_io import SPC

    with _reading("SPC"):
        document = SPC.from_bytes_io(io.BytesIO(data))
        spectra = [(one.xarray, one.yarray) for one in document]
        unit = str(document.xtype).removeprefix("X")
    return _found("SPC", spectra, _SPC_UNITS.get(unit, unit))


def read_wdf(data: bytes) -> Found:
    from renishawWiRE import WDFReader

    # This reader takes a path, and the file may have come from a zip.
    with _reading("WDF"), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spectra.wdf")
        path.write_bytes(data)
        document = WDFReader(str(path))
        document.close()
        rows = np.reshape(document.spectra, (-1, document.point_per_spectrum))[: document.count]
        spectra = [(document.xdata, row) for row in rows]
        unit = str(document.xlist_unit.name)
    return _found("WDF", spectra, _WDF_UNITS.get(unit, unit))


_SPC_UNITS = {"RAMANS": "cm-1", "WAVEN": "cm-1", "NMETR": "nm", "CHANL": "pixel", "DIODE": "pixel"}
_WDF_UNITS = {"Wavelength": "nm", "Wavenumber": "nm"}  # the reader's "Wavenumber" is in nm
READERS: dict[str, Callable[[bytes], Found]] = {
    **dict.fromkeys((".jdx", ".dx", ".jcamp", ".jcm"), read_jcamp),
    ".spc": read_spc,
    ".wdf": read_wdf,
}
