"""Splits that would leak, and labels that would be misread."""

import re

import numpy as np
import polars as pl
import pytest

import rqstats
from rqstats import InputError
from rqstats.core.console import Reporter
from rqstats.study.prepare import prepare
from rqstats.tasks.task import TEST, UNUSED

from builders import QUICK, changed, harm_table, labelled_spectra, pick, study

ROW = pl.int_range(pl.len())
SPECTRA = labelled_spectra()
FEW = {"measures": ["mse", "w1"], "alphas": [0.1], "protocols": ["fixed"]}


def pure_noise():
    """44 samples of eleven classes, each with five near-identical replicates."""
    rng = np.random.default_rng(0)
    x = np.repeat(rng.normal(size=(44, 120)), 5, axis=0) + rng.normal(0, 0.01, (220, 120))
    return labelled_spectra(220).with_columns(
        intensity=pl.Series(x.tolist()), sample=ROW // 5, label=ROW // 20, scan=ROW % 5
    )


def prepared(*arguments, **task):
    reporter = Reporter(quiet=True, warns=False)
    [task] = prepare(study(*arguments, **task), reporter).tasks
    return task, " ".join(reporter.warnings)


@pytest.mark.parametrize("kind", ["classification", "retrieval"])
@pytest.mark.parametrize(
    ("cluster", "group", "refusal"),
    [
        (None, None, "`group` is needed"),
        ("label", None, "`group` is needed"),
        ("species", None, "`group` is needed"),
        ("sample", "spectrum_id", "`group` divides sample"),
        ("sample", ["sample", "scan"], "`group` divides sample"),
        ("sample", "scan", "`group` divides sample"),
        ("label", "label", "trains on none of the classes|two groups or more"),
        ("sample", None, None),
        (None, "sample", None),
        (["label", "sample"], None, None),
    ],
)
def test_pure_noise_is_refused_or_at_chance(kind, cluster, group, refusal):
    spectra = pure_noise().with_columns(species=pl.format("S{}", "label"))
    given = study(kind, spectra, FEW, cluster=cluster, group=group)
    if refusal:
        with pytest.raises(InputError, match=refusal):
            rqstats.run(given, **QUICK)
    else:
        results = rqstats.run(given, **QUICK)
        assert pick(results.performance, alpha=0, statistic="accuracy")["estimate"] < 0.25
        assert results.manifest["at_chance"] == ["demo"]


def with_copies():
    """The last thirteen spectra repeat the first thirteen, some under another class."""
    return SPECTRA.with_columns(pl.col("intensity").gather([*range(47), *range(12), 13]))


@pytest.mark.parametrize("kind", ["regression", "classification", "retrieval"])
def test_identical_spectra_stay_together(kind):
    spectra = with_copies().with_columns(label=(ROW % 47 % 3).cast(str))
    task, warnings = prepared(
        kind, spectra, cluster="label" if kind == "retrieval" else "spectrum_id"
    )
    originals, copies = task.roles[:, [*range(12), 13]], task.roles[:, 47:]
    assert (originals == TEST).any()
    assert ((originals == copies) | (np.maximum(originals, copies) == UNUSED)).all()
    assert "copy" not in warnings


def test_copies_across_given_folds_are_counted_and_named():
    _, warnings = prepared("regression", with_copies().with_columns(fold=ROW % 5), fold="fold")
    assert "26 test spectra have an identical copy in training" in warnings
    assert "'s0000', 's0001', 's0002', 's0003', 's0004' and 21 more" in warnings


def test_replicates_are_suspected_from_their_targets_or_their_file():
    replicated = SPECTRA.with_columns(pl.col("a", "b").gather(ROW // 3), sample=ROW // 3)
    assert "have the same targets" in prepared("regression", replicated)[1]
    assert prepared("regression", replicated, cluster="sample")[1] == ""
    by_file = replicated.with_columns(source_file=pl.format("{}.txt", "sample"))
    assert "one source_file fall on both sides" in prepared("regression", by_file)[1]
    assert prepared("regression", SPECTRA.with_columns(source_file=pl.lit("all.csv")))[1] == ""


@pytest.mark.parametrize(
    ("first", "second", "classes"),
    [("a", " a ", 2), ("é", "e\u0301", 2), ("1", "1.0", 2), ("007", "7", 3), ("Na", "K", 3)],
)
def test_spellings_of_one_label(first, second, classes):
    labels = pl.Series([first, second, "other"] * 20)
    spectra = SPECTRA.with_columns(label=labels, patient=(ROW // 3).cast(str) + labels)
    task, _ = prepared("classification", spectra, cluster=["b", "label"])
    assert len(task.targets.classes) == classes
    table = harm_table().with_columns(pl.col("cluster").replace("001", first))
    spelt = pl.when(pl.col("cluster") == first, pl.col("alpha") == 0.1).then(pl.lit(second))
    if classes == 2:
        table = table.with_columns(cluster=spelt.otherwise("cluster"))
        assert rqstats.infer(table, **QUICK).observations["cluster"].n_unique() == 12


@pytest.mark.parametrize(
    ("spectra", "words"),
    [
        (changed("label", "Class 1"), "'Class 1' and 'class 1' differ only in letter case"),
        (changed("patient", "P004"), "'P004' and 'p004' differ only in letter case"),
        *(
            (changed("label", missing), "'s0007', the label 'label' is missing")
            for missing in ("NA", "N/A", "nan", "null", " ")
        ),
        (SPECTRA.with_columns(label=pl.lit("ill")), "only one class, 'ill'"),
    ],
)
def test_ambiguous_and_missing_labels_are_refused(spectra, words):
    with pytest.raises(InputError, match=re.escape(words)):
        prepared("classification", spectra)


@pytest.mark.parametrize(
    "spectra",
    [changed("a", None), changed("intensity", [np.nan] * 120), changed("intensity", [0.0] * 120)],
)
def test_exclude_is_as_if_the_spectrum_were_not_there(spectra):
    excluded = rqstats.run(study(spectra=spectra, top=FEW, exclude="s0007"), **QUICK)
    absent = rqstats.run(study(spectra=SPECTRA.filter(ROW != 7), top=FEW), **QUICK)
    assert excluded.test_predictions.equals(absent.test_predictions)
    assert excluded.manifest["study"]["tasks"][0]["exclude"] == ["s0007"]
    with pytest.raises(InputError, match="`exclude` has 's007', but no spectrum has that id"):
        prepared(spectra=spectra, exclude=["s0007", "s007"])


@pytest.mark.parametrize("level", [0.0, 65535.0])
def test_a_blank_or_saturated_spectrum_is_named_as_that(level):
    spectra = changed("intensity", [level] * 120)
    results = rqstats.run(study(spectra=spectra), **QUICK)
    about_it = [warning for warning in results.manifest["warnings"] if "s0007" in warning]
    assert about_it
    assert all("saturated" in warning and "`exclude`" in warning for warning in about_it)
    with pytest.raises(InputError, match=r"'s0007': it is constant.*saturated"):
        rqstats.run(study(spectra=spectra, preprocess="snv"), **QUICK)
