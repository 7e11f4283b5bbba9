"""`transfer` and `fit --to`, against remedies that are written out with scikit-learn."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge

import rqstats
from rqstats import InputError
from rqstats.setups.remedies import REMEDIES

from builders import (
    AXIS,
    QUICK,
    assert_same_tables,
    fitted,
    labelled_spectra,
    matrix,
    pick,
    study,
    warned,
)

OPTIONS = {"flips": 2000, "jobs": 1, "quiet": True}


def measured(setup, size=60, gain=1.0, seed=0, axis=AXIS, noise_seed=0):
    """The same samples whatever the setup. A gain comes with a sloping background."""
    samples = labelled_spectra(size, seed=seed, axis=axis, noise=0)
    noise = np.random.default_rng([noise_seed, *setup.encode()]).normal(0, 0.02, (size, len(axis)))
    x = gain * (matrix(samples) + noise) + (gain - 1) * (axis - 400) / 100
    return samples.with_columns(
        sample=f"{seed}" + pl.col("spectrum_id"),
        spectrum_id=f"{setup}-" + pl.col("spectrum_id"),
        intensity=pl.Series(x.tolist()),
        instrument=pl.lit(setup),
        fold=pl.int_range(size) % 5,
    )


HOME, NEW = measured("old"), measured("new", gain=2)
KEYS = {"setup": "instrument", "home": "old", "cluster": "sample"}


def moved(*setups, kind="regression", top=None, options=None, **keys):
    keys = KEYS | ({"loss_scale": [1, 5], "fold": "fold"} if kind == "regression" else {}) | keys
    given = study(kind, pl.concat(setups or (HOME, NEW)), top, **keys)
    return rqstats.transfer(given, **OPTIONS | (options or {}))


@pytest.fixture(scope="module")
def results():
    return moved(settings=[3], model="pls")


def plain_remedy(name, count):
    """The test predictions of split 0."""
    home, new, y = matrix(HOME), matrix(NEW), HOME["a", "b"].to_numpy()
    train = np.flatnonzero(np.arange(60) % 5 > 1)
    picks = [cdist(home[train], [home[train].mean(axis=0)]).argmin()]
    while len(picks) < count:
        picks.append(cdist(home[train], home[train][picks]).min(axis=1).argmax())
    rows = train[picks]
    a, b = home[rows].mean(axis=0), new[rows].mean(axis=0)
    gain = ((home[rows] - a) * (new[rows] - b)).sum() / ((new[rows] - b) ** 2).sum()
    if name == "pds":
        padded, penalty = (
            np.pad(new - b, ((0, 0), (5, 5)), "edge"),
            ((new[rows] - b) ** 2).sum() / 120,
        )
        mapped = (new - b) * gain + a
        for j in range(120):
            window = padded[:, j : j + 11]
            ridge = Ridge(penalty, fit_intercept=False).fit(window[rows], (home - mapped)[rows, j])
            mapped[:, j] += ridge.predict(window)
        new = mapped
    elif name.startswith(("offset", "rescale")):
        new = (new - b) * (gain if name != "offset" else 1) + a
    x, targets = home[train], y[train]
    if "update" in name:
        added = np.tile(rows, max(1, len(train) // (2 * count)))
        x, targets = np.vstack([x, new[added]]), np.vstack([targets, y[added]])
    if "differences" in name:
        x = np.vstack([x, x + (new - home)[rows][np.arange(len(x)) % count]])
        targets = np.vstack([targets, targets])
    spread = targets.std(axis=0)
    predicted = PLSRegression(3, scale=False).fit(x, targets / spread).predict(new) * spread
    for j in range(2 * (name == "slope_bias")):
        predicted[:, j] = np.polyval(np.polyfit(predicted[rows, j], y[rows, j], 1), predicted[:, j])
    return predicted[::5]


@pytest.mark.parametrize("count", [5, 20])
@pytest.mark.parametrize("name", ["none", *list(REMEDIES)[:-1]])
def test_remedies(results, name, count):
    method = name if name == "none" else f"{name}(standards={count})"
    found = results.test_predictions.filter(split=0, method=method)["predicted"]
    np.testing.assert_allclose(found, plain_remedy(name, count).ravel(), atol=1e-4)


def test_the_answer_and_its_report(results, command):
    rows = results.transfers
    assert rows["holm_size"].drop_nulls().to_list() == [22] * 22
    [(remedy, standards)] = rows.filter("recommended")["remedy", "standards"].rows()
    close = 1.2 * pick(rows, remedy="own")["error"]
    assert standards == rows.filter(pl.col("error") <= close, remedy="chosen")["standards"].min()
    assert f"Use {remedy} with {standards} standards." in repr(results)
    assert sorted(results.standards["cluster"]) == HOME["sample"].to_list()
    results.write("moved")
    command("report", "moved")
    assert len(list(Path("moved/figures").glob("*.png"))) == 3


@pytest.mark.parametrize("setup", ["old", "new"])
def test_a_test_sample_changes_no_other_prediction_of_its_split(setup):
    def others(spectra):
        found = moved(spectra, preprocess=["pca"], top={"transfer": {"standards": 5}})
        return found.test_predictions.filter(~pl.col("spectrum_id").str.ends_with("s0010"), split=0)

    spectra = pl.concat([HOME, NEW])
    is_it = pl.col("spectrum_id") == f"{setup}-s0010"
    changed = spectra.with_columns(
        a=pl.when(sample="0s0010").then(40.0).otherwise("a"),
        intensity=pl.when(is_it).then(pl.col("intensity").list.reverse()).otherwise("intensity"),
    )
    before, after = others(spectra), others(changed)
    assert before["method"].n_unique() == 11
    np.testing.assert_allclose(after["predicted"], before["predicted"], atol=1e-9)


def test_neither_row_order_nor_workers_matter(results):
    again = moved(NEW.reverse(), HOME.reverse(), settings=[3], model="pls", options={"jobs": 2})
    assert_same_tables(results, again, ["transfers", "standards", "performance"])


def test_equal_setups_need_no_standard_and_each_is_left_out_in_turn():
    found = moved(
        HOME, measured("b"), measured("c"), home=None, top={"transfer": {"remedies": "pds"}}
    )
    assert found.transfers.filter("recommended")["setup", "remedy"].rows() == [
        (setup, "none") for setup in ("b", "c", "old")
    ]
    assert "from b and c to old" in repr(found)
    assert repr(found).count("No standard is needed") == 3


def test_a_handful_on_another_axis_and_setups_that_cannot_be_tested():
    few = measured("few", gain=2, axis=np.arange(421.0, 625, 3)).head(6)
    far = measured("far", axis=AXIS + 900)
    found = moved(HOME, few, far, measured("one").head(1))
    assert set(found.transfers["standards"]) == {None, 0, 4}
    assert found.manifest["transfers"][0]["range"] == [422, 622]
    assert found.manifest["transfers"][0]["yardstick"] == "home"
    assert "cannot be tested: it has 1 tested cluster" in repr(found)
    assert "cannot be tested: its spectra and those at home have no range" in repr(found)


def test_without_shared_samples_only_update_and_harden_are_tried():
    found = moved(HOME, measured("new", gain=2, seed=1))
    assert set(found.transfers["remedy"]) == {"none", "harden", "update", "chosen", "own"}
    assert "No sample was measured in both setups" in repr(found)


@pytest.mark.parametrize("kind", ["classification", "retrieval"])
def test_classes(kind):
    keys = {"cluster": "label", "group": "sample"} if kind == "retrieval" else {}
    stray_band = 3 * np.exp(-(((AXIS - 460) / 5) ** 2))
    new = NEW.with_columns(intensity=pl.Series((matrix(NEW) + stray_band).tolist()))
    found = moved(HOME, new, kind=kind, **keys)
    assert "slope_bias" not in found.transfers["remedy"]
    assert pick(found.transfers, remedy="none")["error"] > 0.15
    assert pick(found.transfers, remedy="chosen", standards=20)["error"] < 0.1
    kept = fitted(
        kind, pl.concat([HOME, new]), options={"to": "new", "remedy": "rescale"}, **KEYS | keys
    )
    assert (rqstats.load_model(kept).predict(new)["predicted_class"] == new["label"]).all()


def test_nothing_is_advised_where_nothing_helps():
    found = repr(moved(HOME, NEW.with_columns(pl.col("intensity").shuffle(0))))
    assert "No remedy" in found
    assert "rqstats fit" not in found


@pytest.mark.parametrize(
    ("remedy", "model_name"),
    [("pds", "pls"), ("slope_bias", "pls"), ("rescale+update", "blend"), ("slope_bias", "blend")],
)
def test_a_moved_model_holds_in_the_new_setup(remedy, model_name, tmp_path):
    spectra = pl.concat([HOME, NEW.head(20)])
    results = fitted(
        spectra=spectra, options={"to": "new", "remedy": remedy}, model=model_name, **KEYS
    )
    assert results.clusters.height == 20
    results.write(tmp_path / "model")
    model, new = rqstats.load_model(tmp_path / "model"), measured("new", 300, gain=2, seed=5)
    table, observed = model.predict(new), pl.Series(new["a", "b"].to_numpy().ravel())
    assert observed.is_between(table["conf_low"], table["conf_high"]).mean() > 0.9
    assert (table["status"] == "ok").mean() > 0.8
    assert "ok" not in model.predict(HOME)["status"]
    rows = results.coefficients.filter(target="a")
    x = matrix(new)[:, np.isin(AXIS, rows["wavenumber"][1:])]
    expected = x @ rows["coefficient"][1:] + rows["coefficient"][0]
    np.testing.assert_allclose(
        table["predicted"][::2], expected, atol=1e-4 if model_name == "pls" else 0.02
    )


def test_other_commands_stay_at_home():
    top = {"measures": ["mse"], "protocols": ["fixed"], "perturbations": ["gain", "tilt"]}
    alone = rqstats.run(study(spectra=HOME, top=top, cluster="sample"), **QUICK)
    among = rqstats.run(study(spectra=pl.concat([HOME, NEW]), top=top, **KEYS), **QUICK)
    assert_same_tables(alone, among, ["performance"])


def test_home_may_be_written_as_a_number():
    exposures = pl.concat([HOME.with_columns(instrument=0.5), NEW.with_columns(instrument=5.0)])
    assert "from 0.5 to 5 " in repr(
        moved(exposures, home=0.5, top={"transfer": {"remedies": "pds"}})
    )


def test_refusals():
    with pytest.raises(InputError, match=r"no setup 'olde'\. Did you mean 'old'"):
        moved(home="olde")
    with pytest.raises(InputError, match="give `setup`"):
        moved(setup=None, home=None)
    with pytest.raises(InputError, match="no remedy 'psd'"):
        moved(top={"transfer": {"remedies": ["psd"]}})
    with pytest.raises(InputError, match="need 5 standards, and there are 4"):
        fitted(
            spectra=pl.concat([HOME, NEW.head(4)]), options={"to": "new", "remedy": "pds"}, **KEYS
        )


def test_a_batch_gates_a_transfer(command):
    pl.concat([HOME, NEW]).write_parquet("both.parquet")
    Path("study.toml").write_text(
        '[[task]]\nname = "t"\nkind = "regression"\nspectra = "both.parquet"\ntarget = "a"\n'
        'cluster = "sample"\nsetup = "instrument"\nhome = "old"\n'
    )
    Path("batch.toml").write_text(
        '[[job]]\nname = "move"\ntransfer = "study.toml"\njobs = 1\nexpect = [\n'
        '{ statistic = "error", remedy = "chosen", standards = 10, below = 0.05 },\n'
        '{ statistic = "rmse", method = "none", setup = "new", max = 0.05 }]'
    )
    said = command("batch", "batch.toml", "-o", "out", status=1).stdout
    assert "method 'none'" in said
    assert "chosen" not in said


def test_samples_that_only_share_a_name_are_no_standards():
    other = measured("new", gain=2, seed=1).with_columns(sample=HOME["sample"])
    with pytest.raises(InputError, match=r"'0s0000', .* have other targets in 'new'"):
        moved(HOME, other)
    with pytest.raises(InputError, match="have other targets"):
        fitted(spectra=pl.concat([HOME, other]), options={"to": "new", "remedy": "pds"}, **KEYS)


def test_a_standard_that_home_lacks_is_named():
    new = NEW.head(8).with_columns(pl.col("sample").replace("0s0003", "0s003"))
    results = fitted(spectra=pl.concat([HOME, new]), options={"to": "new", "remedy": "pds"}, **KEYS)
    assert warned(results, "'0s003' of 'new' cannot serve as standards")
    assert "with 7 standards" in repr(results)


def test_few_samples_do_not_prove_that_no_standard_is_needed():
    found = moved(
        HOME,
        HOME.with_columns(instrument=pl.lit("b"), spectrum_id="b" + pl.col("sample"))[10:19],
        top={"transfer": {"remedies": "offset"}},
    )
    assert "No standard seems to be needed" in repr(found)


def test_the_advice_on_corn_can_be_followed(shared):
    corn = pl.read_parquet(shared / "data/corn/spectra.parquet").remove(instrument="mp6")
    keys = KEYS | {"home": "m5", "target": "protein", "model": "pls"}
    advice = rqstats.transfer(study(spectra=corn, **keys), **OPTIONS)
    [(remedy, count)] = advice.transfers.filter("recommended")["remedy", "standards"].rows()
    assert f"--remedy {remedy} -o model-mp5" in repr(advice)
    at_home = fitted(spectra=corn.filter(instrument="m5"), **keys).standards["cluster"]
    assert at_home[:count].equals(advice.standards["cluster"][:count])
    is_measured = (pl.col("instrument") == "m5") | pl.col("sample").is_in(list(at_home[:count]))
    kept = fitted(spectra=corn.filter(is_measured), options={"to": "mp5", "remedy": remedy}, **keys)
    new = corn.remove(is_measured)
    table = rqstats.load_model(kept).predict(new)
    assert (table["status"] == "ok").mean() > 0.7
    assert new["protein"].is_between(table["conf_low"], table["conf_high"]).mean() > 0.9
