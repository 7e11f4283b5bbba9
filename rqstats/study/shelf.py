"""The files and tables that a study names. Each is read once, however many tasks use it."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from rqstats.core.arrays import Ints
from rqstats.core.console import Reporter
from rqstats.core.spectrum import SpectrumSet
from rqstats.engine.keys import Keys
from rqstats.instruments.found import Choices
from rqstats.instruments.importing import import_spectra
from rqstats.io.files import file_digest
from rqstats.io.spectra_table import checked_spectra, spectrum_set
from rqstats.io.table import read_table


class Stored(NamedTuple):
    spectra: SpectrumSet
    labels: pl.DataFrame  # sorted by id
    order: Ints  # the spectra's rows in that order


@dataclass
class Shelf:
    folder: Path
    reporter: Reporter
    inputs: dict[str, str] = field(default_factory=dict)  # digests, by the study's own names
    paths: list[Path] = field(default_factory=list)
    _read: dict[object, Stored] = field(default_factory=dict)

    def locate(self, table: Any) -> Any:
        if not isinstance(table, str | PathLike):
            return table
        self.paths.append(path := self.folder / table)
        if path.is_file():
            self.inputs[Path(table).as_posix()] = file_digest(path)
        return path

    def spectra(self, given: Any, of: str) -> Stored:
        key = given if isinstance(given, str | PathLike) else id(given)
        if key not in self._read:
            table = self.locate(given)
            if isinstance(table, Path):
                frame = import_spectra(table, self.reporter, Choices())
            else:
                frame = checked_spectra(read_table(table, (), "its spectra"))
            spectra = spectrum_set(frame)
            if not (isinstance(table, Path) and table.is_file()):
                self.inputs[f"spectra of {of}"] = Keys().of(spectra)
            order = frame["spectrum_id"].arg_sort().to_numpy()
            self._read[key] = Stored(spectra, frame.drop("wavenumber", "intensity")[order], order)
        return self._read[key]

    def clear(self) -> None:
        self._read.clear()
