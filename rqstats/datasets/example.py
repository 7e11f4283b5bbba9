"""Copy the bundled studies."""

import shutil
from pathlib import Path

from rqstats.core.errors import InputError, quoted
from rqstats.core.places import BUNDLED
from rqstats.io.output import whole_file

# Not everything there: in a clone, the folder may also hold results.
_PATTERNS = (
    *("README.md", "batch.toml", "compare.toml", "study.toml", "observations.parquet"),
    *("spectra.parquet", "sugar/study.toml", "sugar/spectra.parquet", "sugar/known.csv"),
    *("sugar/LICENSE.txt", "sugar/new/*.csv", "sugar/checks/*.csv", "sugar/drifted/*.csv"),
)


def copy_example(folder: Path) -> None:
    """A file of the user's is never replaced."""
    bundled = BUNDLED / "data_example"
    names = [path.relative_to(bundled) for pattern in _PATTERNS for path in bundled.glob(pattern)]
    if edited := [
        name.as_posix()
        for name in names
        if (folder / name).exists()
        and (folder / name).read_bytes() != (bundled / name).read_bytes()
    ]:
        raise InputError(
            f"{folder} has its own {quoted(edited)}, which is kept. Name a new folder."
        )
    for name in names:
        with whole_file(folder / name) as path:
            shutil.copyfile(bundled / name, path)
