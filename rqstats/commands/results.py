"""`rqstats.Results` and `rqstats.read_results`."""

from contextlib import AbstractContextManager
from dataclasses import asdict
from html import escape
from os import PathLike
from pathlib import Path

from rqstats.commands.record import Command, command_named
from rqstats.core.console import printable
from rqstats.results.folder import SPECTRA_FILE, STUDY_FILE, read_folder, read_model_files, writing
from rqstats.schemas.result_tables import Tables
from rqstats.words.html import answer_html, listing_html
from rqstats.words.phrases import Answer, Listing


class Results(Tables):
    """The tables of an analysis, as Polars frames, and its `manifest`.

    A table that it lacks is empty if it is one of the inference's nine, and otherwise None.
    """

    @property
    def _command(self) -> Command:
        return command_named(self.manifest["command"])

    def _answers(self) -> list[Answer]:
        if why := self.manifest.get("no_advice"):
            return [Answer("Results of an earlier rqstats", [f"No advice: {why}"])]
        return list(self._command.words.answers(self))

    def _listings(self) -> list[Listing]:
        return list(self._command.words.listings(self))

    def write(self, folder: str | PathLike[str], *, format: str = "parquet") -> None:
        """Write a result folder, replacing an earlier one. `format="csv"` adds CSV copies."""
        with self._writing(Path(folder), format, fresh=False):
            pass

    def _writing(self, folder: Path, format: str, fresh: bool) -> AbstractContextManager[Path]:
        # R prints the stored answers, so that the rules for them exist only once.
        manifest = self.manifest | {"answers": list(map(asdict, self._answers()))}
        return writing(self, manifest, folder, format, fresh)

    def __repr__(self) -> str:
        lines = ["rqstats.Results"]
        for answer in self._answers():
            widths = [max(map(len, column)) for column in zip(*answer.table, strict=True)]
            rows = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in answer.table)
            lines += [answer.title, *(f"  {line}" for line in (*rows, *answer.sentences))]
            lines += [f"    {line}" for line in answer.to_paste.splitlines()]
            lines += [f"  {sentence}" for sentence in answer.details]
        return "\n".join(printable(line, keep="") for line in lines)

    def _repr_html_(self) -> str:
        parts = [*map(answer_html, self._answers()), *map(listing_html, self._listings())]
        # The classes keep a notebook from typesetting a name that holds dollar signs.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        legend = escape(self._command.words.legend)
        return f"{opening}{''.join(parts)}<p><small>{legend}</small></p></div>"


def read_results(folder: str | PathLike[str]) -> Results:
    """Open a result folder, and check it against its digests and schemas."""
    tables, manifest = read_folder(Path(folder))
    files = read_model_files(Path(folder), manifest, STUDY_FILE, SPECTRA_FILE)
    return Results(tables, manifest, model_files=files)
