"""A large map beside a small one, and `import` of many files beside a loop of `numpy.loadtxt`."""

import struct
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import rqstats

from real_data import regression, with_setups
from timing import command, print_header, print_row, timed


def save_wdf(path: Path, axis: Any, x: Any, width: int) -> None:
    """A map in rows of `width` spectra, 2 micrometres apart."""

    def block(name: bytes, content: bytes) -> bytes:
        return struct.pack("<4sIQ", name, 0, 16 + len(content)) + content

    header = bytearray(496)
    struct.pack_into("<IQQ", header, 0x3C - 16, len(axis), len(x), len(x))
    up, across = 2.0 * np.array(np.divmod(np.arange(len(x)), width))
    lists = (struct.pack("<II16x", kind, 5) + at.tobytes() for kind, at in ((3, across), (4, up)))
    with path.open("wb") as file:
        file.write(block(b"WDF1", bytes(header)))
        file.write(block(b"DATA", np.asarray(x, "<f4").tobytes()))
        file.write(block(b"XLST", struct.pack("<II", 1, 1) + np.asarray(axis, "<f4").tobytes()))
        file.write(block(b"ORGN", struct.pack("<I", 2) + b"".join(lists)))


def maps(folder: Path) -> None:
    """Of 1,000 points: rings of real sugar spectra, by their glucose, with a few cosmic rays."""
    spectra = with_setups("sugar").filter(instrument="0.5 s")
    train = spectra.filter(pl.col("fold") > 0).gather_every(8)
    rqstats.fit(regression("sugar", train), quiet=True).write(folder / "model")
    others = spectra.filter(fold=0).sort("glucose")
    axis = others["wavenumber"][0].to_numpy()[:1000]
    pool = np.array(others["intensity"].list.head(1000).to_list(), np.float32)
    print_header("Map", "Time", "Peak memory", "Report")
    for width, height in ((100, 100), (400, 250)):
        up, across = np.divmod(np.arange(width * height), width)
        ring = np.cos(9 * np.hypot(across / width - 0.5, up / height - 0.5))
        x = pool[((ring + 1) / 2 * (len(pool) - 1)).astype(int)]
        x[np.random.default_rng(0).integers(len(x), size=len(x) // 100), 300] += 3000
        save_wdf(folder / "map.wdf", axis, x, width)
        cost = command(
            "predict", folder / "model", folder / "map.wdf", "-o", folder / "out", "--report"
        )
        report = (folder / "out/report.html").stat().st_size / 1e6
        print_row(
            f"{len(x):,}", f"{cost.seconds:.0f} s", f"{cost.megabytes:,.0f} MB", f"{report:.1f} MB"
        )


def many_files(folder: Path, points: int) -> None:
    """Set POLARS_MAX_THREADS=1 to compare on one core."""
    folder.mkdir()
    axis = np.linspace(400, 1800, points)
    rng = np.random.default_rng(0)
    for number in range(10_000):
        table = pl.DataFrame({"x": axis, "y": rng.normal(1000, 30, points)})
        table.write_csv(
            folder / f"{number}.txt", include_header=False, separator="\t", float_precision=2
        )
    plain = timed(lambda: [np.loadtxt(path) for path in sorted(folder.iterdir())], 3)[0]
    ours = timed(partial(rqstats.read_spectra, folder, quiet=True), 3)[0]
    print(f"10,000 files of {points} points: {ours:.1f} s, {ours / plain:.2f} times loadtxt's.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for points in (200, 1000):
            many_files(Path(scratch, str(points)), points)
        maps(Path(scratch))
