"""The names of built-in measures, perturbations and statuses, and what the paper calls them."""

from typing import Literal

Protocol = Literal["fixed", "adapted"]
TableFormat = Literal["parquet", "csv"]
PEAK_MEASURES = ("peak_precision", "peak_recall", "peak_f1", "artifact_ratio", "missing_ratio")
DEFAULT_MEASURES = ("mse", "rmse", "mae", "nmse", "sam", "pearson", "w1", "snr", *PEAK_MEASURES)
TUNED = "tuned"
TUNED_UNSEEN = "tuned_unseen"  # a check, and no measure to use
SPECTRUM_STATUSES = ("ok", "outside", "uncertain", "unfamiliar", "invalid")
CHECK_VERDICTS = ("steady", "correct", "stop")
AXIS_PERTURBATIONS = ("shift", "warp")

PAPER_PERTURBATIONS = {
    "p08": "baseline",
    "p09": "independent_noise",
    "p10": "correlated_noise",
    "p11": "shift",
    "p12": "warp",
}
PAPER_PROTOCOLS = {"a": "fixed", "b": "adapted"}
PAPER_MEASURES = {
    "pearson_r": "pearson",
    "wasserstein_1_cm1": "w1",
    "is_like_structure_to_noise": "snr",
    "precision": "peak_precision",
    "recall": "peak_recall",
    "f1": "peak_f1",
    "artifact_peak_ratio": "artifact_ratio",
    "missing_peak_ratio": "missing_ratio",
}
PAPER_COLUMNS = {
    "cluster_id": "cluster",
    "perturbation_id": "perturbation",
    "metric_output_id": "measure",
    "downstream_harm": "task_harm",
}


def round_alpha(alpha: float) -> float:
    """To 12 significant digits, so that 0.1 * 3 and 0.3 are one condition."""
    return float(f"{alpha:.12g}")


def spelling(name: str, measures: list[str]) -> str:
    """The table's spelling of a measure that an option names."""
    alike = [measure for measure in measures if measure.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


FEWEST_STANDARDS = 5  # for the five folds of a moved model's trial
RemedyRow = tuple[str, int | None]  # of `transfers`: a remedy, and its number of standards


def method_name(remedy: RemedyRow) -> str:
    """How `performance` names a remedy, as `pds(standards=10)`."""
    name, standards = remedy
    return f"{name}(standards={standards})" if standards else name
