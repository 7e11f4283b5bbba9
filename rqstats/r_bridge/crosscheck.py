"""`rqstats.crosscheck`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import polars as pl

from rqstats.commands.results import Results
from rqstats.core.console import Reporter
from rqstats.core.errors import MissingDependencyError, blame
from rqstats.core.options import InferenceOptions
from rqstats.core.parallel import start_workers
from rqstats.inference.tables import result_tables
from rqstats.r_bridge.comparing import Rows, compared, keyed
from rqstats.r_bridge.predictions import prediction_tables
from rqstats.r_bridge.r_process import run_in_r
from rqstats.results.folder import altered, read_folder
from rqstats.schemas.fields import STATISTICS
from rqstats.schemas.result_tables import RESULT_TABLES, STATISTIC_TABLES
from rqstats.tables.harms import finished_observations

TOLERANCE = 1e-9
_QUICK_DRAWS = 50
_QUICK_FLIPS = 2_000
_INTERVAL = ("conf_low", "conf_high")
_RESAMPLED = (*_INTERVAL, "p_value", "p_holm", "in_best_set", "verdict", "caution", "advice")
_ANSWERS = ("performance", "rankings", "method_scores", "transfers")
_GIVEN_TO_R = ("observations", "test_predictions", "stressed_predictions", "clusters")
_SUMMARY = ["quantity", "values", "largest_difference"]


@dataclass(frozen=True)
class Crosscheck:
    """`differences` has the largest one of each quantity, relative to max(1, |value|)."""

    differences: pl.DataFrame
    failures: list[str]
    coverage: str
    _altered: Sequence[str] = ()  # the first failures: files that do not match their digests

    @property
    def passed(self) -> bool:
        """Whether R agrees in everything, and no file was changed."""
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed


def crosscheck(
    results: Results | str | PathLike[str], *, quick: bool = False, quiet: bool = False
) -> Crosscheck:
    """Recompute results, or a result folder, in R, and compare. A folder's digests must match.

    With `quick`, R resamples only the first 50 draws and 2,000 flips. What depends on those is
    compared with Python's recomputation of the same, and not with the stored tables.
    """
    if isinstance(results, Results):
        return _recomputed(results, quick, Reporter(quiet))
    folder = Path(results)
    changed = altered(folder, (".parquet", ".csv"))
    try:
        # An impossible value is for the comparison to name, so only types are checked.
        stored = Results(*read_folder(folder, (*_ANSWERS, *_GIVEN_TO_R[1:]), False))
        check = _recomputed(stored, quick, Reporter(quiet))
    except Exception as error:
        if not changed or isinstance(error, MissingDependencyError):
            raise
        run_in_r({}, {}, lambda _: None)  # that R is missing is said first
        check = Crosscheck(pl.DataFrame(schema=_SUMMARY), [], "Nothing could be recomputed.")
    return replace(check, failures=changed + check.failures, _altered=changed)


def _recomputed(results: Results, quick: bool, reporter: Reporter) -> Crosscheck:
    """Have R compute the tables, and compare every value."""
    with blame("The manifest's settings are damaged. Run the analysis again"):
        options = InferenceOptions.among(results.manifest["settings"])
    # A kept model's observations have no statistics: they are for `infer` to analyse.
    has_statistics = not results.estimates.is_empty()
    observations = finished_observations(
        results.observations.head(results.observations.height * has_statistics)
    )
    full = options
    answers = [name for name in _ANSWERS if getattr(results, name) is not None]
    if not has_statistics and not answers:
        nothing = "Nothing was checked: these results have no statistics and no performance."
        return Crosscheck(
            pl.DataFrame(schema=_SUMMARY), ["there is nothing that R can recompute"], nothing
        )
    stored_tables = {name: getattr(results, name) for name in (*STATISTIC_TABLES, *answers)}
    left_out = _without_predictions(stored_tables, results)
    tables = {name: keyed(name, table.rows(named=True)) for name, table in stored_tables.items()}
    coverage = f"Checked in full: {options.draws:,} draws and up to {options.flips:,} flips."
    if quick := quick and has_statistics:
        draws = min(options.draws, _QUICK_DRAWS)
        flips = min(options.flips, _QUICK_FLIPS)
        options = replace(options, draws=draws, flips=flips)
        coverage = (
            "Quick check: all stored estimates were checked. Bootstrap intervals, p-values and "
            f"verdicts were checked on the first {draws} draws and {flips:,} flips only, against "
            "Python's recomputation of the same; their stored values were not."
        )
    coverage *= has_statistics
    total = results.estimates.height / len(STATISTICS)
    at_chance = results.manifest["at_chance"]
    holes = bool(results.manifest["settings"].get("keep_incomplete"))
    of_methods = results.rankings is not None
    settings = options.settings() | {"at_chance": at_chance}
    settings |= {"keep_incomplete": holes, "of_methods": of_methods}
    settings |= {"all_flips": full.flips}
    with reporter.progress("Recomputing in R", total) as advance:
        in_r = run_in_r(
            {"observations": observations} | prediction_tables(results), settings, advance
        )
    if quick:
        _resample_again(tables, observations, options, at_chance, of_methods)
    if answers:
        coverage += f" Recomputed from the test predictions: {', '.join(answers)}."
    files = results.manifest.get("files", ())
    held = [name for name in RESULT_TABLES if name in results.names or f"{name}.parquet" in files]
    others = [name for name in held if name not in (*tables, *_GIVEN_TO_R)]
    if (
        unchecked := left_out
        + others
        + ["observations"] * (results.observations.height > observations.height)
    ):
        coverage += f" Not recomputed: {', '.join(unchecked)}."
    if results.is_outdated:
        coverage += _forget_corrected(tables, results.manifest["format_version"])
    gaps: dict[str, list[float]] = {}
    failures = list(_holm_failures(results)) if quick else []
    for name, stored in tables.items():
        columns = in_r.get(name, {})
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        if len(stored) < stored_tables[name].height:
            failures.append(f"{name}: some rows are stored twice")
        for quantity, gap, difference in compared(name, stored, keyed(name, rows)):
            gaps.setdefault(quantity, []).append(gap)
            failures += [difference] if gap > TOLERANCE else []
    largest = [(quantity, len(all_gaps), max(all_gaps)) for quantity, all_gaps in gaps.items()]
    return Crosscheck(
        pl.DataFrame(largest, schema=_SUMMARY, orient="row"), failures, coverage.strip()
    )


def _without_predictions(tables: dict[str, pl.DataFrame], results: Results) -> list[str]:
    """Take out the rows of `performance` whose predictions are not stored, and name them."""
    if "performance" not in tables:
        return []
    methods = set(tables["performance"]["method"].drop_nulls()) - set(
        results.table("test_predictions")["method"]
    )
    tables["performance"] = tables["performance"].remove(pl.col("method").is_in(methods))
    return [f"the performance of {method!r}" for method in sorted(methods)]


def _holm_failures(results: Results) -> Iterator[str]:
    """A sentence for each family whose adjusted p-values are not Holm's."""
    # R has too few flips to confirm the stored adjustment, so statsmodels does.
    try:
        from statsmodels.stats.multitest import multipletests
    except ImportError as error:
        raise MissingDependencyError(
            "--quick needs statsmodels: pip install 'rqstats[r]'"
        ) from error

    tables = (results.contrasts, results.interactions, results.protocol_effects)
    tests = pl.concat(
        table.select("holm_family", "p_value", "p_holm") for table in tables
    ).drop_nulls()
    for (family,), its_tests in tests.group_by("holm_family", maintain_order=True):
        adjusted = multipletests(its_tests["p_value"].to_numpy(), method="holm")[1]
        if abs(adjusted - its_tests["p_holm"].to_numpy()).max() > TOLERANCE:
            yield f"family {family}: p_holm is not Holm's adjustment of p_value"


def _resample_again(
    tables: dict[str, Rows],
    observations: pl.DataFrame,
    options: InferenceOptions,
    at_chance: list[str],
    of_methods: bool,
) -> None:
    """Replace what rests on draws and flips by Python's values for the few that R used."""
    with start_workers(options) as workers:
        silent = Reporter(True, warns=False)
        again = result_tables(observations, options, workers, silent, at_chance, of_methods).tables
    for name, stored in zip(STATISTIC_TABLES, tables.values(), strict=False):
        for key, row in keyed(name, again[name].rows(named=True)).items():
            student = row.get("statistic") in STATISTICS[2:]  # such intervals need no draws
            for column in row.keys() & set(_RESAMPLED) - set(_INTERVAL if student else ()):
                if column in stored.get(key, {}):
                    stored[key][column] = row[column]


def _forget_corrected(tables: dict[str, Rows], format: int) -> str:
    """Take out of an earlier format's rows what is now computed otherwise, and name that."""
    corrected = {
        "verdicts": ["advice"],
        "performance": [*_INTERVAL],
        "rankings": [*_INTERVAL, "error_low", "error_high"],
    }
    skipped = "the advice, and the intervals of performance and rankings"
    if format == 1:
        corrected |= {"verdicts": ["caution"], "estimates": ["in_best_set"]}
        skipped = "corrected AG, the adjusted tests of held-out R2, best sets and cautions"
    for name, stored in tables.items():
        for row in stored.values():
            columns = corrected.get(name, [])
            if format == 1 and row.get("statistic") == "ag_corrected":
                columns = list(row)
            elif format == 1 and row.get("statistic") == "r2_holdout":
                columns = [*columns, "p_value", "p_holm"]
            for column in columns:
                row.pop(column, None)
    return f" Skipped, since format {format} had other formulas: {skipped}."
