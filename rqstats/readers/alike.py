"""Read many small text files at once, where they are laid out as one that was read in full."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.core.spectrum import LARGEST_INTENSITY
from rqstats.readers.found import Choices, Found
from rqstats.readers.text.shapes import is_axis_like, leading_labels
from rqstats.readers.units import in_raman_shift

LARGEST_BYTES = 2**20
_OF_NUMBERS = b"0123456789+-eE"
_HEADER = re.compile(rb"(?:.*[^-+\d\s.,;eE].*\n(?:[ \t\r]*\n)*)*")
_DIGITS = re.compile(rb"\d+")
# A mark that cannot separate thousands, and so shows that none does.
_DECIMAL = re.compile(rb"\.(\d{1,2}|\d{4,})(?!\d)|\d{4}\.|(?<!\d)0\.")
_BETWEEN_FILES = b"\ninf\n"

Pair = tuple[Floats, Floats]  # an ascending axis in cm-1, and intensities


@dataclass(frozen=True)
class Layout:
    """A header, and under it nothing but rows of numbers."""

    header: bytes
    separator: bytes
    mark: bytes
    width: int

    def _body(self, data: bytes) -> tuple[bytes, int]:
        """A number a line, and the number of rows; none if the file is laid out otherwise."""
        *header, body = data.split(b"\n", self.header.count(b"\n"))
        body = body.strip(b"\r\n")
        rows = body.count(b"\n") + 1
        frame = body.translate(None, _OF_NUMBERS + self.mark + b" \r") + b"\n"
        if frame != (self.separator.strip(b" ") * (self.width - 1) + b"\n") * rows:
            return b"", 0
        if _DIGITS.sub(b"", b"\n".join([*header, b""])) != _DIGITS.sub(b"", self.header):
            return b"", 0
        body = body.translate(bytes.maketrans(self.mark + self.separator + b" ", b".\n\n"), b"\r")
        is_clear = b"." not in body or _DECIMAL.search(
            body[:99] + b"\n" + body[-99:].partition(b"\n")[2]
        )
        return (body, rows) if is_clear else (b"", 0)

    def tables(self, files: Sequence[bytes]) -> Iterator[Floats | None]:
        """Each file's numbers, from one call of the parser."""
        bodies, heights = zip(*map(self._body, files), strict=True)
        text = _BETWEEN_FILES.join([b"0", *bodies, b""])
        column = pl.read_csv(
            text, has_header=False, schema={"": pl.Float64}, ignore_errors=True, quote_char=None
        )
        numbers = column.to_series().drop_nulls().to_numpy()
        ends = np.flatnonzero(np.isinf(numbers))
        if len(ends) != len(files) + 1:  # a number of their own is too large
            ends = np.zeros(len(files) + 1, int)
        for start, stop, rows in zip(ends[:-1] + 1, ends[1:], heights, strict=True):
            is_whole = rows and stop - start == rows * self.width
            yield numbers[start:stop].reshape(rows, -1) if is_whole else None


@dataclass(frozen=True)
class Precedent:
    """A file that the full reader took for one spectrum, and the columns that it took."""

    layout: Layout
    columns: tuple[int, int]  # of the axis and the intensities
    found: Found
    choices: Choices

    @classmethod
    def of(cls, data: bytes, found: Found, choices: Choices) -> "Precedent | None":
        """None unless reading the plain numbers gives just what the full reader found."""
        if len(found.axes) != 1 or found.labels or found.left_out or found.names or choices.axis:
            return None
        header = data[: _HEADER.match(data).end()]  # type: ignore[union-attr]
        first = data[len(header) :].partition(b"\n")[0].strip()
        for separator, mark in product((b",", b";", b"\t", b" "), (b".", b",")):
            width = len(first.split(separator.strip(b" ") or None))
            if separator == mark or width < 2:
                continue
            layout = Layout(header, separator, mark, width)
            if (table := next(layout.tables([data]))) is not None:
                axis, intensity = (
                    [place for place, column in enumerate(table.T) if np.array_equal(column, each)]
                    for each in (found.axes[0], found.intensities[0])
                )
                if len(axis) == len(intensity) == 1:
                    return cls(layout, (axis[0], intensity[0]), found, choices)
        return None

    def spectra(self, files: Sequence[bytes]) -> Iterator[Pair | None]:
        """None for a file about which the full reader may have something to say."""
        usual = self._in_shift(self.found.axes[0])
        for data, table in zip(files, self.layout.tables(files), strict=True):
            if table is None:
                yield None
                continue
            points, intensity = (table[:, column] for column in self.columns)
            axis = usual
            if not np.array_equal(points, self.found.axes[0]):
                is_plain = is_axis_like(points) and not leading_labels(points)
                is_alike = is_plain and data.startswith(self.layout.header)
                axis = self._in_shift(points) if is_alike else None
            if (
                axis is None
                or not -LARGEST_INTENSITY < intensity.min() < intensity.max() < LARGEST_INTENSITY
            ):
                yield None
            else:
                yield (axis, intensity) if axis[0] < axis[-1] else (axis[::-1], intensity[::-1])

    def _in_shift(self, points: Floats) -> Floats | None:
        cautions: list[str] = []
        try:
            [axis] = in_raman_shift(
                replace(self.found, axes=[points]), self.choices, cautions.append
            ).axes
        except InputError:
            return None
        return None if cautions else axis
