"""Models and splits against scikit-learn and the definitions."""

import numpy as np
import polars as pl
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import rqstats
from rqstats.core.console import Reporter
from rqstats.models import classifiers
from rqstats.models.library import Library
from rqstats.models.pls import pls_scores, pls_together
from rqstats.study.prepare import prepare
from rqstats.tasks import splits
from rqstats.tasks.task import TEST, TRAIN, UNUSED, VALIDATION

import baseline
from builders import AXIS, QUICK, ROOT, labelled_spectra, pick, study, training_data


def pls_predictions(fitted, x):
    return [head.predict(fitted.front.transform(x)) for head in fitted.heads.values()]


def assert_like_sklearn(x, y, train, counts):
    for scale in (False, True):
        [fitted] = pls_together(x, [np.arange(train)], [y[:train]], counts, scale)
        for count, found in zip(counts, pls_predictions(fitted, x[train:]), strict=True):
            plain = PLSRegression(count, scale=scale)
            spread = 1 if scale else y[:train].std(axis=0)
            plain.fit(x[:train].astype(float), y[:train] / spread)
            expected = plain.predict(x[train:].astype(float)) * spread
            np.testing.assert_allclose(found.squeeze(), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("targets", [1, 2, 4])
def test_the_pls_path(targets):
    rng = np.random.default_rng(targets)
    x = rng.normal(100, 1, (90, 70)).astype(np.float32)
    x[:, 3] = 0.1
    y = x[:, :8] @ rng.normal(size=(8, targets)) + rng.normal(size=(90, targets))
    assert_like_sklearn(x, y.squeeze(), 60, [1, 2, 4, 8, 16, 32])


@pytest.mark.parametrize("fits", [2, 3, 4, 5])
def test_pls_fits_that_share_their_passes(fits):
    rng = np.random.default_rng(fits)
    x = rng.normal(100, 1, (83, 40)).astype(np.float32)
    y = x[:, :8] @ rng.normal(size=(8, 2)) + rng.normal(size=(83, 2))
    trains = [np.flatnonzero(rng.random(83) < 0.7) for _ in range(fits)]
    together = pls_together(x, trains, [y[train] for train in trains], [7], scaled=True)
    for fitted, train in zip(together, trains, strict=True):
        plain = PLSRegression(7).fit(x[train].astype(float), y[train]).predict(x.astype(float))
        np.testing.assert_allclose(pls_predictions(fitted, x)[0], plain, rtol=0, atol=1e-9)


def test_pls_scores_ignore_an_offset_of_the_targets():
    rng = np.random.default_rng(0)
    x, y = rng.normal(100, 1, (90, 70)), rng.integers(9, size=(90, 2)).astype(float)
    near, far = pls_scores(x, [np.arange(90)] * 2, [y, y + 1e7], 16, scaled=True)
    np.testing.assert_allclose(far[1], near[1], rtol=0, atol=1e-11)


def test_the_pls_path_on_sugar(shared):
    rows = pl.read_parquet(shared / "data/sugar/spectra.parquet")[::11]
    y = rows.select("sucrose", "fructose", "maltose", "glucose").to_numpy()
    assert_like_sklearn(np.array(rows["intensity"].to_list(), np.float32), y, 500, [2, 8, 32])


def test_pls_stops_at_the_rank_of_the_spectra():
    rng = np.random.default_rng(0)
    amounts = rng.integers(0, 9, (40, 3)).astype(float)
    x, y = amounts @ rng.integers(0, 9, (3, 50)), amounts[:, :2] + rng.normal(size=(40, 2))
    [fitted] = pls_together(x, [np.arange(30)], [y[:30]], [16], scaled=True)
    plain = PLSRegression(3).fit(x[:30], y[:30]).predict(x[30:])
    np.testing.assert_allclose(pls_predictions(fitted, x[30:])[0], plain, atol=1e-8)


CLASSIFIERS = ["whitened_logistic", "logistic", "lda", "plsda", "svm"]


def accuracy(given):
    results = rqstats.compare(given | {"method": [{"name": "same", "steps": "median"}]}, **QUICK)
    return pick(results.performance, method="none", statistic="accuracy")["estimate"]


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_separable_classes_that_share_a_broad_band(model):
    height = np.random.default_rng(0).uniform(0, 5, (80, 1))
    label = np.arange(80) % 2
    x = height * np.exp(-(((AXIS - 520) / 80) ** 2))
    x += np.exp(-(((AXIS - 450 - 100 * label[:, None]) / 5) ** 2))
    spectra = labelled_spectra(80).with_columns(intensity=pl.Series(x.tolist()), label=label)
    assert accuracy(study("classification", spectra, model=model, cluster="spectrum_id")) == 1


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("model", "plain"),
    [
        (
            "whitened_logistic",
            [PCA(40, whiten=True, svd_solver="full"), LogisticRegression(C=10, max_iter=1000)],
        ),
        ("lda", [PCA(10, svd_solver="full"), LinearDiscriminantAnalysis()]),
        ("svm", [PCA(40, svd_solver="full"), SVC(C=10)]),
    ],
)
def test_classifiers_against_scikit_learn(model, plain, classes):
    spectra = labelled_spectra(300, classes, noise=0.7)
    x, y = np.array(spectra["intensity"].to_list()), np.arange(300) % classes
    fitted = getattr(classifiers, model)(training_data(x[:100], y[:100]), [10])
    [head] = fitted.heads.values()
    expected = make_pipeline(*plain).fit(x[:100], y[:100]).predict(x[100:])
    assert 1.4 / classes < (expected == y[100:]).mean() < 1
    assert head.predict(fitted.front.transform(x[100:])).tolist() == expected.tolist()


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_the_cells_score_alike_in_any_unit(shared, unit):
    spectra = pl.read_parquet(shared / "data/cells_sers/spectra.parquet")
    spectra = spectra.with_columns(pl.col("intensity") * unit)
    given = study("classification", spectra, cluster=None, role="role", crop=[400, 1800])
    assert accuracy(given) > 0.86


def test_lda_says_that_it_needs_two_spectra_a_class():
    spectra = labelled_spectra(9).with_columns(role=np.repeat(["train", "validation", "test"], 3))
    with pytest.raises(rqstats.InputError, match="each class has one train spectrum"):
        accuracy(study("classification", spectra, model="lda", cluster="label", role="role"))


def plain_scores(kind, split, roles, fitted_on, tested_on, y):
    x = np.where((roles == TEST)[:, None], tested_on, fitted_on)
    train, validation, test = (roles == role for role in (TRAIN, VALIDATION, TEST))
    if kind == "regression":
        scale = np.ptp(y, axis=0)
        predicted = baseline.pls_predictions(x, y, roles, [2, 4, 8, 16, 32], scale)
        return (((predicted - y[test]) / scale) ** 2).mean(axis=1)
    if kind == "retrieval":
        return y[train][cosine_similarity(x[test], x[train]).argmax(axis=1)] != y[test]
    pca = {"svd_solver": "randomized", "random_state": split}
    fits = [
        make_pipeline(PCA(20, **pca), LogisticRegression(C=c, max_iter=1000)).fit(
            x[train], y[train]
        )
        for c in (0.01, 0.1, 1, 10)
    ]
    return (
        max(fits, key=lambda one: one.score(x[validation], y[validation])).predict(x[test])
        != y[test]
    )


@pytest.mark.parametrize("kind", ["regression", "classification", "retrieval"])
def test_both_protocols_against_plain_scikit_learn(kind):
    spectra = labelled_spectra(noise=0.2)
    model = {"classification": "logistic"}.get(kind)
    given = study(kind, spectra, {"measures": ["mse", "w1"]}, model=model)
    results = rqstats.run(given, keep_perturbed=True, **QUICK)
    [task] = prepare(given, Reporter()).tasks
    assert task.grid.tolist() == AXIS[1:].tolist()

    def features(rows):
        spectra = rows.select("wavenumber", "intensity").rows()
        return np.array([np.interp(task.grid, *one) for one in spectra], "f4").astype(float)

    y = spectra.select("a", "b").to_numpy() if kind == "regression" else spectra["label"].to_numpy()
    clean, harmed = features(spectra), 0
    for name in ("correlated_noise", "warp"):
        key = {"perturbation": name, "alpha": 0.5}
        damaged = features(results.perturbed.filter(**key))
        for split, roles in enumerate(task.roles):
            zero = plain_scores(kind, split, roles, clean, clean, y).astype(float)
            for protocol, fitted_on in (("fixed", clean), ("adapted", damaged)):
                scores = plain_scores(kind, split, roles, fitted_on, damaged, y)
                rows = results.outcomes.filter(protocol=protocol, split=split, **key)
                assert (
                    rows["spectrum_id"].to_list()
                    == spectra["spectrum_id"].filter(roles == TEST).to_list()
                )
                np.testing.assert_allclose(rows["score"], scores, atol=1e-9)
                np.testing.assert_allclose(rows["task_harm"], scores - zero, atol=1e-9)
                harmed += (scores != zero).sum()
    assert harmed
    assert results.fits.height == 5 * 11


def test_a_cluster_is_a_mean_over_split_and_spectrum_pairs(example):
    keys = ["spectrum_id", "perturbation", "alpha"]
    molecules = pl.read_parquet(ROOT / "data_example/spectra.parquet")
    pairs = example.outcomes.filter(protocol="adapted").join(
        example.metrics.filter(grid="common", measure="w1"), on=keys
    )
    rows = pairs.join(molecules, on="spectrum_id").filter(perturbation="baseline", alpha=0.8)
    for (molecule,), own in rows.group_by("molecule"):
        row = pick(
            example.observations,
            protocol="adapted",
            grid="common",
            measure="w1",
            cluster=molecule,
            perturbation="baseline",
            alpha=0.8,
        )
        assert own.height == 5
        assert [row["metric_harm"], row["task_harm"]] == pytest.approx(
            [own["metric_harm"].mean(), own["task_harm"].mean()]
        )


def test_equal_similarities_go_to_the_lower_class():
    spectrum = np.random.default_rng(0).random(50)
    library = Library.of(
        np.array([3 * spectrum, spectrum[::-1], spectrum / 7]), np.array([5, 0, 2])
    )
    assert library.predict(spectrum[None]).tolist() == [2]


def test_folds():
    assert splits.from_folds(np.arange(4)).tolist()[3] == [VALIDATION, TRAIN, TRAIN, TEST]


def test_made_folds_keep_groups_whole_and_classes_balanced():
    group = np.repeat(np.arange(30), [3, 1, 2] * 10)
    classes = (group >= 20).astype(int)
    fold = splits.make_folds(group, classes)
    assert len(set(zip(group, fold, strict=True))) == 30
    assert all(np.ptp(np.bincount(fold[classes == one], minlength=5)) <= 1 for one in (0, 1))


@pytest.mark.parametrize("shots", [5, 25])
def test_few_shot_splits(shots):
    classes, role = (
        np.repeat([7, 3], 45),
        np.tile([TRAIN] * 30 + [VALIDATION] * 10 + [TEST] * 4 + [UNUSED], 2),
    )
    roles = splits.few_shot(role, classes, {7: "7", 3: "3"}, shots)
    for split in range(5):
        order = 45 + np.random.default_rng([split, 3]).permutation(40)
        rows = [
            set(np.flatnonzero((roles[split] == one) & (classes == 3)))
            for one in (TRAIN, VALIDATION, TEST)
        ]
        assert rows == [set(order[:shots]), set(order[max(shots, 20) :][:10]), set(range(85, 89))]


def test_retrieval_splits_number_text_labels_by_code_point():
    labels = ["b"] * 6 + ["Z"] * 5 + ["é"]
    groups = ["g3", "g3", "g10", "g2", "g2", "g1", *"vwxyz", "alone"]
    spectra = labelled_spectra(12).with_columns(label=pl.Series(labels), sample=pl.Series(groups))
    [task] = prepare(study("retrieval", spectra[::-1], group="sample"), Reporter()).tasks
    for split in range(5):
        tested = {groups[row] for row in task.rows(split, TEST)}
        assert tested == {
            np.random.default_rng([split, number]).permutation(names)[0]
            for number, names in enumerate([list("vwxyz"), ["g1", "g10", "g2", "g3"]])
        }
