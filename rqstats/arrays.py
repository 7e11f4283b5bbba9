"""Array types, and the decorator for hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(*, reorder_sums: bool = False, inline: bool = False) -> Callable[[Function], Function]:
    """Compile with numba. `reorder_sums` lets sums run in SIMD lanes."""
    from numba import njit

    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract"} if reorder_sums else False,
        "inline": "always" if inline else "never",
    }

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # numba found no folder where it may write its cache
            return cast(Function, njit(**options)(function))

    return decorate
