"""Whole commands beside those of the first release, and a first run beside a later one.

python benchmarks/release.py DATA [PAIRS], in a clone. The two sides take turns, since a machine's
speed drifts. Each pair gives a ratio; the median is printed with the least and the greatest.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from timing import Cost, command, print_header, print_row

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "25bb1e0"


def side_by_side(work: str, slow: Callable[[], Cost], fast: Callable[[], Cost], pairs: int) -> None:
    times = []
    for turn in range(pairs):
        way = -1 if turn % 2 else 1
        times.append([one().seconds for one in (slow, fast)[::way]][::way])
    ratios = sorted(a / b for a, b in times)
    seconds = (f"{median(own):.1f} s" for own in zip(*times, strict=True))
    print_row(work, *seconds, f"{median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})", pairs)


def unpack_release(folder: Path) -> None:
    archive = folder / "release.zip"
    subprocess.run(["git", "archive", RELEASE, "-o", archive], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, folder)
    for name in ("cli", "schemas"):  # these were symbolic links
        (folder / "rqstats" / name).unlink()
        (folder / name).rename(folder / "rqstats" / name)


def main(data: Path, pairs: int, scratch: Path) -> None:
    unpack_release(scratch)
    new, old = (partial(command, watch=False, cwd=folder) for folder in (ROOT, scratch))
    out = ("-o", scratch / "out")
    example = ("run", ROOT / "data_example/study.toml", "--no-cache", *out)
    infer = ("infer", data / "paper/sugar_observations.parquet", *out)
    run = ("run", data / "data/sugar/paper.toml", "--no-cache", *out)

    def first() -> Cost:
        return new(*example, env=os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=scratch)})

    for side in (old, new):  # these compile the kernels
        side(*example)
    print_header("Work", "First", "Second", "Ratio (least to greatest)", "Pairs")
    side_by_side("the example: a first run, a later one", first, partial(new, *example), pairs)
    for name, arguments, turns in (("infer", infer, 3 * pairs), ("run", run, pairs)):
        work = f"`{name}` on sugar: {RELEASE}, now"
        side_by_side(work, partial(old, *arguments), partial(new, *arguments), turns)
    side_by_side(
        "`run` on sugar: with `--tune`, without",
        partial(new, *run, "--tune"),
        partial(new, *run),
        pairs,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 3, Path(name))
