"""Copy the bundled studies."""

from pathlib import Path

import polars as pl

from rqstats.core.errors import InputError, quoted
from rqstats.core.places import BUNDLED
from rqstats.io.output import whole_file

# Not everything there: in a clone, the folder may also hold results.
_PATTERNS = (
    *("README.md", "batch.toml", "compare.toml", "study.toml", "observations.parquet"),
    *("spectra.parquet", "sugar/study.toml", "sugar/spectra.parquet", "sugar/known.csv"),
    *("sugar/LICENSE.txt", "sugar/new/*.csv", "sugar/checks/*.csv", "sugar/drifted/*.csv"),
)


def _sugar_as_files(sugar: Path) -> dict[Path, bytes]:
    """The home spectra as a laboratory would have them: a file each, and a table of values."""
    spectra = pl.read_parquet(sugar / "spectra.parquet").filter(exposure="0.5 s")
    values = spectra.drop("spectrum_id", "exposure", "wavenumber", "intensity")
    files = {Path("sugar/lab.csv"): values.unique(maintain_order=True).write_csv(float_precision=2)}
    for name, axis, counts in spectra["spectrum_id", "wavenumber", "intensity"].rows():
        well, _, number = name.split("-")
        rows = (f"{shift:.3f},{value}\n" for shift, value in zip(axis, counts, strict=True))
        files[Path(f"sugar/scans/{well}-{number}.csv")] = "".join(
            ["Raman shift,Intensity\n", *rows]
        )
    return {name: text.encode() for name, text in files.items()}


def copy_example(folder: Path) -> None:
    """A file of the user's is never replaced."""
    bundled = BUNDLED / "data_example"
    paths = (path for pattern in _PATTERNS for path in bundled.glob(pattern))
    files = {path.relative_to(bundled): path.read_bytes() for path in paths}
    files |= _sugar_as_files(bundled / "sugar")
    if edited := [
        name.as_posix()
        for name, content in files.items()
        if (folder / name).exists() and (folder / name).read_bytes() != content
    ]:
        raise InputError(
            f"{folder} has its own {quoted(edited)}, which is kept. Name a new folder."
        )
    for name, content in files.items():
        with whole_file(folder / name) as path:
            path.write_bytes(content)
