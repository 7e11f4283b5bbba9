"""Put the report into a result folder, new or existing."""

import shutil
import tempfile
from pathlib import Path

from rqstats.errors import InputError, quoted
from rqstats.io.output import MANIFEST, digests, whole_file, write_manifest
from rqstats.results import Results, read_folder, writing

REPORT = "report.html"


def store(results: Results, folder: Path, format: str, report: bool) -> None:
    with writing(results, folder, format) as new:
        if report:
            _write_report(results, new)


def add_report(folder: Path) -> None:
    """The manifest learns of the new files first, so that the folder stays replaceable."""
    results = read_folder(folder, ["example_spectra"])
    with tempfile.TemporaryDirectory() as scratch:
        _write_report(results, Path(scratch))
        added, known = digests(Path(scratch)), results.manifest["files"]
        if foreign := [name for name in added if name not in known and (folder / name).exists()]:
            raise InputError(
                f"{folder} has its own {quoted(foreign)}, which is kept. Move it away."
            )
        with whole_file(folder / MANIFEST) as path:
            write_manifest(path.parent, results.manifest | {"files": known | added})
        for name in added:
            with whole_file(folder / name) as path:
                shutil.copyfile(Path(scratch, name), path)


def _write_report(results: Results, folder: Path) -> None:
    from rqstats.report.page import render  # matplotlib is slow to import

    page = render(results, folder / "figures")
    (folder / REPORT).write_text(page, encoding="utf-8", errors="backslashreplace")
