"""`check`, and `predict` under it."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rqstats
from rqstats import InputError

import checks as benchmark
from builders import AXIS, ROOT, fitted, labelled_spectra, matrix, pick
from checks import as_days, check, drifted

DRIFT = {"shift": 2.0, "width": 6.0, "gain": 0.8, "tilt": 0.1}


def measured(seed, size=8):
    """Replicates of one sample that is like the fitted ones."""
    x = matrix(labelled_spectra(1, seed=2, noise=0)) + np.random.default_rng(seed).normal(
        0, 0.03, (size, len(AXIS))
    )
    return labelled_spectra(size).with_columns(intensity=pl.Series(x.tolist()))


REFERENCE = {f"day{number}": measured(number) for number in range(1, 5)}
BLANK = measured(0).with_columns(
    intensity=pl.Series(np.random.default_rng(0).normal(1, 0.03, (8, 120)).tolist())
)
DAYS = as_days(**REFERENCE, day9=measured(9), day10=BLANK, day11=drifted(measured(11), **DRIFT))


@pytest.fixture(scope="module")
def model(regression_fit):
    return rqstats.load_model(regression_fit)


@pytest.fixture(scope="module")
def checked(model):
    return check(DAYS, model=model, reference=list(REFERENCE))


def misses(table, spectra):
    return table["predicted"].to_numpy().reshape(-1, 2) - spectra["a", "b"].to_numpy()


def test_the_days_are_in_order_with_their_verdicts(checked, model):
    assert checked.checks["day", "verdict"].rows()[-3:] == [
        ("day9", "steady"), ("day10", "stop"), ("day11", "correct"),
    ]  # fmt: skip
    assert repr(checked).splitlines()[1].startswith("day11: correct")
    again = check(DAYS.reverse(), model=model, reference=list(REFERENCE))
    assert again.checks.equals(checked.checks)


def test_the_error_is_foretold_and_undone(checked, model):
    new = drifted(labelled_spectra(300, seed=1), **DRIFT)
    errors = checked.check_errors.filter(day="day11")
    real = misses(model.predict(new), new)
    np.testing.assert_allclose(errors["expected_rmse"], np.sqrt((real**2).mean(0)), rtol=0.25)
    np.testing.assert_allclose(errors["bias"], real.mean(0), rtol=0.3)
    table = model.predict(new, check=checked)
    assert (
        np.sqrt((misses(table, new) ** 2).mean(0)) < 0.4 * errors["expected_rmse"].to_numpy()
    ).all()
    observed = pl.Series(new["a", "b"].to_numpy().ravel())
    assert observed.is_between(table["conf_low"], table["conf_high"]).mean() > 0.9


def test_each_spectrum_follows_its_own_day(checked, model):
    new = labelled_spectra(40, seed=1).with_columns(
        Day=pl.Series(["day9", "day10", "day12", None] * 10)
    )
    plain, table = (model.predict(new, check=each).filter(target="a") for each in (None, checked))
    assert table["predicted"].to_numpy() == pytest.approx(plain["predicted"].to_numpy())
    added = pick(checked.checks, day="day9")["change"] * checked.check_errors["clean_rmse"][0]
    np.testing.assert_allclose(
        table["expected_error"][::4], np.hypot(plain["expected_error"][::4], added)
    )
    assert "ok" in table["status"][::4]
    for first, words in enumerate(["day10 says stop", "day12, has no check", "has no day"], 1):
        assert "ok" not in table["status"][first::4]
        assert table["reason"][first::4].str.contains(words).all()


@pytest.mark.parametrize(
    ("kind", "name"),
    [("classification", "blend"), ("classification", "svm"), ("retrieval", "blend")],
)
def test_classes_get_a_verdict_and_no_accuracy(kind, name):
    days = as_days(**REFERENCE, day9=measured(9), day10=drifted(measured(10), 5, 8, 0.6, 0))
    results = check(days, model=fitted(kind, model=name), reference=list(REFERENCE))
    assert results.checks["verdict"].to_list()[-2:] == ["steady", "correct"]
    assert results.check_errors is None
    assert "No accuracy can be foretold" in repr(results)


@pytest.mark.parametrize(
    ("days", "reference", "message"),
    [
        (DAYS, ["day1", "day2"], "names 2 days, and it takes three"),
        (DAYS, "2026-*", "matches none of the days 'day1'"),
        (DAYS, "day1*", "'day10' is unlike the others"),
        (
            DAYS.with_columns(pl.col("wavenumber", "intensity").list.head(90)),
            "*",
            "400 to 578 cm-1",
        ),
        (as_days(a=BLANK[:2], b=BLANK[2:4], c=BLANK[4:]), "*", "share no bands, as with a blank"),
        (DAYS.with_columns(pl.col("intensity") * 0), "*", "are constant, as a blank"),
        (
            as_days(**dict.fromkeys(["03-04-26", "04-03-26", "05-05-26"], BLANK)),
            "*",
            "before or after",
        ),
    ],
)
def test_refusals(model, days, reference, message):
    with pytest.raises(InputError, match=message):
        check(days, model=model, reference=reference)


def test_an_earlier_model_and_another_models_check_are_refused(checked):
    with pytest.raises(InputError, match=r"earlier rqstats.*Fit it again"):
        check(DAYS, model=ROOT / "tests/fixtures/format-3/regression", reference="day*")
    with pytest.raises(InputError, match="made for another model"):
        rqstats.load_model(fitted(model="pls")).predict(BLANK, check=checked)


def test_a_mornings_run_fails_on_stop(regression_fit, command):
    regression_fit.write("model")
    Path("checks").mkdir()
    for day, spectra in (REFERENCE | {"today": BLANK}).items():
        np.savetxt(f"checks/{day}.txt", np.c_[AXIS, matrix(spectra).mean(0)])
    said = command(
        "check",
        "checks",
        "--model",
        "model",
        "--reference",
        "day*",
        "-o",
        "c",
        "--report",
        status=1,
    )
    assert "today: stop" in said.stdout
    assert "rqstats transfer" in " ".join(said.stdout.split())
    assert {path.stem for path in Path("c/figures").iterdir()} == {"control_charts", "undoing"}
    labelled_spectra(5, seed=1).write_parquet("new.parquet")
    Path("batch.toml").write_text(
        '[[job]]\nname = "c"\ncheck = "checks"\nmodel = "model"\nreference = "day*"\n'
        '[[job]]\nname = "p"\npredict = "new.parquet"\nmodel = "model"\ncheck = "out/c"\n'
    )
    assert "today says stop" in command("batch", "batch.toml", "-o", "out", status=1).stdout
    predicted = rqstats.read_results("out/p")
    assert "ok" not in predicted.new_predictions["status"]
    assert predicted.manifest["followed"] == [{"day": "today", "verdict": "stop", "spectra": 5}]


@pytest.fixture(scope="module")
def salmon(shared):
    return benchmark.salmon_model()


@pytest.mark.parametrize("drift", [(1.3, 0, 1, 0), (-4, 9, 0.7, 0.1), (0, 6, 1.4, -0.1)])
def test_an_imitated_drift_of_real_spectra_is_recovered(shared, salmon, drift):
    spectra = pl.read_parquet(shared / "data/salmon/cyclohexane.parquet").filter(day="Day2")
    days = as_days(a1=spectra, a2=spectra, a3=spectra, b=drifted(spectra, *drift))
    found = pick(check(days, model=salmon, reference="a*").checks, day="b")
    assert found["shift"] == pytest.approx(drift[0], abs=0.15)
    assert found["broadening"] == pytest.approx(drift[1], abs=1)
    assert found["gain"] == pytest.approx(100 * (drift[2] - 1), abs=2)


def test_real_days_raise_few_false_alarms(salmon):
    assert benchmark.false_alarms(salmon, every=11) <= 0.1


def test_another_instrument_is_a_stop(shared):
    assert benchmark.real_pair("corn", "m5", "mp5", folds=1)[1] == {"stop": 1}


def test_a_standards_bands_are_placed():
    axis = np.arange(300, 1700, 1.0)
    listed = np.array([384.1, 426.3, 801.3, 1028.3, 1157.6, 1266.4, 1444.4])
    x = np.exp(-4 * np.log(2) * ((axis - listed[1:, None] - 1.5) / 6) ** 2).sum(0)
    np.savetxt("cell.txt", np.c_[axis, x + np.random.default_rng(0).normal(0, 0.003, len(axis))])
    bands = check("cell.txt", standard="Cyclohexane").bands
    assert bands["band"].to_list() == listed.tolist()
    assert bands["position"].is_null().to_list() == [True] + [False] * 6
    np.testing.assert_allclose(bands["error"][1:], 1.5, atol=0.05)
    np.testing.assert_allclose(bands["width"][1:], 6, atol=0.2)


@pytest.mark.parametrize("standard", ["polystyrene", "silicon"])
def test_only_the_material_passes_for_it(shared, standard, command):
    spectra = pl.read_parquet(shared / "data/standards/spectra.parquet")
    spectra = spectra.with_columns(day="spectrum_id")
    objections = check(spectra, standard=standard).manifest["standard"]["objections"]
    passed = {day for day, why in objections.items() if why is None}
    assert passed == set(spectra.filter(material=standard)["day"])
    spectra.filter(material="calcite").head(1).write_parquet("one.parquet")
    said = command("check", "one.parquet", "--standard", standard, "--report", status=1)
    assert f"this is not {standard}" in said.stdout
