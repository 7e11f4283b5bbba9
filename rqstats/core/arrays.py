"""Array types, a quick median, and the decorator for hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]
Row = dict[str, Any]  # of a table
Function = TypeVar("Function", bound=Callable[..., Any])


def median(values: Floats) -> Floats:
    """Along the last axis, which it reorders. NumPy's own takes several times as long."""
    half, odd = divmod(values.shape[-1], 2)
    values.partition(half)
    middle = values[..., half]
    return np.array(middle if odd else (values[..., :half].max(axis=-1) + middle) / 2)


def compiled(
    *, reorder_sums: bool = False, allocates: bool = False, inline: bool = False
) -> Callable[[Function], Function]:
    """Compile with numba. `reorder_sums` lets sums run in SIMD lanes.

    A first run waits for this, and a kernel that `allocates` no arrays compiles twice as fast.
    One that is `inline` can only be called by other kernels.
    """
    from numba import njit

    from rqstats.core.kernel_cache import keep_compiled

    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract"} if reorder_sums else False,
        "forceinline": inline,
        "no_cpython_wrapper": inline,
        "no_cfunc_wrapper": True,
        "_nrt": allocates,
    }
    return lambda function: keep_compiled(njit(**options)(function))
