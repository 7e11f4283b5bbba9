"""`fit`, `predict` and `transfer` beside ikpls, MAPIE, chemotools and plain scikit-learn."""

import shutil
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from chemotools.adaptation import PiecewiseDirectStandardization
from ikpls.numpy import PLS
from mapie.regression import CrossConformalRegressor
from scipy.fft import dct
from sklearn.cross_decomposition import PLSRegression
from threadpoolctl import threadpool_limits

import rqstats
from rqstats.io.spectra_table import spectrum_set
from rqstats.setups.standards import Standards, kennard_stone

from real_data import DATA, TARGETS, regression, with_setups
from timing import command, print_header, print_row, timed

_LIBRARIES = "import click, numba, numpy, pandera.polars, polars, pydantic, rich.table, scipy.fft"


def arrays(spectra: pl.DataFrame, name: str, grid: Any) -> tuple[Any, Any]:
    x = [np.interp(grid, each.wavenumber, each.intensity) for each in spectrum_set(spectra)]
    return np.array(x), spectra[TARGETS[name]].to_numpy()


def report(work: str, ours: float, peer: str, theirs: float) -> None:
    print_row(work, f"{ours:.3g} s", peer, f"{ours / theirs:.2f}")


def fit_and_predict(folder: Path) -> None:
    spectra = pl.read_parquet(DATA / "sugar/spectra.parquet")
    axis = spectra["wavenumber"][0].to_numpy()
    source = DATA / "sugar/spectra.parquet", "--cluster", "well", "--no-cache"
    targets = (f"--target={name}" for name in TARGETS["sugar"])
    fit = partial(command, "fit", *source, *targets, "-o", folder / "model")
    cost = fit("--model", "pls")
    blend = fit()
    work = f"`rqstats fit`, sugar, the blend ({blend.megabytes / 1000:.1f} GB)"
    report(work, blend.seconds, "the same with `pls`", cost.seconds)
    model = rqstats.load_model(folder / "model")
    x, y = arrays(spectra, "sugar", model._kept.model.grid)
    train = spectra["fold"].to_numpy() > 1
    fits = [
        timed(partial(PLS(scale_X=False).fit, x[rows], y[rows], 32), 3)[0]
        for rows in (train, slice(None))
    ]
    work = f"`rqstats fit`, sugar, `pls` ({cost.megabytes / 1000:.1f} GB)"
    report(
        work,
        cost.seconds,
        "ikpls, 32 components: five splits and all spectra",
        5 * fits[0] + fits[1],
    )
    conformal = CrossConformalRegressor(PLSRegression(8, scale=False), 0.95)
    seconds, _ = timed(partial(conformal.fit_conformalize, x, y[:, 0]))
    report(
        work, cost.seconds, "MAPIE's cross-conformal PLS of 8 components, four targets", 4 * seconds
    )

    transform = timed(partial(dct, x, norm="ortho"), 5)[0]
    matrix = np.array(spectra["intensity"].to_list(), np.float64)
    for what, given, keywords in (("matrix", matrix, {"wavenumber": axis}), ("table", spectra, {})):
        seconds, _ = timed(partial(model.predict, given, **keywords), 3)
        report(f"`predict` in Python, sugar as a {what}", seconds, "one DCT of it", transform)
    np.savetxt(folder / "one.txt", np.column_stack([axis, matrix[0]]))
    line = "predict", folder / "model", folder / "one.txt", "-o", folder / "today"
    seconds, _ = timed(partial(command, *line, watch=False), 5)
    imports, _ = timed(partial(subprocess.check_call, [sys.executable, "-c", _LIBRARIES]), 5)
    report("`rqstats predict`, one spectrum", seconds, "importing its libraries", imports)


def whole_transfer() -> None:
    """The plain loop makes only the PLS fits. One split's are timed, and count five times."""
    spectra = with_setups("sugar")
    study = regression("sugar", spectra, setup="instrument", home="5 s", fold="fold", model="pls")
    ours, _ = timed(partial(rqstats.transfer, study, quiet=True))
    grid = spectra["wavenumber"][0].to_numpy()
    x, y = arrays(spectra.filter(pl.col("fold") > 1), "sugar", grid[(grid >= 400) & (grid <= 1800)])
    home = 144 * 8
    replicates = 32
    updates = [home + max(1, home // (2 * replicates * n)) * replicates * n for n in (5, 10, 20)]
    # none, own and harden; update with and without rescale; rescale+differences
    sizes = [home, 144 * replicates, 5 * home, *updates * 2, *[2 * home] * 3]
    plain = sum(
        timed(partial(PLSRegression(count, scale=False).fit, x[:size], y[:size]))[0]
        for size in sizes
        for count in (2, 4, 8, 16, 32)
    )
    report("`transfer`, all of sugar, `pls`", ours, "its fits in a scikit-learn loop", 5 * plain)


def transfer_beside_fit() -> None:
    study = Path(__file__).parents[1] / "data_example/sugar/study.toml"
    with tempfile.TemporaryDirectory() as folder:
        fit, transfer = (
            command(name, study, "-o", Path(folder, name), "--no-cache", watch=False).seconds
            for name in ("fit", "transfer")
        )
    report("`rqstats transfer`, the example, the blend", transfer, "its `fit`", fit)


def pds() -> None:
    """On corn, from m5 to mp5, with a PLS of 8 components. Errors are in SDs of the targets."""
    corn = with_setups("corn").sort("sample")
    grid = np.sort(corn["wavenumber"][0].to_numpy())
    (home, y), (new, _) = (
        arrays(corn.filter(instrument=name), "corn", grid) for name in ("m5", "mp5")
    )
    y = y / y.std(axis=0)

    def ours(rows: Any) -> Any:
        return Standards(home[rows], new[rows], rows).pds().transform(new)

    def theirs(rows: Any) -> Any:
        mapping = PiecewiseDirectStandardization(window_length=5)  # to each side
        return mapping.fit(new[rows], X_source=home[rows]).transform(new)

    print_header("Standards", "Error of `pds`", "Of chemotools'", "Times as fast")
    for count in (5, 10, 20):
        squares, seconds = np.zeros((2, 2))
        for fold in range(5):
            train = np.flatnonzero(np.arange(len(y)) % 5 != fold)
            model = PLSRegression(8, scale=False).fit(home[train], y[train])
            for place, mapping in enumerate((ours, theirs)):
                spent, mapped = timed(partial(mapping, train[kennard_stone(home[train], count)]))
                squares[place] += ((model.predict(mapped[fold::5]) - y[fold::5]) ** 2).mean() / 5
                seconds[place] += spent
        print_row(
            count, *(f"{error:.2f}" for error in np.sqrt(squares)), round(seconds[1] / seconds[0])
        )


def cells(folder: Path) -> None:
    """At two of the eight alphas, since the paper's model takes long."""
    shutil.copy(DATA / "cells_sers/spectra.parquet", folder)
    seconds = []
    for name in ("study.toml", "paper.toml"):
        (folder / name).write_text(
            "alphas = [0.1, 0.5]\n" + (DATA / "cells_sers" / name).read_text()
        )
        line = "run", folder / name, "-o", folder / "cells", "--no-cache"
        seconds.append(command(*line, watch=False).seconds)
    report("`rqstats run`, cells at two alphas", seconds[0], "the same with `logistic`", seconds[1])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("Work", "Takes", "Beside", "Ratio of times")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        fit_and_predict(Path(scratch))
        transfer_beside_fit()
        whole_transfer()
        cells(Path(scratch))
        pds()
