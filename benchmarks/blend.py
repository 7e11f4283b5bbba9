"""The blend beside PLS, a search over preprocessing, and a peer, on the same folds."""

import warnings
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GroupKFold

import rqstats
from rqstats.core.filters import standardised
from rqstats.io.spectra_table import spectrum_set
from rqstats.preprocessing.baselines import arpls

from real_data import DATA, TARGETS, regression, thinned
from timing import print_header, print_row

_COMPONENTS = 25


class Case(NamedTuple):
    folder: str
    targets: list[str]
    where: dict[str, str]

    @property
    def spectra(self) -> pl.DataFrame:
        """Its samples are dealt in turn, by name, into five folds."""
        table = pl.read_parquet(DATA / self.folder / "spectra.parquet").filter(True, **self.where)
        table = table.rename({"well": "sample"}, strict=False).sort("spectrum_id")
        return table.with_columns(fold=(pl.col("sample").rank("dense") - 1) % 5)

    def fit(self, **options: Any) -> Any:
        return rqstats.fit(
            self.spectra, target=self.targets, cluster="sample", quiet=True, **options
        )


CASES = {
    "fishoil": Case("fishoil", ["iodine"], {}),
    "emulsions": Case("emulsions", ["PUFA_of_sample", "PUFA_of_fat"], {}),
    "salmon": Case("salmon", ["fat", "EPA_DHA"], {"setup": "450mW_10cm"}),
    **{
        f"bioprocess {name}": Case("bioprocess", TARGETS["bioprocess"], {"instrument": name})
        for name in ("anton_785", "anton_532", "timegate")
    },
    "corn m5": Case("corn", TARGETS["corn"], {"instrument": "m5"}),
    "mouse tissue": Case("mouse_tissue", ["tissue"], {}),
}


def errors_of(results: Any, case: Case) -> list[float]:
    """The blend's and the yardstick's: the error rate, or the geometric mean of RMSE over SD."""
    table = results.performance.filter(pl.col("method").ne_missing("ok"))
    by_method = table.sort("method", maintain_order=True).partition_by("method")
    if "rmse" not in table["statistic"]:
        return [1 - each.filter(statistic="accuracy")["estimate"].item() for each in by_method]
    spreads = case.spectra[case.targets].to_numpy().std(axis=0)
    rmses = (each.filter(statistic="rmse").drop_nulls("target")["estimate"] for each in by_method)
    return [_geometric_mean(rmse.to_numpy() / spreads) for rmse in rmses]


def _geometric_mean(values: Any) -> float:
    return float(np.exp(np.log(values).mean()))


def _preprocessings(x: Any) -> Iterator[Any]:
    """Twenty-four usual ones. Each works on one spectrum at a time, so none can leak."""
    flat = arpls(x, np.arange(float(x.shape[1])))
    filtered = (
        savgol_filter(x, width, 2, order) for width, order in product((9, 21, 51), (0, 1, 2))
    )
    for each in (x, flat, savgol_filter(flat, 9, 2), *filtered):
        yield from (each, standardised(each))


def _pls_by_components(x: Any, y: Any, new: Any) -> Any:
    count = min(_COMPONENTS, len(x) - 1)
    model = PLSRegression(count, scale=False).fit(x, y)
    return y.mean() + np.cumsum(model.transform(new) * model.y_loadings_, axis=1)[:, :_COMPONENTS]


def _kernel_ridge_by_setting(x: Any, y: Any, new: Any) -> Any:
    between, to_new = (pairwise_distances(rows, x, "sqeuclidean") for rows in (x, new))
    answers = []
    for width, penalty in product(np.median(between) * np.array([1, 10, 100]), (1e-7, 1e-5, 1e-3)):
        model = KernelRidge(penalty, kernel="precomputed").fit(
            np.exp(-between / width), y - y.mean()
        )
        answers.append(y.mean() + model.predict(np.exp(-to_new / width)))
    return np.transpose(answers)


def _searched(by_setting: Callable[..., Any], views: list[Any], y: Any, table: pl.DataFrame) -> Any:
    """Each fold's predictions by the preprocessing and setting that its other folds prefer."""
    predicted = np.zeros(len(y))
    for fold in range(5):
        train = np.flatnonzero(table["fold"] != fold)
        inner = list(GroupKFold(4).split(train, groups=table["sample"].gather(train)))
        squares = [
            sum(
                ((by_setting(x[train[a]], y[train[a]], x[train[b]]).T - y[train[b]]) ** 2).sum(1)
                for a, b in inner
            )
            for x in views
        ]
        view, setting = np.unravel_index(np.argmin(squares), np.shape(squares))
        test = (table["fold"] == fold).to_numpy()
        x = views[view]
        predicted[test] = by_setting(x[train], y[train], x[test])[:, setting]
    return predicted


def rivals(case: Case, grid: Any) -> list[float]:
    """An untuned PLS, a search of PLS, and a search of scikit-learn's kernel ridge."""
    table = case.spectra
    x = np.array([np.interp(grid, each.wavenumber, each.intensity) for each in spectrum_set(table)])
    views = list(_preprocessings(x))
    errors = []
    for y in table[case.targets].to_numpy().T:
        untuned = np.zeros(len(y))
        for test in (table["fold"].to_numpy() == fold for fold in range(5)):
            untuned[test] = PLSRegression(10).fit(x[~test], y[~test]).predict(x[test])
        searches = (
            _searched(each, views, y, table)
            for each in (_pls_by_components, _kernel_ridge_by_setting)
        )
        errors.append(
            [np.sqrt(np.mean((each - y) ** 2)) / y.std() for each in (untuned, *searches)]
        )
    return list(map(_geometric_mean, np.transpose(errors)))


def on_held_out_samples(case: Case) -> Any:
    """The shares covered and `ok`, with each fold held out of a whole `fit`."""
    shares: list[Any] = []
    for fold in range(5):
        train = case.spectra.remove(fold=fold).drop("fold")
        test = case.spectra.filter(fold=fold)
        kept = rqstats.fit(train, target=case.targets, cluster="sample", quiet=True)
        table = rqstats.load_model(kept).predict(test)
        observed = pl.Series(test[case.targets].to_numpy().ravel())
        is_covered = observed.is_between(table["conf_low"], table["conf_high"])
        shares.append([is_covered.mean(), (table["status"] == "ok").mean()])
    return np.mean(shares, axis=0)


def on_linear_data() -> None:
    """Sugar's 5 s spectra: glucose in held-out wells, and in richer wells than any fitted on."""
    spectra = thinned("sugar").filter(instrument="5 s").gather_every(4)
    print_header("Tested on", "Blend", "PLS")
    for what, is_held in (("others", pl.col("fold") == 0), ("richer", pl.col("glucose") > 0.1)):
        test = spectra.filter(is_held)
        errors = []
        for model in ("blend", "pls"):
            study = regression("sugar", spectra.remove(is_held), target="glucose", model=model)
            table = rqstats.load_model(rqstats.fit(study, quiet=True)).predict(test)
            misses = (table["predicted"] - test["glucose"]).to_numpy()
            errors.append(np.sqrt(np.mean(misses**2)) / spectra["glucose"].to_numpy().std())
        print_row(what, *(f"{error:.3f}" for error in errors))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("Set", "Blend", "Simple", "Untuned", "Search", "Kernel ridge", "Covered", "`ok`")
    for name, case in CASES.items():
        results = case.fit()
        figures = errors_of(results, case)
        if name != "mouse tissue":
            figures += rivals(case, rqstats.load_model(results)._kept.model.grid)
            figures += list(on_held_out_samples(case))
        print_row(name, *(f"{figure:.3f}" for figure in figures))
    on_linear_data()
