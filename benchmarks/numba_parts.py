"""Whether the two uses of numba's private parts still pay: each, against doing without it."""

import subprocess
import sys
import tempfile

from timing import print_header, print_row

_WITHOUT_CACHE = """
import numba, rqstats.core.kernel_cache as ours
ours.keep_compiled = lambda kernel: (kernel.enable_caching(), kernel)[1]
"""
_WITHOUT_HINT = """
import numba, rqstats.core.vectors as ours
ours.use_widest_vectors = numba.njit(lambda: None)
"""
_FITS = """
import time, numpy as np
from rqstats.models.pls import pls_together
x = np.random.default_rng(0).random(({rows}, 2000), np.float32)
rows = [np.flatnonzero(np.arange({rows}) % 5 != fold) for fold in range(5)]
for _ in range({repeats}):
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


def main() -> None:
    print_header("Part", "Timed", "Without it, over with it")
    for part, timed, without, fits in [
        ("kernel_cache.py", "a first, small fit", _WITHOUT_CACHE, _FITS.format(rows=50, repeats=1)),
        ("vectors.py", "five large PLS fits", _WITHOUT_HINT, _FITS.format(rows=2000, repeats=3)),
    ]:
        print_row(part, timed, f"{_seconds(without + fits) / _seconds(fits):.2f}")


if __name__ == "__main__":
    main()
