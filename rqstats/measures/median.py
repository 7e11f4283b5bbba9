"""NumPy's median, several times faster at a spectrum's length."""

import numpy as np

from rqstats.arrays import Floats, compiled


@compiled()
def median(values: Floats) -> float:
    """By quickselect."""
    parted, half = values.copy(), len(values) // 2
    low, high = 0, len(values)
    while True:
        a, b, c = parted[low], parted[(low + high) // 2], parted[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        edge = low + _to_front(parted[low:high], pivot, False)
        if edge == low:  # the pivot is the smallest, so its equals go to the front
            edge += _to_front(parted[low:high], pivot, True)
            if half < edge:
                return float(pivot if len(values) % 2 else (parted[:half].max() + pivot) / 2)
        low, high = (low, edge) if half < edge else (edge, high)


@compiled(inline=True)
def _to_front(values: Floats, pivot: float, equals_too: bool) -> int:
    """Move the values below the pivot to the front, without a branch that depends on them."""
    front = np.uint64(0)
    for at in range(len(values)):
        value = values[at]
        values[at], values[front] = values[front], value
        front += np.uint64(not value > pivot if equals_too else value < pivot)
    return np.int64(front)  # type: ignore[return-value]
