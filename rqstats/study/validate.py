"""Check a table, a study or batch file, or a result folder, without computing anything."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from rqstats.console import Reporter
from rqstats.errors import count, refuse
from rqstats.inference.infer import read_harms
from rqstats.io.files import file_digest, on_disk
from rqstats.io.settings import read_toml
from rqstats.io.spectra_table import checked_spectra
from rqstats.io.table import TYPED_SUFFIXES, normal, read_table, read_typed
from rqstats.options import Options
from rqstats.results import read_manifest, read_results
from rqstats.schemas.tables import MODELS, checked, dtypes
from rqstats.study.batch import Batch
from rqstats.study.prepare import prepare
from rqstats.study.run import checked_options


def validate(path: Path, options: Options, columns: Mapping[str, str], reporter: Reporter) -> str:
    """Say what the path holds, or raise an InputError."""
    if path.is_dir():
        return _result_folder(path)
    suffix = on_disk(path).suffix
    if suffix == ".toml" and "job" in map(normal, read_toml(path)):
        batch = Batch(path)
        refuse(
            path, [f"job {name!r}: {error}" for name, error in batch.invalid_jobs(reporter).items()]
        )
        return f"a batch of {count(len(batch.jobs), 'job')}"
    if suffix == ".toml":
        study = prepare(path, reporter)
        checked_options(study, options)
        return f"a study of {count(len(study.tasks), 'task')}"
    if suffix in TYPED_SUFFIXES:
        frame = read_typed(on_disk(path))
        name = _table_name(frame) if isinstance(frame, pl.DataFrame) else None
        if name == "spectra":
            spectra = checked_spectra(read_table(frame, (), str(path)))
            return f"a table of {count(spectra.height, 'spectrum', 'spectra')}"
        if name:
            return f"the table {name}, {count(checked(name, frame, path).height, 'row')}"
    observations = read_harms(path, options, reporter, columns, False).observations
    sizes = [count(observations[name].n_unique(), name) for name in ("task", "cluster", "measure")]
    return f"a harm table of {', '.join(sizes)}"


def _table_name(frame: pl.DataFrame) -> str | None:
    """The schema that the columns point to; None for a harm table, whose columns are free."""
    columns = set(frame.columns)
    for name in MODELS.keys() - {"observations"}:
        if columns == dtypes(name).keys():
            return name
    if any(dtype.is_nested() for dtype in frame.dtypes):
        return "spectra"
    return (
        "predictions"
        if "cluster" not in columns and columns > dtypes("predictions").keys()
        else None
    )


def _result_folder(folder: Path) -> str:
    files = read_manifest(folder)["files"]
    present = {
        path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()
    }
    refuse(
        folder,
        [
            f"{name} {'has changed' if name in present else 'is missing'}. Restore it."
            for name, digest in files.items()
            if name not in present or file_digest(present[name]) != digest
        ],
    )
    read_results(folder)
    return f"a result folder of {count(len(files), 'file')}"
