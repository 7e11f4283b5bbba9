"""The files and tables that a study names. Each is read once, however many tasks use it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError
from rqstats.core.options import ReadOptions
from rqstats.core.spectrum import SpectrumSet
from rqstats.engine.keys import Keys
from rqstats.io.files import file_digest
from rqstats.io.spectra_table import Rejects, checked_spectra, spectrum_set
from rqstats.io.table import read_table
from rqstats.readers.importing import Importer
from rqstats.study.labels import Labels


@dataclass(frozen=True)
class LabelledSpectra:
    """Spectra sorted by id, their labels, and the excluded ones that were too faulty to hold."""

    spectra: SpectrumSet
    labels: Labels
    rejected: Collection[str]


@dataclass
class InputFiles:
    """Reads a study's inputs, and keeps their digests and paths."""

    folder: Path
    reporter: Reporter
    digests: dict[str, str] = field(default_factory=dict)  # by the study's own names
    paths: list[Path] = field(default_factory=list)
    _read: dict[object, LabelledSpectra] = field(default_factory=dict)

    def locate(self, given: Any) -> Any:
        """The path of a file that the study names. A table stands for itself."""
        if not isinstance(given, str | PathLike):
            return given
        path = self.folder / given
        self.paths.append(path)
        if path.is_file():
            self.digests[Path(given).as_posix()] = file_digest(path)
        return path

    def spectra(self, given: Any, owner: str, excluded: Collection[str]) -> LabelledSpectra:
        """The spectra of a task or method. Only the `excluded` ones may be faulty."""
        key = given if isinstance(given, str | PathLike) else id(given), frozenset(excluded)
        if key not in self._read:
            self._read[key] = self._load(self.locate(given), owner, Rejects(excluded))
        return self._read[key]

    def forget_spectra(self) -> None:
        """Free the spectra that were read. The tasks keep those that they use."""
        self._read.clear()

    def _load(self, source: Any, owner: str, rejects: Rejects) -> LabelledSpectra:
        """Read a file or a table of spectra, and note its digest."""
        if isinstance(source, Path):
            frame = Importer(self.reporter, ReadOptions(), rejects).read(source)
        else:
            frame = checked_spectra(read_table(source, (), "its spectra"), rejects)
        if frame.is_empty():
            raise InputError("`exclude` leaves no spectrum. Exclude fewer.")
        order = frame["spectrum_id"].arg_sort().to_numpy().astype(np.int64)
        spectra = spectrum_set(frame).take(order)
        if not (isinstance(source, Path) and source.is_file()):
            self.digests[f"spectra of {owner}"] = Keys().of(spectra)
        labels = Labels(frame.drop("wavenumber", "intensity")[order])
        return LabelledSpectra(spectra, labels, rejects.reasons)
