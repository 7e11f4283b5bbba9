"""R gets a process of its own, where it can load before NumPy does.

An R from conda needs a newer C++ library than the system's, which NumPy would already have loaded.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rqstats.core.errors import InputError, MissingDependencyError

if TYPE_CHECKING:
    import polars as pl

_STEP = "rqstats: one measure done"
_NO_R = 3


def run_in_r(
    given: dict[str, "pl.DataFrame"], settings: dict[str, Any], advance: Callable[[float], None]
) -> dict[str, dict[str, list[Any]]]:
    """R's tables, as columns with None for NA."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        last = ""
        for key, table in given.items():
            table.write_parquet(folder / f"{key}.parquet")
        (folder / "options.json").write_text(json.dumps(settings), "utf-8")
        command = [sys.executable, "-P", "-m", __name__, name]
        output: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        output["env"] = os.environ | {"PYTHONIOENCODING": "utf-8"}
        with subprocess.Popen(command, encoding="utf-8", errors="replace", **output) as process:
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
        tables: dict[str, dict[str, list[Any]]] = json.loads((folder / "tables.json").read_bytes())
        return tables


def _serve(folder: Path) -> None:
    """In R's process: read the inputs from the folder, and write the tables there."""
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        sys.exit(_NO_R)
    import polars as pl

    from rqstats.r_bridge.r_embedded import reference_tables

    given = {path.stem: pl.read_parquet(path, glob=False) for path in folder.glob("*.parquet")}
    settings = json.loads((folder / "options.json").read_bytes())
    tables = given and reference_tables(given, settings, lambda: print(_STEP, flush=True))
    (folder / "tables.json").write_text(json.dumps(tables), "utf-8")


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
