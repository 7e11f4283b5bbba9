"""Run the files that register users' measures, perturbations and models."""

import re
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

import cloudpickle

from rqstats.core.errors import explain
from rqstats.io.files import on_disk


def load_plugins(paths: Iterable[Path]) -> None:
    """Run each file, which may import modules that lie beside it."""
    for path in paths:
        on_disk(path)
        folder = path.resolve().parent
        before = set(sys.modules)
        sys.path.append(str(folder))
        try:
            _import(path)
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


def _import(path: Path) -> None:
    """As a module that is named after the file, so that a stored model can name its classes."""
    module = ModuleType("rqstats_plugin_" + re.sub(r"\W", "_", path.stem))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    cloudpickle.register_pickle_by_value(module)
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
