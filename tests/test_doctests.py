import doctest
import pkgutil
from importlib import import_module

import pytest


@pytest.mark.parametrize("package", ["measures", "perturbations", "preprocessing", "stats"])
def test_the_docstrings_examples(package):
    found = pkgutil.iter_modules(import_module(f"rqstats.{package}").__path__)
    failed = attempted = 0
    for module in (import_module(f"rqstats.{package}.{one.name}") for one in found):
        # A registered function is held by its entry, where doctest would not look.
        entries = {name: one for name, one in vars(module).items() if hasattr(one, "function")}
        module.__test__ = {
            name: one.function.__doc__
            for name, one in entries.items()
            if one.function.__module__ == module.__name__
        }
        result = doctest.testmod(module)
        failed, attempted = failed + result.failed, attempted + result.attempted
    assert attempted > failed == 0
