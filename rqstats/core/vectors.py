"""A hint for kernels that are limited by arithmetic."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _hint(_: Any) -> Any:
    """The signature and the code generator that numba's `intrinsic` asks for."""

    def add_attribute(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')  # llvmlite lacks it

    return types.void(), add_attribute


# LLVM leaves half of an AVX-512 register unused unless it is asked. Other processors ignore this.
use_widest_vectors = intrinsic(_hint)
