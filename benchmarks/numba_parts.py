"""What `core/kernel_cache.py`, which uses numba's private parts, saves against its public cache."""

import subprocess
import sys
import tempfile

_WITHOUT_CACHE = """
import numba, rqstats.core.kernel_cache as ours
ours.keep_compiled = lambda kernel: (kernel.enable_caching(), kernel)[1]
"""
_FITS = """
import time, numpy as np
from rqstats.models.pls import pls_together
x = np.random.default_rng(0).random((50, 2000), np.float32)
rows = [np.flatnonzero(np.arange(50) % 5 != fold) for fold in range(5)]
start = time.perf_counter()
pls_together(x, rows, [x[train, :4].astype(float) for train in rows], [32])
print(time.perf_counter() - start)
"""


def _seconds(code: str) -> float:
    """In a process of its own, once its kernels are compiled."""
    with tempfile.TemporaryDirectory() as cache:
        setup = f"import os; os.environ['NUMBA_CACHE_DIR'] = {cache!r}\n"
        runs = [subprocess.check_output([sys.executable, "-c", setup + code]) for _ in range(3)]
    return min(map(float, runs[1:]))


if __name__ == "__main__":
    ours, public = _seconds(_FITS), _seconds(_WITHOUT_CACHE + _FITS)
    print(
        f"A process's first PLS fit takes {ours:.2f} s, and {public:.2f} s with numba's own cache."
    )
