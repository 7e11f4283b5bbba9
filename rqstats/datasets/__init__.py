"""The paper's three data sets, from their official archives to a spectra table and a study."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from rqstats.core.console import Reporter
from rqstats.core.errors import count, some, within
from rqstats.io.files import walk
from rqstats.io.output import whole_file, write_spectra
from rqstats.io.spectra_table import checked_spectra
from rqstats.io.table import read_table


def write_dataset(name: str, sources: Sequence[Path], folder: Path, reporter: Reporter) -> None:
    """Write one of the paper's data sets and its study, from the sources or a download."""
    dataset = import_module(f"rqstats.datasets.{name}")
    archives = sources or dataset.download(reporter)
    files = [file for source in archives for file in walk(source, reads_all=False)]
    with within(some(archives)):
        spectra = dataset.build(files, reporter)
    spectra = checked_spectra(read_table(spectra, (), some(archives)))
    write_spectra(spectra, folder / "spectra.parquet", archives)
    study = folder / "study.toml"
    if study.exists() and study.read_bytes() != dataset.STUDY.encode():
        reporter.warn(
            f"{study} is not the paper's study, and is kept. Delete it to get the paper's."
        )
    else:
        with whole_file(study) as path:
            path.write_bytes(dataset.STUDY.encode())
    reporter.say(f"Wrote {count(spectra.height, 'spectrum', 'spectra')}. Next: rqstats run {study}")
