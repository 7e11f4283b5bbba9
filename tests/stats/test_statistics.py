"""Each statistic against its slow oracle, and the invariants."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rqstats
from rqstats.core.parallel import Workers
from rqstats.schemas.result_tables import STATISTIC_TABLES
from rqstats.stats import ties
from rqstats.stats.alignment import TaskHarm, alignment, alignment_gap
from rqstats.stats.best_set import best_sets
from rqstats.stats.bootstrap import draw_weights
from rqstats.stats.flips import flip_p_values
from rqstats.stats.ordering import ordering_concordance

import baseline
import oracles
from builders import QUICK, assert_same_tables, harm_table, pick
from simulation import KIND, Simulated

SEED = 20260817
UNEVEN = [("a", 0.1), ("b", 0.2), ("b", 0.5), ("b", 0.9), ("c", 0.3), ("c", 2.0)]
TABLES = {
    "continuous": {},
    "heavy ties": {"digits": 0},
    "uneven alphas": {"conditions": UNEVEN, "digits": 1},
    "few clusters": {"clusters": 4},
    "two clusters": {"clusters": 2},
}


@pytest.fixture(scope="module", params=TABLES)
def case(request):
    table = harm_table(protocols=("fixed", "adapted"), **TABLES[request.param])
    clusters = table["cluster"].n_unique()
    draws = np.random.default_rng(SEED).integers(0, clusters, (QUICK["draws"], clusters))
    return table, rqstats.infer(table, **QUICK), draws


def paper_statistic(table, measure, statistic, draws, protocol="fixed"):
    """Contributions and draws, signed so that higher is better."""
    x, y, kind = oracles.matrices(table, measure, protocol)
    if statistic == "ag":
        return -baseline.ag_shares(x, y, kind).sum(axis=1), -baseline.drawn_ag(x, y, kind, draws)
    scores = oracles.cluster_oc(x, y, kind)
    return scores / len(x), scores[draws].mean(axis=1)


def contrast(table, statistic, draws, protocol="fixed"):
    ours, theirs = (paper_statistic(table, m, statistic, draws, protocol) for m in ("w1", "mse"))
    return ours[0] - theirs[0], ours[1] - theirs[1]


def assert_row(row, estimate, ends):
    found = [row["estimate"], row["conf_low"], row["conf_high"]]
    np.testing.assert_allclose(found, [estimate, *ends], rtol=0, atol=1e-10)


def assert_tested(row, parts, drawn):
    assert_row(row, parts.sum(), np.nanquantile(drawn, [0.025, 0.975]))
    assert row["p_value"] == pytest.approx(oracles.flip_p(parts, QUICK["flips"], SEED), abs=1e-14)


@pytest.mark.parametrize(("statistic", "sign"), [("ag", -1), ("oc", 1)])
def test_estimates_contrasts_and_interactions(case, statistic, sign):
    table, results, draws = case
    key = {"measure": "w1", "statistic": statistic}
    parts, drawn = paper_statistic(table, "w1", statistic, draws)
    ends = np.nanquantile(sign * drawn, [0.025, 0.975])
    assert_row(pick(results.estimates, protocol="fixed", **key), sign * parts.sum(), ends)
    fixed, adapted = (contrast(table, statistic, draws, one) for one in ("fixed", "adapted"))
    assert_tested(pick(results.contrasts, protocol="fixed", **key), *fixed)
    assert_tested(pick(results.interactions, **key), adapted[0] - fixed[0], adapted[1] - fixed[1])


def test_held_out_statistics_against_a_refit_for_each_cluster(case):
    table, results, _ = case
    r2, corrected = {}, {}
    for measure in ("mse", "w1"):
        x, y, kind = oracles.matrices(table, measure)
        gain, total = oracles.r2_parts(x, y)
        r2[measure] = gain / total.sum()
        in_sample = baseline.ag_shares(x, y, kind).sum(axis=1)
        corrected[measure] = np.array([in_sample, oracles.held_out_shares(x, y, kind)])

    def of_r2(parts, _):
        return parts, oracles.student_interval(parts, total)

    def of_corrected(shares, single):
        return [1, 2] @ shares / 3, oracles.corrected_interval(*shares, y, single)

    for statistic, describe, own, change in (
        ("r2_holdout", of_r2, r2["w1"], r2["w1"] - r2["mse"]),
        ("ag_corrected", of_corrected, corrected["w1"], corrected["mse"] - corrected["w1"]),
    ):
        key = {"protocol": "fixed", "measure": "w1", "statistic": statistic}
        parts, ends = describe(own, True)
        assert_row(pick(results.estimates, **key), parts.sum(), ends)
        row, (parts, ends) = pick(results.contrasts, **key), describe(change, False)
        assert_row(row, parts.sum(), ends)
        assert row["p_value"] == pytest.approx(oracles.flip_p(parts, QUICK["flips"], SEED))


@pytest.mark.parametrize("statistic", ["oc", "r2_holdout"])
def test_best_sets(case, statistic):
    table, results, _ = case
    parts = {}
    for measure in ("mae", "mse", "w1"):
        x, y, kind = oracles.matrices(table, measure)
        parts[measure] = (
            oracles.cluster_oc(x, y, kind) if statistic == "oc" else oracles.r2_parts(x, y)[0]
        )
    for measure, own in parts.items():
        row = pick(results.estimates, protocol="fixed", measure=measure, statistic=statistic)
        assert row["in_best_set"] == oracles.in_best_set(own, parts.values(), QUICK["flips"], SEED)


@pytest.mark.parametrize(("clusters", "flips"), [(12, 5000), (40, 5000)])
def test_settling_a_best_set_early_changes_nothing(clusters, flips):
    rng = np.random.default_rng(clusters)
    contest = rng.normal(np.linspace(0, 2, 25)[:, None], 1, (25, clusters)) / 100
    [found] = best_sets([contest], flips, SEED)
    assert found.tolist() == [oracles.in_best_set(own, contest, flips, SEED) for own in contest]
    assert 3 < found.sum() < 22


def test_the_plain_functions_give_the_tables_estimates(case):
    table, results, _ = case
    for statistic, function in (("ag", alignment_gap), ("oc", ordering_concordance)):
        row = pick(results.estimates, protocol="fixed", measure="w1", statistic=statistic)
        assert function(*oracles.matrices(table, "w1")) == pytest.approx(row["estimate"], abs=1e-12)


def test_decompositions(case):
    table, results, _ = case
    x, y, kind = oracles.matrices(table, "w1")
    shares = np.bincount(kind, baseline.ag_shares(x, y, kind).sum(axis=0))
    found = results.ag_shares.filter(protocol="fixed", measure="w1")["share"]
    np.testing.assert_allclose(found, shares, atol=1e-12)
    scores = oracles.pair_scores(x, y, kind)
    rows = results.oc_pairs.filter(protocol="fixed", measure="w1")
    for pair, row in zip(sorted(scores[0]), rows.rows(named=True), strict=True):
        own = [score for cluster in scores for score in cluster[pair]]
        assert [row["concordant"], row["discordant"], row["tied"]] == [
            own.count(s) for s in (1, 0, 0.5)
        ]
        assert row["estimate"] == pytest.approx(np.mean(own))


def test_protocol_effects_and_responses(case):
    table, results, draws = case
    (x, fixed, kind), (_, adapted, _) = (
        oracles.matrices(table, "w1", p) for p in ("fixed", "adapted")
    )
    name, alpha = table.select("perturbation", "alpha").sort(pl.all()).row(-1)
    effect = (fixed - adapted)[:, kind == kind[-1]].mean(axis=1)
    row = pick(results.protocol_effects, perturbation=name, alpha=None)
    assert_tested(row, effect / len(x), effect[draws].mean(axis=1))
    key = {"perturbation": name, "alpha": alpha}
    for row, values in (
        (pick(results.protocol_effects, **key), (fixed - adapted)[:, -1]),
        (pick(results.responses, protocol="fixed", measure=None, **key), fixed[:, -1]),
        (pick(results.responses, protocol="fixed", measure="w1", **key), x[:, -1]),
    ):
        assert_row(row, values.mean(), np.quantile(values[draws].mean(axis=1), [0.025, 0.975]))
        assert row.get("p_value") is None


def test_holm_within_each_family(case):
    _, results, _ = case
    tables = (results.contrasts, results.interactions, results.protocol_effects)
    tests = pl.concat(t.select("holm_family", "holm_size", "p_value", "p_holm") for t in tables)
    sizes = {}
    for (family,), rows in tests.drop_nulls().group_by("holm_family"):
        np.testing.assert_allclose(rows["p_holm"], oracles.holm(rows["p_value"].to_list()))
        sizes[family] = rows["holm_size"].unique().item()
        assert sizes[family] == rows.height
    assert (sizes["main:task:fixed"], sizes["protocol:task"], len(sizes)) == (4, 7, 5)


@pytest.mark.parametrize("harm", ["accuracy-like", "heavy-tailed"])
@pytest.mark.parametrize("tied", [False, True])
def test_the_pruned_kernels_at_a_size_where_they_prune(harm, tied):
    simulated = Simulated(harm, 90, np.random.default_rng(3))
    x, y = simulated.measure(0.5, tied), simulated.y
    found = alignment(ties.dense_ranks(x), TaskHarm(y, KIND, draw_weights(90, 70, 5)))
    draws = np.random.default_rng(5).integers(0, 90, (70, 90))
    np.testing.assert_allclose(found.ag.draws, baseline.drawn_ag(x, y, KIND, draws), atol=1e-12)
    gain, total = oracles.r2_parts(x, y)
    np.testing.assert_allclose(found.r2_holdout.contributions, gain / total.sum(), atol=1e-12)


def test_rounding_is_tied_but_small_values_of_x_are_not():
    values = np.array([1 + 6e-10, 1.0, 1 + 12e-10, 1.1, 1e-14, 2e-14, 0.0])
    assert ties.tie_metric_harm(values).tolist() == [1, 1, 1, 1.1, 1e-14, 2e-14, 0]
    assert ties.tie_task_harm(values).tolist() == [1, 1, 1, 1.1, 0, 0, 0]


tables = st.builds(
    harm_table,
    clusters=st.integers(2, 13),
    seed=st.integers(0, 999),
    digits=st.sampled_from([0, 1, 6]),
)


@given(tables, st.integers(0, 99))
def test_row_order_and_jobs_change_nothing(table, seed):
    shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
    assert_same_tables(
        rqstats.infer(table, **QUICK), rqstats.infer(shuffled, **QUICK | {"jobs": 2})
    )


@given(tables, st.sampled_from([1e-20, 1e-3, 7.0, 1e20, None]))
def test_only_the_order_of_x_matters(table, factor):
    x = pl.col("metric_harm")
    changed = table.with_columns(x * factor if factor else (x / 50).exp() + 1e3)
    first, second = (rqstats.infer(t, exact_ties=not factor, **QUICK) for t in (table, changed))
    assert_same_tables(first, second, set(STATISTIC_TABLES) - {"responses"})


@given(tables)
def test_shares_sum_to_ag_and_a_copy_differs_by_nothing(table):
    copy = table.filter(measure="mse").with_columns(measure=pl.lit("copy"))
    results = rqstats.infer(pl.concat([table, copy]), **QUICK)
    sums = results.ag_shares.group_by("measure", maintain_order=True).agg(pl.sum("share"))["share"]
    np.testing.assert_allclose(
        sums, results.estimates.filter(statistic="ag")["estimate"], atol=1e-12
    )
    rows = results.contrasts.filter(measure="copy").select(
        "estimate", "conf_low", "conf_high", "p_value"
    )
    assert rows.unique().rows() == [(0, 0, 0, 1)]


@pytest.mark.parametrize("clusters", [14, 300])
@pytest.mark.parametrize("jobs", [1, 3])
def test_workers_share_out_the_flips_of_the_method(clusters, jobs):
    parts = np.random.default_rng(0).normal(size=(clusters, 50))
    if clusters == 14:
        signs = 1 - 2 * (np.arange(2**14)[:, None] >> np.arange(14) & 1)
    else:
        signs = np.where(np.random.default_rng([7, 1]).random((20_000, clusters)) < 0.5, -1, 1)
    reached, drawn = (abs(signs @ parts) >= abs(parts.sum(0)) - 1e-11).sum(0), clusters > 14
    found = flip_p_values(parts, 20_000, 7, Workers(jobs))
    np.testing.assert_array_equal(found, (reached + drawn) / (len(signs) + drawn))
