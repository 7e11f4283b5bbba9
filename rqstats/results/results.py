"""`rqstats.Results` and `rqstats.read_results`."""

from os import PathLike
from pathlib import Path

from rqstats.results.folder import read_folder, read_model_files, writing
from rqstats.schemas.result_tables import STUDY_TABLES, Tables
from rqstats.words.answers import in_html, in_words


class Results(Tables):
    """The tables of an analysis, as Polars frames, and its `manifest`.

    The tables that need spectra are None in the results of `infer`.
    """

    def write(self, folder: str | PathLike[str], *, format: str = "parquet") -> None:
        """Write a result folder, replacing an earlier one. `format="csv"` adds CSV copies."""
        with writing(self, Path(folder), format):
            pass

    def __repr__(self) -> str:
        return in_words(self)

    def _repr_html_(self) -> str:
        return in_html(self)


def read_results(folder: str | PathLike[str]) -> Results:
    """Open a result folder, and check it against its digests and schemas."""
    tables, manifest = read_folder(Path(folder), STUDY_TABLES)
    return Results(tables, manifest, model_files=read_model_files(Path(folder), manifest))
