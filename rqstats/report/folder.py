"""Put the report into a result folder, new or existing."""

import shutil
import tempfile
from pathlib import Path

from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.arrays import Row
from rqstats.core.errors import InputError, quoted
from rqstats.io.manifest import MANIFEST, write_manifest
from rqstats.io.output import check_output, whole_file
from rqstats.io.replacing import digests, edited
from rqstats.results.folder import KIND, read_folder
from rqstats.schemas.result_tables import RESULT_TABLES

REPORT = "report.html"
_NEVER_SHOWN = {"metrics", "outcomes", "perturbed", "stressed_predictions"}  # and large


def check_folder(folder: Path, command: Command, options: Row, inputs: list[Path]) -> None:
    """Before the work, refuse a place for the results of that command."""
    of_model = {"model": {}, "settings": options} if command.keeps_model else {}
    check_output(folder, {"kind": KIND, **of_model}, inputs)


def store(results: Results, folder: Path, format: str, report: bool) -> None:
    """Write new results, with their report if it is wanted."""
    with results._writing(folder, format, fresh=True) as new:
        if report:
            _write_report(results, new)


def add_report(folder: Path) -> None:
    """Add the report to a stored result folder."""
    # The manifest learns of the new files first, so that the folder stays replaceable.
    results = Results(*read_folder(folder, set(RESULT_TABLES) - _NEVER_SHOWN))
    with tempfile.TemporaryDirectory() as scratch:
        _write_report(results, Path(scratch))
        added = digests(Path(scratch))
        known = results.manifest["files"]
        if foreign := edited(folder, {name: known.get(name, "") for name in added}):
            raise InputError(
                f"{folder} has its own {quoted(foreign)}, which is kept. Move it away."
            )
        with whole_file(folder / MANIFEST) as path:
            write_manifest(path.parent, results.manifest | {"files": known | added})
        for name in added:
            with whole_file(folder / name) as path:
                shutil.copyfile(Path(scratch, name), path)


def _write_report(results: Results, folder: Path) -> None:
    """Write the page and its figures into that folder."""
    from rqstats.report.page import render  # matplotlib is slow to import

    page = render(results, folder / "figures")
    (folder / REPORT).write_text(page, encoding="utf-8", errors="backslashreplace")
