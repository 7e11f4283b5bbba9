"""A methods paragraph for a manuscript, from what the results record."""

from collections.abc import Iterator

import polars as pl

from rqstats.inference.resampling import enumerates
from rqstats.results import Results

CITATION = (
    "Xiuyi Qin, A Task-Based Framework for Evaluating Raman Spectral Quality Measures, "
    "arXiv:2609.28874"
)
_MODELS = {
    "pls": "partial least squares regression",
    "pca_logistic": "principal components and logistic regression",
    "cosine": "library search by cosine similarity",
    "predictions": "an external model",
}


def methods_paragraph(results: Results) -> str:
    return " ".join(_sentences(results))


def _sentences(results: Results) -> Iterator[str]:
    manifest = results.manifest
    settings = manifest["settings"]
    yield (
        f"Spectral quality measures were compared with {settings['reference']} by the task-based "
        f"method of {CITATION}, as implemented in rqstats {manifest['versions']['rqstats']}."
    )
    models = {task["name"]: task["model"] for task in manifest.get("study", {}).get("tasks", ())}
    enumerated = []
    for (task,), rows in results.observations.group_by("task", maintain_order=True):
        names = {
            name: ", ".join(rows[name].unique(maintain_order=True))
            for name in ("protocol", "perturbation")
        }
        low, high = rows.select(low=pl.min("alpha"), high=pl.max("alpha")).row(0)
        model = f" ({_MODELS.get(models[task], models[task])})" if task in models else ""
        clusters = rows["cluster"].n_unique()
        enumerated += [task] if enumerates(clusters, settings["flips"]) else []
        yield (
            f"The task {task}{model} had {clusters:,} clusters, {rows['measure'].n_unique()} "
            f"measures and {rows.n_unique(['perturbation', 'alpha'])} conditions "
            f"({names['perturbation']}; alpha {low:g} to {high:g}; protocol {names['protocol']})."
        )
        if dropped := manifest.get("dropped_clusters", {}).get(task):
            yield f"Incomplete clusters were dropped from it: {len(dropped)}."
    yield (
        "Each measure was scored by its alignment gap (AG) and ordering concordance (OC). "
        f"Intervals are 95% percentile intervals from {settings['draws']:,} paired cluster "
        f"bootstrap draws (seed {settings['seed']})."
    )
    exact = f" (for {', '.join(enumerated)}, all possible ones)" if enumerated else ""
    yield (
        f"Contrasts were tested by {settings['flips']:,} sign flips of the clusters' "
        f"contributions{exact}, with Holm's adjustment within declared families at the 5% level."
    )
    tied = "" if settings["exact_ties"] else "harms that differed only by rounding were tied, and "
    yield (
        f"Beyond that method, {tied}leave-one-cluster-out R² and a bias-corrected AG were "
        "computed, with Student intervals and Holm families of their own."
    )
