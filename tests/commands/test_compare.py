import re
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

import rqstats
from rqstats import InputError, plot
from rqstats.core.console import Reporter
from rqstats.core.options import CompareOptions
from rqstats.inference.methods.candidates import check_compare

import builders
from builders import AXIS, FLAGS, QUICK, ROOT, assert_same_tables, labelled_spectra, pick, warned

TABLES = ["rankings", "choices", "method_scores", "performance", "test_predictions", "estimates"]
SMOOTH = {"name": "smooth", "steps": [{"step": "savgol", "window": [5, 11]}]}
PCA2 = {"name": "pca", "steps": [{"step": "pca", "components": 2}]}
SNV = {"name": "snv", "steps": ["snv"]}
BOTH = {"protocols": ["fixed", "adapted"]}
CLEAN = labelled_spectra(noise=0).with_columns(fold=pl.int_range(60) % 5)
NOISY = labelled_spectra(noise=0.2).with_columns(fold=pl.int_range(60) % 5)


def study(methods=(SMOOTH, PCA2, SNV), compare=(), kind="regression", spectra=NOISY, **task):
    top = {
        "method": methods and list(methods),
        "compare": dict(compare),
        "measures": ["mse", "sam"],
    }
    return builders.study(kind, spectra, top, **task)


def compare(*arguments, **task):
    return rqstats.compare(study(*arguments, **task), **QUICK)


def matrix(spectra):
    return np.array(spectra["intensity"].to_list(), "f4").astype("f8")


def with_matrix(spectra, x):
    return spectra.with_columns(intensity=pl.Series(x.tolist()))


@pytest.mark.parametrize("name", ["sugar", "minerals"])
def test_the_reference_comparisons(shared, name, monkeypatch):
    # The reference has no stressed errors or other measures, which would take most of the time.
    monkeypatch.setattr("rqstats.commands.compare._stress", lambda *_: None)
    given = tomllib.loads((shared / f"compare/{name}.toml").read_text()) | {"measures": ["mse"]}
    [task] = given["task"]
    task |= {"spectra": shared / "compare" / task["spectra"]}
    task |= {"model": "pls_scaled"} if name == "sugar" else {}
    results = rqstats.compare(given, draws=40, quiet=True)
    expected = pl.read_csv(shared / "compare/expected.csv").filter(task=name)
    for one in expected.to_dicts():
        key = {"method": one["name"]}
        if one["table"] == "choices":
            key = dict(zip(("chooser", "among"), one["name"].split(" among "), strict=True))
        row = pick(getattr(results, one["table"]), protocol=one["protocol"], **key)
        assert row["error"] == pytest.approx(one["error"], abs=5e-4)
        assert (row.get("in_best_set"), row.get("picks")) == (one["in_best_set"], one["picks"])


def test_both_protocols_against_a_plain_loop():
    results = compare(
        compare=BOTH, clean=CLEAN, fold="fold", target="a", settings=[2], loss_scale=1
    )
    x, twins, y, fold = matrix(NOISY), matrix(CLEAN), NOISY["a"].to_numpy(), np.arange(60) % 5

    def reconstructed(own, train):
        pca = PCA(2, svd_solver="full").fit(x[train])
        return pca.inverse_transform(pca.transform(own))

    methods = {
        "none": lambda own, train: own,
        "smooth(window=5)": lambda own, train: savgol_filter(own, 5, 2),
        "smooth(window=11)": lambda own, train: savgol_filter(own, 11, 2),
        "pca": reconstructed,
        "snv": lambda own, train: (own - own.mean(1)[:, None]) / own.std(1)[:, None],
    }
    for protocol in ("fixed", "adapted"):
        scores, merits = np.zeros((5, 60)), {"task": np.zeros((5, 5)), "mse": np.zeros((5, 4))}
        for (m, (name, step)), k in (
            (one, k) for one in enumerate(methods.items()) for k in range(5)
        ):
            test, check = fold == k, fold == (k + 1) % 5
            train, inputs = ~test & ~check, step(x, ~test & ~check)
            fitted_on = inputs if protocol == "adapted" else step(twins, train) if m == 4 else twins
            model = PLSRegression(2, scale=False).fit(fitted_on[train], y[train])
            squares = (model.predict(inputs) - y) ** 2
            scores[m, test], merits["task"][k, m] = squares[test], squares[check].mean()
            if name != "snv":
                merits["mse"][k, m] = np.mean((inputs - twins)[check] ** 2)
        rows = results.rankings.filter(protocol=protocol)
        errors = np.sqrt(scores.mean(axis=1))
        assert rows["method"].to_list() == list(methods)
        np.testing.assert_allclose(rows["error"], errors, rtol=1e-5)
        np.testing.assert_allclose(rows["improvement"], errors[0] - errors, atol=1e-5 * errors[0])
        assert rows["recommended"].arg_max() == merits["task"].mean(axis=0).argmin()
        assert rows["holm_size"].to_list() == [None, 4, 4, 4, 4]
        signs = np.where(np.random.default_rng([20260817, 1]).random((2000, 60)) < 0.5, -1, 1)
        gains = (scores[0] - scores[1:]).T
        reached = (np.abs(signs @ gains) >= np.abs(gains.sum(axis=0))).sum(axis=0)
        np.testing.assert_allclose(rows["p_value"][1:], (reached + 1) / 2001)
        by_task = np.sqrt(scores[merits["task"][:, :4].argmin(axis=1)[fold], range(60)].mean())
        by_mse = np.sqrt(scores[merits["mse"].argmin(axis=1)[fold], range(60)].mean())
        row = pick(results.choices, protocol=protocol, chooser="mse")
        assert [row["error"], row["regret"]] == pytest.approx([by_mse, by_mse - by_task], 1e-5)
        row = pick(results.performance, protocol=protocol, chooser="mse", statistic="rmse")
        assert row["estimate"] == pytest.approx(by_mse, 1e-5)
        own = results.observations.filter(
            protocol=protocol, perturbation="smooth", alpha=2, measure="mse"
        )
        harm = np.mean((savgol_filter(x, 11, 2) - twins) ** 2 - (x - twins) ** 2, axis=1)
        np.testing.assert_allclose(own["metric_harm"], harm, atol=1e-6)
        np.testing.assert_allclose(
            own["task_harm"], scores[2] - scores[0], atol=1e-5 * scores.max()
        )
    assert (results.protocol_effects.height, results.interactions.height) == (0, 0)
    assert not warned(results, "falls")


LEARNED = []


class Recorder(BaseEstimator):
    def fit(self, x, y):
        LEARNED.append(x.tobytes() + y.tobytes())
        return self

    def transform(self, x):
        return x


@pytest.mark.parametrize("kind", ["regression", "classification", "retrieval"])
def test_nothing_leaks_from_the_test_spectra(kind):
    roles = pl.Series(["train"] * 36 + ["validation"] * 12 + ["test"] * 12)
    tested, found = (roles == "test").to_numpy()[:, None], []
    labels = (
        pl.when(roles == "test")
        .then(pl.col("a", "b", "label").shift(1))
        .otherwise(pl.col("a", "b", "label"))
    )
    methods = [SMOOTH, PCA2, {"name": "seen", "steps": ["msc", "pca", Recorder()]}]
    for changed in (False, True):
        noisy, clean = (
            with_matrix(one, matrix(one) + changed * tested * np.cos(AXIS) * 9).with_columns(
                role=roles
            )
            for one in (NOISY, CLEAN)
        )
        noisy = noisy.with_columns(labels) if changed else noisy
        LEARNED.clear()
        task = {
            "role": "role",
            "cluster": "spectrum_id",
            "loss_scale": 1 if kind == "regression" else None,
        }
        results = compare(methods, BOTH, kind, noisy, clean=clean, preprocess=[Recorder()], **task)
        found.append((set(LEARNED), results.choices, results.rankings))
    (learned, choices, rankings), (again, other_choices, other_rankings) = found
    assert learned == again != set()
    assert choices["picks"].equals(other_choices["picks"])
    assert rankings["recommended"].equals(other_rankings["recommended"])
    assert not rankings["error"].equals(other_rankings["error"])


def test_twins_from_replicates_are_the_mean_of_the_others():
    x = matrix(NOISY).reshape(10, 2, 3, -1)  # a patient's two spectra lie three apart
    others = with_matrix(NOISY, x[:, ::-1].reshape(60, -1))
    results = [
        compare(cluster="patient", **one) for one in ({"replicates": "patient"}, {"clean": others})
    ]
    assert_same_tables(*results, TABLES)


def test_workers_row_order_and_the_cache_change_nothing(capsys):
    given = {
        "compare": BOTH | {"damage": {"perturbation": "shift", "alpha": 0.4}},
        "preprocess": "msc",
    }
    first = rqstats.compare(study(**given), **QUICK, cache="cache")
    second = rqstats.compare(study(**given, spectra=NOISY.reverse()), **QUICK | {"jobs": 2})
    third = rqstats.compare(study(**given), **QUICK | {"quiet": False}, cache="cache")
    assert "Computed: nothing" in capsys.readouterr().err
    for other in (second, third):
        assert_same_tables(first, other, TABLES)


def test_candidates_that_begin_alike_share_that_work():
    LEARNED.clear()

    def counted(x, wavenumber):
        LEARNED.append(len(x))
        return x

    own = rqstats.register_step("counted")(counted)
    damage = {"damage": {"perturbation": "gain", "alpha": 0.1}}
    compare([{"name": "m", "steps": [own, {"step": "gaussian", "sigma": [1, 2, 3]}]}], damage)
    assert LEARNED.count(60) == 1 + 3  # once for the models, and once for each one's measures


@pytest.mark.parametrize("protocol", ["adapted", "fixed"])
def test_the_stressed_error_against_a_plain_loop(protocol):
    # A second root differs from the first, so this shows a step that is applied twice.
    methods = [SNV, PCA2, {"name": "root", "steps": ["sqrt"]}]
    keys = {"fold": "fold", "target": "a", "settings": [2], "loss_scale": 1, "clean": CLEAN}
    results = compare(methods, {"protocols": [protocol]}, **keys)
    top = {"strengths": {"baseline": 10, "gain": 10, "tilt": 10, "shift": 2}}
    top |= {"perturbations": list(top["strengths"]), "measures": ["mse"]}
    damaged = rqstats.run(builders.study(spectra=NOISY, top=top), keep_perturbed=True, **QUICK)
    spectra = damaged.perturbed["wavenumber", "intensity"].rows()
    stressed = np.array([np.interp(AXIS, *spectrum) for spectrum in spectra])
    x, y, fold = matrix(NOISY), NOISY["a"].to_numpy(), np.arange(60) % 5

    def step(name, rows, train):
        if name == "pca":
            pca = PCA(2, svd_solver="full").fit(x[train])
            return pca.inverse_transform(pca.transform(rows))
        return {"none": rows, "snv": zscore(rows, axis=1), "root": np.sqrt(rows.clip(0))}[name]

    for name in ("none", "snv", "pca", "root"):
        squares = []
        for k in range(5):
            train = (fold != k) & (fold != (k + 1) % 5)
            if protocol == "adapted":
                inputs = step(name, x[train], train)
            else:
                inputs = step("none" if name == "pca" else name, matrix(CLEAN)[train], train)
            model = PLSRegression(2, scale=False).fit(inputs, y[train])
            misses = model.predict(step(name, stressed, train)) - np.repeat(y, 4)
            squares += list(misses[np.repeat(fold, 4) == k] ** 2)
        found = pick(results.rankings, method=name)["stressed_error"]
        assert found == pytest.approx(np.sqrt(np.mean(squares)), 1e-5), name


def test_a_step_of_the_users_may_have_been_pretrained():
    assert warned(compare([{"name": "mine", "steps": lambda x, axis: x}]), "'mine' was trained on")


def test_the_standard_forty():
    _, [contest] = check_compare(study(None), CompareOptions(), Reporter(True))
    names = [one.name for one in contest.candidates]
    assert (len(names), names[:3], names[-1]) == (
        40,
        ["none", "snv", "arpls"],
        "despike+savgol+derivative+snv",
    )
    restoring = [one.name for one in contest.candidates if one.restores]
    assert restoring == ["none", "savgol", "despike", "despike+savgol"]


def test_the_lines_to_paste_give_the_candidates_error(command):
    spectra = with_matrix(NOISY, matrix(NOISY) + 90 * np.eye(120)[::2])
    methods = [{"name": "flat", "steps": [{"step": "despike", "width": 1}, "snv"]}]
    given = {"kind": "classification", "spectra": spectra}
    results = compare(methods, **given, preprocess=["gaussian"])
    assert "Use flat." in repr(results)
    pasted = tomllib.loads(repr(results).partition("of the study file:")[2].splitlines()[1])
    assert len(pasted["preprocess"]) == 3
    top = {"perturbations": ["gain", "tilt"], "measures": ["mse"]}
    run = rqstats.run(builders.study(**given, top=top, **pasted), **QUICK)
    accuracy = pick(run.performance, alpha=0, statistic="accuracy")["estimate"]
    assert 1 - accuracy == pytest.approx(pick(results.rankings, method="flat")["error"])
    plain = rqstats.run(builders.study(**given, top=top), **QUICK)
    assert run.metrics.equals(plain.metrics)


def test_the_words_where_no_method_helps_or_nothing_can():
    same = {"name": "same", "steps": lambda x, wavenumber: x}
    assert "Best guess: no preprocessing" in repr(compare([same]))
    shuffled = repr(compare(spectra=NOISY.with_columns(pl.col("a", "b").shuffle(1))))
    assert "cannot be told from chance" in shuffled
    pairs = labelled_spectra(40, classes=20)
    lonely = compare(kind="retrieval", spectra=pairs)
    assert "Nothing is recommended" in repr(lonely)
    assert (lonely.rankings["recommended"].sum(), lonely.choices["error"].to_list()) == (0, [None])
    for words in (shuffled, repr(lonely)):
        assert "Use " not in words
        assert "preprocess =" not in words


def test_a_failing_candidate_is_unavailable_and_the_others_go_on():
    x = matrix(NOISY)
    x[7] = 1
    results = rqstats.compare(study(spectra=with_matrix(NOISY, x), clean=CLEAN), **QUICK)
    row = pick(results.rankings, method="snv")
    assert (row["status"], row["error"], row["p_value"]) == ("unavailable", None, 1)
    assert results.rankings["status"].to_list().count("ok") == 4
    assert warned(results, "'snv' is unavailable", "'s0007'", "constant")
    with pytest.raises(InputError, match="'snv' failed on spectrum 's0007'"):
        compare(spectra=with_matrix(NOISY, x), preprocess=["snv"])


def test_spectra_processed_elsewhere():
    denoised = with_matrix(NOISY, savgol_filter(matrix(NOISY), 5, 2)).reverse()
    methods = [SMOOTH, {"name": "net", "spectra": denoised}]
    methods.append({"name": "other", "spectra": denoised, "restores": False})
    results = compare(methods, BOTH, clean=CLEAN)
    errors = results.rankings.pivot("method", index="protocol", values="error")
    assert errors["net"].equals(errors["smooth(window=5)"])
    assert errors["other"].to_list() == [None, errors["net"][1]]
    assert warned(results, "'net'", "cannot be checked")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (
            {"methods": [{"name": "m", "steps": [{"step": "savgol", "window": [5, 8]}]}]},
            r"'m\(window=8\)'.*odd",
        ),
        ({"methods": [{"name": "m", "steps": "sgolay"}]}, "method 'm'.*Did you mean 'savgol'"),
        ({"methods": [{"name": "none", "steps": "snv"}]}, "always compared"),
        ({"methods": [{"name": "m"}]}, "either `steps` or `spectra`"),
        ({"methods": [{"name": "m", "spectra": NOISY[1:]}]}, "lacks the spectra 's0000'"),
        ({"clean": labelled_spectra(axis=AXIS[5:])}, "not cover the task grid, 400 to 638.*410"),
        ({"replicates": "patient"}, "patient 'p000'.*several groups"),
        ({"replicates": "spectrum_id"}, "has one spectrum"),
        ({"compare": BOTH}, "`fixed` needs clean twins"),
        ({"compare": {"damage": {"perturbation": "noise", "alpha": 1}}}, "no perturbation 'noise'"),
        ({"predictions": "p.csv"}, "Remove `predictions`"),
        ({"preprocess": [{"step": "median", "window": 999}]}, "preprocess: step 'median'"),
    ],
)
def test_bad_comparisons_are_refused_before_any_work(given, words):
    with pytest.raises(InputError, match=words):
        check_compare(study(**given), CompareOptions(), Reporter(True))


def test_the_commands(command):
    extra = 'preprocess = ["msc", "sqrt"]\n[[method]]\nname = "<b>"\nsteps = ["gaussian"]\n'
    file = builders.write_study(extra)
    printed = command("compare", file, "-o", "out", "--format", "csv", *FLAGS).stdout
    assert printed.startswith("demo, adapted: which preprocessing to use")
    command("report", "out")
    command("validate", "out", file, ROOT / "data_example/compare.toml")
    assert "&lt;b&gt;" in Path("out/report.html").read_text("utf-8")
    stored = rqstats.read_results("out")
    assert printed.splitlines()[1][2:] in repr(stored)
    for name in set(plot.__all__) - {"rankings", "processed", "stress"}:
        with pytest.raises(InputError, match="to draw"):
            getattr(plot, name)(stored)
    assert "Give --split" in command("preprocess", file, "-o", "x.parquet", status=2).stderr
    command("preprocess", file, "-o", "x.parquet", "--split", 1)
    written, x = rqstats.read_spectra("x.parquet"), matrix(labelled_spectra())
    rqstats.perturb(file, "tables")
    train = pl.read_parquet("tables/splits.parquet").filter(split=1)["role"] == "train"
    expected = rqstats.pipeline(["msc", "sqrt"], AXIS).fit(x[train]).transform(x)
    np.testing.assert_allclose(matrix(written), expected, rtol=1e-6)
    assert written["label"].equals(labelled_spectra()["label"])


@pytest.mark.parametrize(
    ("regret", "said"),
    [(0.2, r"lost 0.20* \(0.10* to 0.50*\)"), (-0.2, r"gained 0.20* \(-0.10* to 0.30*\)")],
)
def test_a_negative_regret_is_called_a_gain(regret, said):
    results = compare(clean=CLEAN, target="a", loss_scale=1)
    results.manifest["comparisons"][0]["picks"]["mse"] = ["another"]
    results.choices = results.choices.with_columns(
        regret=regret, conf_low=regret - 0.1, conf_high=regret + 0.3
    )
    assert re.search(f"chosen another, and {said} by it", repr(results))
