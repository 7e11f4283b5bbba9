"""Check a table, a study or batch file, or a result folder, without computing anything."""

from pathlib import Path

import polars as pl

from rqstats.ci.batch import Batch
from rqstats.commands.infer import read_harms
from rqstats.commands.results import read_results
from rqstats.commands.run import check_run
from rqstats.core.console import Reporter
from rqstats.core.errors import count, refuse
from rqstats.core.options import CompareOptions, InferOptions, RunOptions, StudyOptions
from rqstats.inference.methods.candidates import check_compare
from rqstats.io.files import on_disk
from rqstats.io.settings import read_toml
from rqstats.io.spectra_table import checked_spectra
from rqstats.io.table import TYPED_SUFFIXES, normal, read_table, read_typed
from rqstats.results.folder import altered
from rqstats.schemas.tables import SCHEMAS, checked, dtypes, required
from rqstats.setups.moves import check_transfer


def validate(path: Path, options: InferOptions, reporter: Reporter) -> str:
    """Say what the path holds, or raise an InputError."""
    if path.is_dir():
        return _result_folder(path)
    suffix = on_disk(path).suffix
    if suffix == ".toml" and "job" in map(normal, read_toml(path)):
        batch = Batch(path)
        batch.check_paths()
        refuse(
            path, [f"job {name!r}: {error}" for name, error in batch.invalid_jobs(reporter).items()]
        )
        return f"a batch of {count(len(batch.jobs), 'job')}"
    if suffix == ".toml":
        study = check_run(path, RunOptions(reference=options.reference), reporter)
        file = study.file
        if {"compare", "method"} & file.model_fields_set or any(
            task.replicates or task.clean for task in file.task
        ):
            check_compare(path, CompareOptions(reference=options.reference), reporter)
        if "transfer" in file.model_fields_set:
            check_transfer(path, StudyOptions(), reporter)
        return f"a study of {count(len(study.tasks), 'task')}"
    if suffix in TYPED_SUFFIXES:
        frame = read_typed(on_disk(path))
        name = _table_name(frame) if isinstance(frame, pl.DataFrame) else None
        if name == "spectra":
            spectra = checked_spectra(read_table(frame, (), str(path)))
            return f"a table of {count(spectra.height, 'spectrum', 'spectra')}"
        if name:
            return f"the table {name}, {count(checked(name, frame, path).height, 'row')}"
    observations = read_harms(path, options, reporter).observations
    sizes = [count(observations[name].n_unique(), name) for name in ("task", "cluster", "measure")]
    return f"a harm table of {', '.join(sizes)}"


def _table_name(frame: pl.DataFrame) -> str | None:
    """The schema that the columns point to; None for a harm table, whose columns are free."""
    columns = set(frame.columns)
    for name in SCHEMAS.keys() - {"observations"}:
        if required(name) <= columns <= dtypes(name).keys():
            return name
    if any(dtype.is_nested() for dtype in frame.dtypes):
        return "spectra"
    predicted = "cluster" not in columns and columns > dtypes("predictions").keys()
    return "predictions" if predicted else None


def _result_folder(folder: Path) -> str:
    """Check a result folder's digests and schemas, and say what it is."""
    refuse(folder, altered(folder))
    return f"a result folder of {count(len(read_results(folder).manifest['files']), 'file')}"
