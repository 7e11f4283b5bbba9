import hashlib

import numpy as np
import pytest
from numpy.polynomial.legendre import legval

import rqstats
from rqstats import InputError
from rqstats.core.spectrum import Spectrum
from rqstats.perturbations import PERTURBATIONS, additive, smoothing
from rqstats.perturbations.damage import Damage, generator

SEED = 20260817


@pytest.fixture
def clean():
    rng = np.random.default_rng(0)
    return Spectrum("Müller 7", 200 + np.cumsum(rng.uniform(1, 3, 400)), rng.uniform(1, 9, 400))


def apply(perturbation, spectrum, alphas=(0.3,), seed=SEED):
    return [Damage(PERTURBATIONS.get(perturbation), alpha, seed)(spectrum) for alpha in alphas]


def stream(name, spectrum_id):
    parts = [b"rpe-perturbation-state-v1", b"\0", SEED.to_bytes(8, "little")]
    for text in (name.encode(), spectrum_id.encode()):
        parts += [len(text).to_bytes(8, "little"), text]
    return np.random.default_rng(
        np.frombuffer(hashlib.sha256(b"".join(parts)).digest()[:16], "<u4")
    )


def standardised(values):
    return (values - values.mean()) / values.std()


@pytest.mark.parametrize("kernel_cells", [2**22, 5_000])
def test_the_definitions(clean, monkeypatch, kernel_cells):
    monkeypatch.setattr(smoothing, "_KERNEL_CELLS", kernel_cells)
    axis, s = clean.wavenumber, clean.intensity
    u = (axis - axis[0]) / np.ptp(axis)
    rng = stream("p08", clean.id)
    coefficients = rng.standard_normal(rng.integers(2, 5) - 1)
    kernel = np.exp(-(((axis[:, None] - axis) / 20) ** 2) / 2)
    shapes = {
        "baseline": standardised(legval(2 * u - 1, [0, 0, *coefficients])),
        "independent_noise": stream("p09", clean.id).standard_normal(400),
        "correlated_noise": standardised(
            kernel @ stream("p10", clean.id).standard_normal(400) / kernel.sum(axis=1)
        ),
    }
    for name, shape in shapes.items():
        for alpha, found in zip((0.1, 0.8), apply(name, clean, (0.1, 0.8)), strict=True):
            np.testing.assert_allclose(
                found.intensity, s + alpha * np.sqrt(np.mean(s**2)) * shape, atol=1e-11
            )
    for name, moved in (("shift", axis + 1.2), ("warp", axis + 1.2 * u**2)):
        [found] = apply(name, clean)
        np.testing.assert_allclose(found.wavenumber, moved, rtol=1e-15)
        assert np.array_equal(found.intensity, s)


@pytest.mark.parametrize("name", [*PERTURBATIONS.known, "baseline+shift"])
def test_the_contract(name, clean):
    none, weak, strong = apply(name, clean, (0.0, 0.1, 0.8))
    [again] = apply(
        name, Spectrum(clean.id, clean.wavenumber.copy(), clean.intensity.copy()), (0.8,)
    )

    def change(spectrum, other=clean):
        return (
            np.abs(spectrum.wavenumber - other.wavenumber).sum()
            + np.abs(spectrum.intensity - other.intensity).sum()
        )

    assert 0 == change(none) == change(again, strong) < change(weak) < change(strong) < np.inf
    assert (np.diff(strong.wavenumber) > 0).all()
    assert PERTURBATIONS.get(name).moves_axis != np.array_equal(strong.wavenumber, clean.wavenumber)
    assert not strong.intensity.flags.writeable
    assert ">>>" in PERTURBATIONS.get(name).function.__doc__


def test_the_definitions_of_those_used_only_if_listed(clean):
    axis, s, alpha = clean.wavenumber, clean.intensity, 0.3
    u, r = (axis - axis[0]) / np.ptp(axis), np.sqrt(np.mean(s**2))
    kernel = 0.5 ** ((2 * (axis[:, None] - axis) / (20 * alpha)) ** 2)

    def fluorescence(rng):
        c, w = rng.uniform(0, 1), rng.uniform(0.3, 0.8)
        return s + 10 * alpha * r * np.exp(-(((u - c) / w) ** 2) / 2)

    formulas = {
        "broadening": lambda rng: kernel @ s / kernel.sum(axis=1),
        "stretch": lambda rng: s,
        "gain": lambda rng: s * 1.3 ** rng.choice([-1, 1]),
        "tilt": lambda rng: s * 1.3 ** (rng.choice([-1, 1]) * (2 * u - 1)),
        "shot_noise": lambda rng: s + alpha * np.sqrt(r * s) * rng.standard_normal(400),
        "cosmic_rays": lambda rng: s + 3 * r * np.isin(range(400), rng.choice(400, 3, False)),
        "fluorescence": fluorescence,
    }
    assert formulas.keys() == PERTURBATIONS.optional.keys()
    for name, formula in formulas.items():
        [found] = apply(name, clean)
        np.testing.assert_allclose(found.intensity, formula(stream(name, clean.id)), atol=1e-11)
        np.testing.assert_allclose(found.wavenumber, axis * (1.003 if name == "stretch" else 1))


@pytest.mark.parametrize("parts", [("gain", "baseline"), ("warp", "correlated_noise")])
def test_a_mixture_is_one_part_after_the_other(clean, parts):
    for alpha, found in zip((0.1, 0.8), apply("+".join(parts), clean, (0.1, 0.8)), strict=True):
        [first] = apply(parts[0], clean, [alpha])
        fresh = Spectrum(clean.id, first.wavenumber.copy(), first.intensity.copy())
        [second] = apply(parts[1], fresh, [alpha])
        assert np.array_equal(found.intensity, second.intensity)
        assert np.array_equal(found.wavenumber, second.wavenumber)


def test_a_users_perturbation_has_its_own_stream_afresh_at_each_alpha(clean):
    @rqstats.register_perturbation("offset", moves_axis=False)
    def offset(spectrum, alpha, rng):
        return spectrum.wavenumber, np.full(400, rng.random())

    draws = [one.intensity[0] for one in apply(offset, clean, (0.1, 0.2))]
    assert draws == [stream("offset", clean.id).random()] * 2
    assert apply(offset, clean, seed=1)[0].intensity[0] != draws[0]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda s, alpha, rng: 1 / 0, "ZeroDivisionError"),
        (lambda s, alpha, rng: s.intensity, "must return a pair"),
        (lambda s, alpha, rng: (s.wavenumber, s.intensity[1:]), r"\(399,\)"),
        (lambda s, alpha, rng: (s.wavenumber, s.intensity * np.inf), "not finite"),
        (lambda s, alpha, rng: (s.wavenumber + 1, s.intensity), "moves_axis=True"),
        (lambda s, alpha, rng: s.intensity.sort(), "read-only"),
    ],
)
def test_a_faulty_perturbation_is_named_with_the_spectrum(clean, function, words):
    faulty = rqstats.register_perturbation("mine", moves_axis=False)(function)
    with pytest.raises(InputError, match=f"'mine' failed on spectrum 'Müller 7'.*{words}"):
        apply(faulty, clean)


def test_a_shape_that_is_drawn_once_leaves_the_stream_where_drawing_would(clean):
    @rqstats.register_perturbation("both", moves_axis=False)
    def both(spectrum, alpha, rng):
        first, second = (additive.independent_noise(spectrum, 1, rng)[1] for _ in range(2))
        return spectrum.wavenumber, first - second

    draws = stream("both", clean.id).standard_normal((2, 400))
    for found in apply(both, clean, (0.1, 0.2)):
        expected = np.sqrt(np.mean(clean.intensity**2)) * (draws[0] - draws[1])
        np.testing.assert_allclose(found.intensity, expected, atol=1e-12)


def test_a_plugin_may_spawn_generators_from_its_own():
    @rqstats.register_perturbation("spawned", moves_axis=False)
    def spawned(spectrum, alpha, rng):
        return spectrum.wavenumber, spectrum.intensity + rng.spawn(1)[0].random()

    spectrum = Spectrum.of([0, 0, 0])
    expected = generator(1, "spawned", spectrum.id).spawn(1)[0].random()
    assert [Damage(spawned, a, 1)(spectrum).intensity[0] for a in (0.1, 0.2)] == [expected] * 2
