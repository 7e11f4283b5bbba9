"""`rqstats.load_model`, and applying a kept model to new spectra."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, blame, some, within
from rqstats.core.options import PredictOptions, ReadOptions, takes
from rqstats.core.spectrum import LARGEST_INTENSITY, check_axis
from rqstats.io.spectra_table import Rejects, checked_spectra
from rqstats.io.table import read_table
from rqstats.perturbations.conditions import CLEAN
from rqstats.readers.importing import Paths, import_spectra, path_list
from rqstats.results.folder import MODEL_FILES, new_manifest, read_manifest, read_model_files
from rqstats.study.labels import Labels
from rqstats.tables.performance import clusters, performance, prediction_parts
from rqstats.trust.external import external_validation
from rqstats.trust.kept_model import KeptModel
from rqstats.trust.new_predictions import NewAnswers
from rqstats.trust.storage import from_files
from rqstats.words.predict import WORDS


class Model:
    """A model that `fit` has kept."""

    def __init__(self, manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        if not files:
            raise InputError(
                f"it holds no model, since `{manifest['command']}` made it. Use `rqstats fit`."
            )
        self._manifest = manifest
        with _naming_versions(manifest):
            self._kept: KeptModel = from_files(files)
            self._kept.check_probe()

    def _answers(self, reporter: Reporter) -> NewAnswers:
        if not self._kept.knows_foreign_samples:
            reporter.warn(
                "An earlier rqstats fitted this model, so it cannot tell a foreign sample, and may "
                "call one `ok`. Fit it again."
            )
        return NewAnswers(self._kept)

    def __repr__(self) -> str:
        [task] = self._manifest["study"]["tasks"]
        return f"rqstats model of {task['target']}, from {task['spectra']:,} spectra"

    def predict(
        self, spectra: Any, *, wavenumber: ArrayLike | None = None, **options: Any
    ) -> pl.DataFrame:
        """The table `new_predictions`: each spectrum's answer, and whether to trust it.

        Parameters
        ----------
        spectra : paths of files, folders or zips; a spectra table; or a matrix or one spectrum.
        wavenumber : the axis of a matrix's columns, in cm-1. Its rows get the ids 1, 2 and so on.
        options : for files, those of `read_spectra`.
        """
        given = ReadOptions(**options)
        reporter = Reporter(given.quiet)
        answers = self._answers(reporter)
        if wavenumber is not None:
            _add_matrix(answers, spectra, wavenumber)
            return answers.table([str(number + 1) for number in range(len(answers.reasons))])
        if hasattr(spectra, "columns"):
            rejects = Rejects(allowed=None, keeps_rows=True)
            frame = checked_spectra(read_table(spectra, (), "The spectra"), rejects)
            answers.add_table(frame, rejects.reasons)
            return answers.table(frame["spectrum_id"])
        if not isinstance(spectra, str | PathLike):
            spectra = list(spectra)
            if not all(isinstance(path, str | PathLike) for path in spectra):
                raise InputError("Give the axis of these intensities too, as wavenumber=.")
        labels = import_spectra(spectra, reporter, given, use=answers.add_table)
        return answers.table(labels["spectrum_id"])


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


@takes(PredictOptions)
def predict(spectra: Paths, options: PredictOptions) -> Results:
    """The command: the model's answers for some files, and a validation if those have targets."""
    reporter = Reporter(options.quiet)
    model = Path(options.model)
    loaded = load_model(model)
    fitted = loaded._manifest
    [task] = fitted["study"]["tasks"]
    answers = loaded._answers(reporter)
    labels = import_spectra(spectra, reporter, options, use=answers.add_table)
    table = answers.table(labels["spectrum_id"])
    tables: dict[str, pl.DataFrame] = {
        "new_predictions": table,
        "example_spectra": answers.drawn(task["name"], labels["spectrum_id"]),
    }
    facts = None
    with within(options.labels or some(path_list(spectra))):
        external = external_validation(
            task, loaded._kept, Labels(labels), table, answers.fitted_on, reporter
        )
    if external:
        key = {"protocol": "fixed"} | CLEAN.columns
        sets = [(tested.task, [(key, tested.predicted)]) for tested in external.by_target]
        tables["performance"] = pl.concat(performance(*each) for each in sets)
        tables["test_predictions"] = pl.concat(
            part for each in sets for part in prediction_parts(*each)
        )
        tables["clusters"] = pl.concat(clusters(task) for task, _ in sets).unique(
            maintain_order=True
        )
        task = external.described
        facts = external.facts
    manifest = new_manifest(
        command="predict",
        settings=options.settings(),
        level=fitted["settings"]["level"],
        study={"tasks": [task]},
        inputs={name: fitted["files"][name] for name in MODEL_FILES},
        validation=facts,
        at_chance=[],
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, [model, *path_list(spectra)])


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


# Nothing is checked beforehand, since an earlier job of a batch may yet make the model.
COMMAND = Command(
    PredictOptions, lambda *_: None, predict, WORDS, "predict", ("performance", "reliability")
)
