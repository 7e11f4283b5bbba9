import inspect
import pickle

import numpy as np
import polars as pl
import pytest
import pywt
from pybaselines import Baseline
from scipy import ndimage, signal, stats
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler

import rqstats
from rqstats import InputError
from rqstats.preprocessing import STEPS

RNG = np.random.default_rng(0)
AXIS = 400 + np.cumsum(RNG.uniform(0.5, 4, 301))  # uneven, and of odd length
BANDS = 1 / (1 + ((AXIS - np.array([[500], [700], [820], [950]])) / 9) ** 2)
X = RNG.uniform(5, 20, (21, 4)) @ BANDS + (AXIS / 300) ** 2 + RNG.normal(0, 0.2, (21, 301))
BASELINES = ["arpls", "asls", "airpls", "snip", "modpoly", "imodpoly", "rubberband"]


def processed(step, x=X, axis=AXIS, **settings):
    return rqstats.pipeline([{"step": step, **settings}], axis).fit_transform(x)


@pytest.mark.parametrize("name", STEPS.known)
def test_the_contract(name):
    step, before = STEPS.get(name), X.copy()
    fitted = pickle.loads(pickle.dumps(clone(rqstats.pipeline([name], AXIS)).fit(X)))
    done = fitted.transform(X)
    assert ">>>" in step.function.__doc__
    assert (done.shape, done.dtype, np.isfinite(done).all()) == (X.shape, np.float64, True)
    assert np.array_equal(X, before)
    np.testing.assert_allclose(fitted.transform(X[7:8]), done[7:8], rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(processed(name, X[:, ::-1], AXIS[::-1])[:, ::-1], done, atol=1e-9)
    if step.restores:
        assert np.abs(done - X).mean() < 0.05 * X.mean()
        np.testing.assert_allclose(processed(name, X * 1e-9) * 1e9, done, atol=1e-7)
    for level in (0, 0.1):
        flat = np.vstack([X[0], np.full(301, level)])
        if name in ("snv", "msc", "emsc") or (name, level) == ("normalise", 0):
            with pytest.raises(InputError, match=f"'{name}' failed on spectrum 1: .*"):
                fitted.transform(flat)
        elif name != "pca":
            row = fitted.transform(flat)[1]
            assert np.ptp(row) < 1e-9
            assert name not in BASELINES or not row.any()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in BASELINES),
        ("arpls", {"lam": 10, "max_iter": 3}),
        ("arpls", {"lam": 1e9, "tol": 0.01}),
        ("arpls", {"diff_order": 1}),
        ("asls", {"lam": 1e3, "p": 0.2}),
        ("asls", {"diff_order": 3}),
        ("snip", {"max_half_window": 1}),
        ("snip", {"max_half_window": 20}),
        ("snip", {"max_half_window": 150, "decreasing": True}),
        ("modpoly", {"poly_order": 5}),
        ("modpoly", {"poly_order": 0, "max_iter": 4}),
        ("modpoly", {"use_original": True}),
    ],
)
def test_baselines_against_pybaselines(name, settings):
    expected = [row - getattr(Baseline(AXIS), name)(row, **settings)[0] for row in X]
    np.testing.assert_allclose(processed(name, **settings), expected, atol=1e-6 * np.ptp(X))
    theirs = inspect.signature(getattr(Baseline, name)).parameters
    ours = list(inspect.signature(STEPS.get(name).function).parameters.values())[2:]
    assert [one.default for one in ours] == [theirs[one.name].default for one in ours]


@pytest.mark.parametrize("data", ["sugar", "rruff"])
def test_compiled_baselines_on_measured_spectra(shared, data):
    compiled = {
        "arpls": {},
        "asls": {},
        "snip": {"max_half_window": 20},
        "modpoly": {"poly_order": 5},
    }
    rows = pl.read_parquet(shared / f"data/{data}/spectra.parquet")[::400]
    for axis, s in zip(*(rows[n].to_numpy() for n in ("wavenumber", "intensity")), strict=True):
        axis, s = axis.astype(float), s.astype(float)
        for name, settings in compiled.items():
            expected = s - getattr(Baseline(axis), name)(s, **settings)[0]
            found = processed(name, s[None], axis, **settings)[0]
            np.testing.assert_allclose(found, expected, atol=1e-6 * np.ptp(s))


def test_the_other_steps_against_their_definitions():
    def corrected(order):
        terms = np.column_stack([np.vander(AXIS / 1000, order + 1), X.mean(axis=0)])
        fit = np.linalg.lstsq(terms, X.T)[0]
        return ((X.T - terms[:, :-1] @ fit[:-1]) / fit[-1]).T

    def shrunk(row):
        coarse, *details = pywt.wavedec(row, "sym8", level=4)
        cut = np.median(np.abs(details[-1])) / stats.norm.ppf(0.75) * np.sqrt(2 * np.log(301))
        return pywt.waverec([coarse, *(pywt.threshold(one, cut) for one in details)], "sym8")[:301]

    pca = PCA(3, svd_solver="full").fit(X)
    s1, s2, x1, x2 = (signal.savgol_filter(y, 11, 3, deriv=d) for y in (X, AXIS) for d in (1, 2))
    for found, expected in [
        (processed("savgol"), signal.savgol_filter(X, 9, 2)),
        (processed("savgol", window=11, order=3, derivative=2), (s2 - s1 * x2 / x1) / x1**2),
        (processed("gaussian"), ndimage.gaussian_filter1d(X, 2, mode="nearest")),
        (processed("median"), ndimage.median_filter(X, (1, 5), mode="nearest")),
        (processed("wavelet"), list(map(shrunk, X))),
        (processed("pca", components=3), pca.inverse_transform(pca.transform(X))),
        (processed("pca", components=99), X),
        (processed("snv"), stats.zscore(X, axis=1)),
        (processed("msc"), corrected(0)),
        (processed("emsc"), corrected(2)),
        (np.linalg.norm(processed("normalise"), axis=1), 1),
        (np.trapezoid(processed("normalise", by="area"), AXIS), 1),
        (processed("normalise", by="max").max(axis=1), 1),
        (processed("normalise", by=AXIS[40])[:, 40], 1),
        (processed("sqrt", X - 5) ** 2, np.maximum(X - 5, 0)),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("place", [[0], [0, 1], [20], [20, 21, 22], [299, 300], [300]])
@pytest.mark.parametrize("clean", [X, np.full((1, 301), 3.0)], ids=["noisy", "zero MAD"])
def test_spikes_go_and_nothing_else_changes(place, clean):
    spiked = clean.copy()
    spiked[:, place] += 100
    done = processed("despike", spiked)
    assert np.abs(done - clean).max() < 1
    assert np.array_equal(np.delete(done, place, axis=1), np.delete(clean, place, axis=1))


def test_what_is_wider_than_a_spike_stays():
    wide = X + 100 * np.isin(range(301), range(20, 26))
    assert np.array_equal(processed("despike", wide), wide)
    assert processed("despike", wide, width=6).max() < 40


def test_despiking_leaves_the_minerals_tallest_bands(shared):
    rows = pl.read_parquet(shared / "data/rruff/spectra.parquet")[::8]
    grid, rng = np.arange(204.0, 1800, 2), np.random.default_rng(0)
    x = np.array([np.interp(grid, *one) for one in rows.select("wavenumber", "intensity").rows()])
    lost = (x - processed("despike", x, grid)).max(axis=1) / np.ptp(x, axis=1)
    spike = np.arange(len(x)), rng.integers(0, len(grid), len(x))
    spiked = x.copy()
    spiked[spike] += np.ptp(x, axis=1)
    left = (processed("despike", spiked, grid) - x)[spike] / np.ptp(x, axis=1)
    assert np.mean(lost > 0.1) < 0.02
    assert np.mean(left < 0.1) > 0.95


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"step": "savgol", "window": 8}, "must be odd.*Use 9"),
        ({"step": "median", "window": 303}, "more than the grid's 301"),
        ({"step": "savgol", "window": 101, "order": 20}, "`order` must be a whole number from 0"),
        ({"step": "savgol", "window": 3, "order": 3}, "must be under `window`"),
        ({"step": "savgol", "derivative": 3}, "at least `derivative`"),
        ({"step": "savgol", "window": 7.5}, "whole number"),
        ({"step": "savgol", "windw": 7}, "Did you mean 'window'"),
        ({"step": "savgol", "window": [5, 7]}, "one value"),
        ({"step": "arpls", "lam": 1e14}, r"`lam` must be a number from 0.001 to 1e\+12"),
        ({"step": "arpls", "lam": "1e5"}, "must be a number"),
        ({"step": "snip", "max_half_window": 200}, "150 at most"),
        ({"step": "snip", "decreasing": "no"}, "true or false"),
        ({"step": "normalise", "by": 5000}, "a wavenumber from 40"),
        ({"step": "wavelet", "wavelet": "sym88"}, "Did you mean 'sym8'"),
        ({"window": 5}, "names no step"),
        ("normalize", "Did you mean 'normalise'"),
    ],
)
def test_bad_steps_are_refused_at_once(step, words):
    with pytest.raises(InputError, match=words):
        rqstats.pipeline([step], AXIS)


def test_a_pipeline_from_text_with_users_own_steps():
    rqstats.register_step("snv")(lambda x, wavenumber, factor=1: x * factor)
    rqstats.register_step("scaled", restores=False)(StandardScaler)
    own = rqstats.pipeline(
        '[{ step = "snv", factor = 2 }, { step = "scaled", with_std = false }]', AXIS
    )
    with pytest.raises(NotFittedError):
        own.transform(X)
    np.testing.assert_allclose(
        own.fit(X[:5]).transform(X), 2 * (X - X[:5].mean(axis=0)), atol=1e-12
    )


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda x, axis: x - x.mean(axis=0), "another result for a spectrum alone"),
        (lambda x, axis: x[:, 1:], r"the shape \(1, 300\)"),
        (lambda x, axis: x / (x[:, :1] != X[3, 0]), "spectrum 3: .*not finite"),
        (lambda x, axis: {}["a"] if X[4, 0] in x else x, "spectrum 4: KeyError"),
    ],
)
def test_a_faulty_step_is_named_with_the_spectrum(step, words):
    with pytest.raises(InputError, match=words):
        processed(step)


def test_a_ray_of_four_points_goes_and_a_band_of_four_stays():
    ray, band = (X + np.pad(top, (100, 197)) for top in ([40, 50, 50, 100], [9, 70, 100, 20]))
    assert np.abs(processed("despike", ray) - X).max() < 1
    assert np.array_equal(processed("despike", band), band)


def test_sugars_real_ray_at_507_goes(shared):
    rows = pl.read_parquet(shared / "data/sugar/spectra.parquet")
    [row] = rows.filter(
        pl.col("spectrum_id").str.ends_with("s005-a05-p03-r05-m01-rep04")
    ).to_dicts()
    axis = np.array(row["wavenumber"])
    [done] = processed("despike", np.array([row["intensity"]], float), axis)
    assert done[abs(axis - 507) < 12].max() < 900
