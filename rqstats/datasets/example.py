"""Copy the bundled study."""

import shutil
from pathlib import Path

from rqstats.core.errors import InputError, quoted
from rqstats.core.places import BUNDLED
from rqstats.io.output import whole_file

_FILES = (
    "README.md",
    "batch.toml",
    "compare.toml",
    "observations.parquet",
    "spectra.parquet",
    "study.toml",
)


def copy_example(folder: Path) -> None:
    bundled = BUNDLED / "data_example"
    if edited := [
        name
        for name in _FILES
        if (folder / name).exists()
        and (folder / name).read_bytes() != (bundled / name).read_bytes()
    ]:
        raise InputError(
            f"{folder} has its own {quoted(edited)}, which is kept. Name a new folder."
        )
    for name in _FILES:
        with whole_file(folder / name) as path:
            shutil.copyfile(bundled / name, path)
