"""Run the files that register users' measures, perturbations and models."""

import runpy
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

import cloudpickle

from rqstats.core.errors import explain
from rqstats.io.files import on_disk


def load_plugins(paths: Iterable[Path]) -> None:
    for path in paths:
        on_disk(path)
        folder = path.resolve().parent
        before = set(sys.modules)
        sys.path.append(str(folder))
        try:
            runpy.run_path(str(path))
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
            raise explain(f"The plug-in {path} failed{''.join(lines[-1:])}", error) from error
        # Modules beside the plug-in travel with it, since workers may not have them.
        for name in set(sys.modules) - before:
            file = getattr(sys.modules[name], "__file__", None)
            if (
                file and Path(file).is_relative_to(folder / name.partition(".")[0])
            ) or file == f"{folder / name}.py":
                cloudpickle.register_pickle_by_value(sys.modules[name])
