"""`rqstats.load_model`, and the model that it gives."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from rqstats.commands.results import Results
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, blame, within
from rqstats.core.options import ReadOptions
from rqstats.core.spectrum import LARGEST_INTENSITY, check_axis
from rqstats.instrument.following import Following
from rqstats.io.manifest import MANIFEST, matches_its_digest
from rqstats.io.spectra_table import Rejects, checked_spectra
from rqstats.io.table import read_table
from rqstats.readers.importing import Importer, labelled
from rqstats.results.folder import MODEL_FILES, read_manifest, read_model_files
from rqstats.trust.kept_model import KeptModel
from rqstats.trust.new_predictions import NewAnswers
from rqstats.trust.storage import from_files


class Model:
    """A model that `fit` has kept."""

    def __init__(self, manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        if not files:
            raise InputError(
                f"it holds no model, since `{manifest['command']}` made it. Use `rqstats fit`."
            )
        self._manifest = manifest
        [self._task] = manifest["study"]["tasks"]
        description, arrays = (files[name] for name in MODEL_FILES)
        # Git on Windows may have changed the line ends.
        self._digest = hashlib.sha256(description.replace(b"\r\n", b"\n") + arrays).hexdigest()
        with _naming_versions(manifest):
            self._kept: KeptModel = from_files(files)
            self._kept.check_probe()

    def _following(self, check: str | PathLike[str] | Results | None) -> Following | None:
        """The days of a check, which must have been made for this model."""
        if check is None:
            return None
        name = "The check" if isinstance(check, Results) else check
        manifest = check.manifest if isinstance(check, Results) else read_manifest(Path(check))
        if not (facts := manifest.get("check")):
            raise InputError(f"{name}: it is no result of `rqstats check` with --model. Give one.")
        if not (isinstance(check, Results) or matches_its_digest(Path(check))):
            raise InputError(f"{name}: its {MANIFEST} was edited. Run `rqstats check` again.")
        if facts["model"] != self._digest:
            raise InputError(
                f"{name}: it was made for another model, or before this one was fitted again. "
                "Run `rqstats check` with this model."
            )
        return Following(facts, self._kept.model.grid)

    def _answers(self, reporter: Reporter, following: Following | None) -> NewAnswers:
        if not self._kept.knows_foreign_samples:
            reporter.warn(
                "An earlier rqstats fitted this model, so it cannot tell a foreign sample, and may "
                "call one `ok`. Fit it again."
            )
        return NewAnswers(self._kept, following)

    def __repr__(self) -> str:
        return f"rqstats model of {self._task['target']}, from {self._task['spectra']:,} spectra"

    def predict(
        self,
        spectra: Any,
        *,
        wavenumber: ArrayLike | None = None,
        check: str | PathLike[str] | Results | None = None,
        **options: Any,
    ) -> pl.DataFrame:
        """The table `new_predictions`: each spectrum's answer, and whether to trust it.

        Parameters
        ----------
        spectra : paths of files, folders or zips; a spectra table; or a matrix or one spectrum.
        wavenumber : the axis of a matrix's columns, in cm-1. Its rows get the ids 1, 2 and so on.
        check : a result of `check` for this model, or its folder, to follow.
        options : for files, those of `read_spectra`.
        """
        answers, labels = self._answered(spectra, wavenumber, check, ReadOptions(**options))
        return answers.table(labels)

    def matches(
        self,
        spectra: Any,
        *,
        wavenumber: ArrayLike | None = None,
        check: str | PathLike[str] | Results | None = None,
        **options: Any,
    ) -> pl.DataFrame:
        """The table `matches`: a library's five best classes for each spectrum. See `predict`."""
        answers, labels = self._answered(spectra, wavenumber, check, ReadOptions(**options))
        if not answers.matches:
            raise InputError("Only a library has matches. Use `predict`.")
        answers.answer_waiting(labels)
        return answers.matches.table(labels["spectrum_id"])

    def _answered(
        self, spectra: Any, wavenumber: ArrayLike | None, check: Any, options: ReadOptions
    ) -> tuple[NewAnswers, pl.DataFrame]:
        """With the spectra's ids and labels."""
        reporter = Reporter(options.quiet)
        answers = self._answers(reporter, self._following(check))
        if wavenumber is not None:
            _add_matrix(answers, spectra, wavenumber)
            ids = pl.int_range(1, len(answers.reasons) + 1).cast(pl.String)
            return answers, pl.select(spectrum_id=ids)
        if hasattr(spectra, "columns"):
            rejects = Rejects(allowed=None, keeps_rows=True)
            frame = checked_spectra(read_table(spectra, (), "The spectra"), rejects)
            answers.add_table(frame, rejects.reasons)
            return answers, labelled(frame.drop("wavenumber", "intensity"), options, reporter, True)
        if not isinstance(spectra, str | PathLike):
            spectra = list(spectra)
            if not all(isinstance(path, str | PathLike) for path in spectra):
                raise InputError("Give the axis of these intensities too, as wavenumber=.")
        return answers, Importer(reporter, options, use=answers.add_table).read(spectra)


@contextmanager
def _naming_versions(manifest: Mapping[str, Any]) -> Iterator[None]:
    """Where a model with a user's objects fails to open, say if scikit-learn has changed since."""
    try:
        yield
    except InputError as error:
        then = manifest["versions"].get("scikit-learn")
        if then == (now := version("scikit-learn")):
            raise
        raise InputError(
            f"{error} It was fitted with scikit-learn {then}, and this is {now}. If it holds "
            "scikit-learn's objects, install that version, or fit it again."
        ) from error


def load_model(source: str | PathLike[str] | Results) -> Model:
    """Open the model in a folder that `fit` wrote, or in what `fit` returned."""
    if isinstance(source, Results):
        with within("The result"):
            return Model(source.manifest, source._model_files)
    manifest = read_manifest(Path(source))
    files = read_model_files(Path(source), manifest)
    with within(source):
        return Model(manifest, files)


def _add_matrix(answers: NewAnswers, matrix: ArrayLike, wavenumber: ArrayLike) -> None:
    """Check a user's matrix and its axis, and answer for its rows."""
    with blame("Give the intensities and `wavenumber` as numbers"):
        axis = np.array(wavenumber, np.float64)
        x = np.atleast_2d(np.asarray(matrix))
        x = x if x.dtype.kind == "f" else x.astype(np.float64)
    if axis.ndim != 1 or x.shape[1:] != axis.shape:
        raise InputError(
            f"The spectra have the shape {x.shape}, and `wavenumber` {axis.shape}. Give a row for "
            "each spectrum, and a wavenumber for each column."
        )
    check_axis(axis)
    if axis[0] > axis[-1]:
        axis = axis[::-1].copy()
        x = x[:, ::-1]
    is_whole = (x.max(axis=1) < LARGEST_INTENSITY) & (x.min(axis=1) > -LARGEST_INTENSITY)
    answers.add_matrix(axis, x, is_whole.tolist())
