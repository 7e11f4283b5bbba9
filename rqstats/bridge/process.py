"""R gets a process of its own, where it can load before NumPy does.

An R from conda needs a newer C++ library than the system's, which NumPy would already have loaded.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rqstats.errors import InputError, MissingDependencyError
from rqstats.options import Options

if TYPE_CHECKING:
    import polars as pl

_STEP, _NO_R = "rqstats: one measure done", 3


def recompute_in_r(
    observations: "pl.DataFrame", options: Options, advance: Callable[[float], None]
) -> dict[str, dict[str, list[Any]]]:
    """R's tables, as columns with None for NA."""
    with tempfile.TemporaryDirectory() as name:
        folder, last = Path(name), ""
        observations.write_parquet(folder / "observations.parquet")
        (folder / "options.json").write_text(json.dumps(options.settings()))
        command = [sys.executable, "-P", "-m", __name__, name]
        output: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, text=True, errors="replace", **output) as process:
            for line in map(str.strip, process.stdout or ()):
                if line == _STEP:
                    advance(1)
                else:
                    last = line or last
        if process.returncode == _NO_R:
            raise MissingDependencyError(
                f"The cross-check needs R and rpy2 ({last}). Install R, for example with "
                "`conda install -c conda-forge r-base`, and put it on the PATH. Then install the "
                'extra rqstats[r]: in a clone of rqstats, run pip install ".[r]".'
            )
        if process.returncode:
            raise InputError(f"R could not recompute these results ({last}). Validate them first.")
        tables: dict[str, dict[str, list[Any]]] = json.loads((folder / "tables.json").read_text())
        return tables


def _serve(folder: Path) -> None:
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        sys.exit(_NO_R)
    import polars as pl

    from rqstats.bridge.embedded import reference_tables

    observations = pl.read_parquet(folder / "observations.parquet", glob=False)
    options = Options(**json.loads((folder / "options.json").read_text()))
    tables = reference_tables(observations, options, lambda: print(_STEP, flush=True))
    (folder / "tables.json").write_text(json.dumps(tables))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
