"""WITec TrueMatch: a header and two columns for each spectrum."""

import numpy as np
import polars as pl

from rqstats.core.errors import InputError
from rqstats.io.cells import Cells
from rqstats.io.numbers import to_numbers
from rqstats.readers.found import Found, one_unit, own_names
from rqstats.readers.text.block import Block, find_block
from rqstats.readers.vocabulary import unit_in


def _sections(cells: Cells) -> pl.Series:
    """Each row's first cell in lower case, which may name a section."""
    return cells.column(np.arange(len(cells)), 0).str.to_lowercase()


def is_truematch(cells: Cells) -> bool:
    """Whether the file has TrueMatch's sections."""
    return {"[spectrumheader]", "[spectrumdata]"} <= set(cells.text.head(2000).str.to_lowercase())


def read(cells: Cells) -> Found:
    """Each spectrum, with its title and its laser line."""
    firsts = _sections(cells)
    block = find_block(cells)
    starts = (firsts == "[spectrumheader]").arg_true().to_list()
    spectra = []
    headers = []
    for start, stop in zip(starts, [*starts[1:], len(cells)], strict=True):
        data = start + int((firsts[start:stop] == "[spectrumdata]").arg_max() or 0)
        lines = (cells.separator.join(cells.row(row)).partition("=") for row in range(start, data))
        headers.append({key.strip().lower(): value.strip() for key, _, value in lines})
        spectra.append(_points(block, data, stop, headers[-1].get("spectrumsize")))
    labels = [pl.Series("name", [header.get("title", "") for header in headers])]
    for name in "xyz":
        stated = pl.Series(name, [header.get(f"position{name}", "") for header in headers])
        labels += [to_numbers(stated)] * any(stated)
    lasers = to_numbers(pl.Series([header.get("excitationwavelength", "") for header in headers]))
    kinds = (header.get("xdatakind", "") for header in headers)
    return Found.of(
        spectra,
        one_unit(unit_in(kind) or kind or None for kind in kinds),
        "WITec TrueMatch",
        names=own_names(labels) if len(spectra) > 1 and "" not in labels[0] else None,
        labels=labels,
        lasers_nm=lasers.fill_null(0).to_list(),
    )


def _points(block: Block, data: int, stop: int, size: str | None) -> tuple[object, object]:
    """The axis and intensities after row `data`, which must be as many as `size` says."""
    rows = np.arange(data + 1, stop)
    cells = block.cells
    if size not in (None, str(len(rows))) or set(cells.widths[rows]) != {2}:
        raise InputError(
            f"the spectrum after row {cells.lines[data]} does not have {size or 'its'} rows of "
            "two numbers. Export it again."
        )
    axis, intensity = block.numbers(rows, np.arange(2)).T
    return axis, intensity
