import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

import rqstats
from rqstats import InputError
from rqstats.core import names
from rqstats.core.arrays import median
from rqstats.core.interpolation import interpolated
from rqstats.core.spectrum import Spectrum
from rqstats.engine.measuring import measure_conditions
from rqstats.io.spectra_table import spectrum_set
from rqstats.measures import MEASURES
from rqstats.measures.bands import find_bands
from rqstats.measures.detector import find_peaks
from rqstats.measures.kernels import count_matches
from rqstats.measures.peaks import widths_in_points
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.perturbations.damage import Damage
from rqstats.tables.harms import harm

import baseline
from builders import ROOT, labelled_spectra

CONDITIONS = [Damage(one, a, 1) for one in PERTURBATIONS.entries.values() for a in (0.05, 0.65)]
SPECTRA = spectrum_set(labelled_spectra(3))


def evaluate(measures, spectra, conditions, grid):
    done = measure_conditions(spectra, [CLEAN, *map(Condition, conditions)], grid, measures)
    return np.array([one["values"] for one in done])


def assert_like_scipy(spectra, grid=None):
    found = evaluate(list(MEASURES.entries.values()), spectra, CONDITIONS, grid)
    for row, native in enumerate(spectra):
        seen = [
            (one.wavenumber, one.intensity)
            for one in (native, *(damage(native) for damage in CONDITIONS))
        ]
        if grid is not None:
            seen = [(grid, np.interp(grid, *one).astype("f4").astype("f8")) for one in seen]
        peaks = baseline.peaks(*seen[0])
        for column, (axis, intensity) in enumerate(seen):
            expected = baseline.measures(*seen[0], axis, intensity, peaks)
            assert tuple(expected) == tuple(MEASURES.entries) == names.DEFAULT_MEASURES
            np.testing.assert_allclose(
                found[:, row, column], list(expected.values()), rtol=1e-9, atol=1e-11
            )
            assert np.array_equal(
                find_peaks(intensity, widths_in_points(axis)), baseline.peaks(axis, intensity)
            )


@pytest.mark.parametrize("grid", [None, np.arange(460.0, 1790.0, 1.5)], ids=["native", "common"])
def test_against_scipy_on_the_example(grid):
    assert_like_scipy(
        spectrum_set(pl.read_parquet(ROOT / "data_example/spectra.parquet")[::34]), grid
    )


@pytest.mark.parametrize("name", ["sugar", "rruff", "cells_sers"])
def test_against_scipy_on_measured_spectra(shared, name):
    assert_like_scipy(
        spectrum_set(pl.read_parquet(shared / f"data/{name}/spectra.parquet")[5::1500][:3])
    )


@settings(max_examples=200)
@given(
    st.integers(0, 10**6),
    st.integers(3, 300),
    st.sampled_from([0.2, 0.5, 1, 1.7, 2, 4, 5.3]),
    st.sampled_from(["noise", "counts", "sparse", "walk"]),
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_peaks_are_exactly_scipys(seed, size, step, kind):
    rng = np.random.default_rng(seed)
    intensity = {
        "noise": rng.normal(size=size),
        "counts": rng.poisson(2, size) + 500.0,
        "sparse": rng.poisson(0.1, size).astype(float),
        "walk": rng.normal(size=size).cumsum().cumsum(),
    }[kind]
    axis = step * np.arange(size, dtype=float)
    assert np.array_equal(
        find_peaks(intensity, widths_in_points(axis)), baseline.peaks(axis, intensity)
    )


@settings(max_examples=200)
@given(*[st.sets(st.integers(0, 30))] * 2)
def test_matching_against_sorting_all_pairs(before, after):
    before, after = (np.array(sorted(one), float) / 2 for one in (before, after))
    assert count_matches(before, after) == baseline.matches(before, after)


def test_matching_is_greedy_and_not_optimal():
    assert count_matches(np.array([0.0, 2.5]), np.array([2.0, 4.0])) == 1


@pytest.mark.parametrize("name", MEASURES.known)
def test_the_contract(name):
    measure, clean = MEASURES.get(name), SPECTRA[0]
    values = evaluate([measure], SPECTRA, CONDITIONS, None)[0]
    assert ">>>" in measure.function.__doc__
    assert np.isfinite(values).all()
    assert (
        measure(clean, Spectrum("copy", clean.wavenumber.copy(), clean.intensity.copy()))
        == values[0, 0]
    )
    assert np.array_equal(
        evaluate([measure], SPECTRA.take(np.array([2])), CONDITIONS, None)[0, 0], values[2]
    )
    noisy = [one.key for one in CONDITIONS].index(("independent_noise", 0.65))
    harms = harm(values, measure.better)[:, noisy]
    assert (harms == 0 if name == "band_precision" else harms > 0).all()  # noise adds no band


@pytest.mark.parametrize(
    ("step", "intensity", "undefined"),
    [
        (1, [0] * 7, {"nmse", "sam", "pearson", "w1", "snr"}),
        (1, [0.1] * 7, {"pearson", "snr"}),
        (1, [-1, -5, -2, -9, -3, -3, -8], {"w1"}),
        (1, [1, 2, 3, 4, 5, 6, 9], {"snr"}),
        (6, [1, 5, 2, 9, 3, 3, 8], set(names.PEAK_MEASURES)),
    ],
)
def test_undefined_values(step, intensity, undefined):
    spectrum = Spectrum("s", step * np.arange(7.0), np.array(intensity, float))
    assert {
        name for name, one in MEASURES.entries.items() if np.isnan(one(spectrum, spectrum))
    } == undefined


def test_sam_is_exactly_0_for_equal_vectors():
    assert MEASURES.get("sam")(SPECTRA[0], SPECTRA[0]) == 0


@pytest.mark.parametrize(
    ("better", "harms"), [("lower", [2, -2]), ("higher", [-2, 2]), (2.5, [2, 1])]
)
def test_directions(better, harms):
    assert harm(np.array([3.0, 5.0, 1.0]), better).tolist() == harms


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda c, p: {}["x"], "KeyError"),
        (lambda c, p: p.intensity, r"shape \(120,\)"),
        (lambda c, p: None, "None"),
    ],
)
def test_a_faulty_measure_is_named_with_the_spectrum(function, words):
    faulty = rqstats.register_measure("mine", better="lower")(function)
    with pytest.raises(InputError, match=f"'mine' failed on spectrum 's0000'.*{words}"):
        evaluate([faulty], SPECTRA, CONDITIONS, None)


@pytest.mark.parametrize(
    ("name", "better", "words"), [("mse", "lower", "built-in"), ("x", "low", "'lower', 'higher'")]
)
def test_faulty_registrations(name, better, words):
    with pytest.raises(InputError, match=words):
        rqstats.register_measure(name, better=better)


@settings(max_examples=200)
@given(st.lists(st.floats(-1e9, 1e9) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=60))
def test_the_median_against_numpy(values):
    assert median(np.array(values)) == np.median(values)


@given(st.integers(0, 99), st.integers(3, 50))
def test_interpolation_against_numpy(seed, size):
    rng = np.random.default_rng(seed)
    axis, intensity = np.cumsum(rng.uniform(0.1, 5, size)), rng.normal(0, 1e3, size)
    mixed = np.unique([*rng.uniform(axis[0], axis[-1], 40), *axis[::3], axis[-1]])
    for grid in (mixed, axis, axis[1:-1], axis[::2], np.append(axis[:-1], axis[-1] - 0.05)):
        expected = np.interp(grid, axis, intensity).astype(np.float32)
        np.testing.assert_array_equal(interpolated(Spectrum("a", axis, intensity), grid), expected)


def six_bands(seed, kept=6, noise=0.0):
    rng, axis = np.random.default_rng(seed), np.arange(400.0, 1800.0, 2.0)
    centres = 501 + 200 * np.arange(6) + 2 * rng.integers(0, 40, 6)
    shapes = 1 / (1 + ((axis[:, None] - centres) / rng.uniform(3, 9, 6)) ** 2)
    heights = rng.uniform(0.5, 1, 6) * (np.arange(6) < kept)
    return centres, Spectrum("s", axis, shapes @ heights + rng.normal(0, noise, len(axis)))


@pytest.mark.parametrize("seed", range(10))
def test_bands_between_points_are_found_and_noise_adds_few(seed):
    centres, clean = six_bands(seed)
    np.testing.assert_allclose(find_bands(clean), centres, atol=0.5)
    assert MEASURES.get("band_recall")(clean, six_bands(seed, kept=5)[1]) == 5 / 6
    assert MEASURES.get("band_f1")(clean, six_bands(seed, noise=0.01)[1]) >= 12 / 13


def test_derivative_pearson_against_scipy():
    slopes = [gaussian_filter1d(SPECTRA[at].intensity, 2, order=1) for at in (0, 1)]
    found = MEASURES.get("derivative_pearson")(SPECTRA[0], SPECTRA[1])
    assert found == pytest.approx(np.corrcoef(slopes)[0, 1], abs=1e-12)
