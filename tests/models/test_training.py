"""Hardening, and steps that learn from clean twins."""

import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, TransformerMixin

import rqstats
from rqstats import InputError
from rqstats.core.spectrum import Spectrum
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.hardening import damaged_copies

from builders import AXIS, QUICK, fitted, labelled_spectra, matrix, pick, study

SMALL = {"measures": ["mse"], "perturbations": ["baseline", "gain"], "protocols": ["fixed"]}


def test_copies_are_drawn_evenly_up_to_the_strength():
    recipe = {PERTURBATIONS.get("shift"): 2, PERTURBATIONS.get("gain"): 10}
    copies = [
        copy(Spectrum(str(number), AXIS, np.ones(120)))
        for number in range(200)
        for copy in damaged_copies(recipe, 1)
    ]
    shifts = [copy.wavenumber[0] - 400 for copy in copies]
    gains = [max(copy.intensity[0], 1 / copy.intensity[0]) for copy in copies]
    assert len(set(shifts)) == 800
    assert np.quantile(shifts, [0, 0.25, 0.5, 1]) == pytest.approx([-2, -1, 0, 2], abs=0.15)
    assert np.quantile(gains, [0, 0.5, 1]) == pytest.approx([1, 1.05, 1.1], abs=0.005)


def test_hardening_buys_tolerance():
    def rmse(harden):
        rows = rqstats.run(study(top=SMALL, harden=harden), **QUICK).performance
        return pick(rows, perturbation="baseline", alpha=0.1, target="a", statistic="rmse")[
            "estimate"
        ]

    assert rmse({"baseline": 20}) < rmse(False) / 2


@pytest.mark.parametrize("kind", ["regression", "classification", "retrieval"])
def test_copies_do_not_leak(kind):
    noise = np.random.default_rng(0).normal(size=(60, 120))
    spectra = labelled_spectra().with_columns(intensity=pl.Series(noise.tolist()))
    assert fitted(kind, spectra, harden={"gain": 1}).manifest["at_chance"] == ["demo"]


class Watcher(TransformerMixin, BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, x, y, clean):
        self.seen.append((x, y, clean))
        return self

    def transform(self, x):
        return x


@pytest.mark.parametrize("protocol", ["fixed", "adapted"])
def test_a_step_gets_the_train_twins_through_the_earlier_steps(protocol):
    noisy, clean = (
        labelled_spectra().with_columns(fold=pl.int_range(60) % 5),
        labelled_spectra(noise=0),
    )
    steps = [lambda x, wavenumber: 2 * x, Watcher()]
    top = {
        "method": [{"name": "w", "steps": steps}],
        "compare": {"protocols": protocol},
        "measures": ["mse"],
    }
    Watcher.seen.clear()
    rqstats.compare(study(spectra=noisy, top=top, clean=clean, fold="fold"), **QUICK)
    folds = set()
    for x, y, twins in Watcher.seen:
        rows = np.flatnonzero(np.isin(noisy["a"], y[:, 0]))
        folds.add(frozenset(rows % 5))
        np.testing.assert_allclose(x, 2 * matrix(noisy)[rows], rtol=1e-6)
        np.testing.assert_allclose(twins, 2 * matrix(clean)[rows], rtol=1e-6)
    assert folds == {frozenset(np.arange(split + 2, split + 5) % 5) for split in range(5)}


def test_without_twins_such_a_step_is_refused():
    with pytest.raises(InputError, match="'Watcher' learns from clean twins"):
        rqstats.compare(study(top={"method": [{"name": "w", "steps": Watcher()}]}), **QUICK)
    with pytest.raises(InputError, match="Give the task `replicates` or `clean`"):
        rqstats.run(study(preprocess=Watcher()), **QUICK)
