"""A methods paragraph for a manuscript, from what the results record."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from rqstats.core.nouns import cluster_noun, listed
from rqstats.schemas.result_tables import Tables
from rqstats.stats.flips import enumerates

CITATION = (
    "Xiuyi Qin, A Task-Based Framework for Evaluating Raman Spectral Quality Measures, "
    "arXiv:2609.28874"
)
MODELS = {
    "pls": "partial least squares regression on centred spectra",
    "pls_scaled": "partial least squares regression on centred and scaled spectra",
    "whitened_logistic": "whitened principal components and logistic regression",
    "logistic": "principal components and logistic regression",
    "lda": "principal components and linear discriminant analysis",
    "plsda": "partial least squares discriminant analysis",
    "svm": "principal components and a support vector machine",
    "blend": "a blend of kernel ridge regressions on several preprocessings, weighted by their "
    "errors without each training sample",
    "cosine": "library search by cosine similarity",
    "predictions": "an external model",
}


def of_fit(results: Tables) -> Iterator[str]:
    """The sentences for `fit`."""
    manifest = results.manifest
    settings = results.manifest["settings"]
    [task] = manifest["study"]["tasks"]
    if manifest["model"].get("is_untested"):
        yield f"The library {task['name']} was kept with rqstats {manifest['versions']['rqstats']}."
        yield "It has too few specimens of each class for its accuracy to be measured."
        return
    yield f"The task {task['name']} was validated with rqstats {manifest['versions']['rqstats']}."
    yield from of_task(task)
    if settings["to"]:
        yield f"The model was moved to {settings['to']} by {settings['remedy']}, and tested there."
    setting = manifest["model"]["setting"]
    chosen = f", with the setting that the splits chose most often ({setting})" * (
        setting != task["model"]
    )
    yield (
        f"Each split's model was fitted on its train and validation spectra, and the kept one on "
        f"all{chosen}. Test spectra were also predicted under "
        f"{len(manifest['study']['perturbations'])} kinds of damage at five strengths."
    )
    signs = "Hotelling's T², the apparent shift and the octave energies of the PCA residual"
    if task["kind"] == "regression":
        yield (
            f"Their squared errors were regressed on {signs}, to give each new spectrum its own "
            f"{100 * settings['level']:g}% prediction interval."
        )
    else:
        yield f"The chance of a right class was regressed on the decision margin, {signs}."


def of_predict(results: Tables) -> Iterator[str]:
    """The sentence for `predict`."""
    manifest = results.manifest
    [task] = manifest["study"]["tasks"]
    yield (
        f"The spectra were predicted with rqstats {manifest['versions']['rqstats']}, by the kept "
        f"model of the task {task['name']} (SHA-256 {manifest['inputs']['model.npz'][:12]}…), "
        "which gave each a status from signs that it had learned under simulated damage."
    )


def of_measures(results: Tables) -> Iterator[str]:
    """The sentences for `run` and `infer`."""
    manifest = results.manifest
    settings = manifest["settings"]
    yield (
        f"Spectral quality measures were compared with {settings['reference']} by the task-based "
        f"method of {CITATION}, as implemented in rqstats {manifest['versions']['rqstats']}."
    )
    tasks = {task["name"]: task for task in manifest.get("study", {}).get("tasks", ())}
    enumerated = []
    for (task,), rows in results.observations.group_by("task", maintain_order=True):
        names = {
            name: ", ".join(rows[name].unique(maintain_order=True))
            for name in ("protocol", "perturbation")
        }
        low, high = rows.select(low=pl.min("alpha"), high=pl.max("alpha")).row(0)
        clusters = rows["cluster"].n_unique()
        noun = cluster_noun(manifest, task)
        enumerated += [task] if enumerates(clusters, settings["flips"]) else []
        yield (
            f"The task {task} had {clusters:,} {noun}, {rows['measure'].n_unique()} "
            f"measures and {rows.n_unique(['perturbation', 'alpha'])} conditions "
            f"({names['perturbation']}; alpha {low:g} to {high:g}; protocol {names['protocol']})."
        )
        if task in tasks:
            yield from of_task(tasks[task])
            yield from _of_strengths(results, task)
        if dropped := manifest.get("dropped_clusters", {}).get(task):
            yield f"Incomplete clusters were dropped from it: {len(dropped)}."
        if cells := manifest.get("missing_cells", {}).get(task):
            yield f"Cells left out as missing, taken to be unrelated to their harm: {len(cells)}."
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
    if results.tolerances is not None:
        yield (
            "A tolerance is the strength at which the RMSE had risen, or the accuracy had fallen, "
            f"by {100 * settings['tolerance']:g}% of its clean value, interpolated linearly. "
            + intervals(results)
        )
    if settings.get("tune"):
        yield (
            "The tuned measure weighted the octaves of the difference's cosine transform to "
            "predict task harm, and was judged in five folds of clusters that it had not seen."
        )
    tied = "" if settings["exact_ties"] else "harms that differed only by rounding were tied, and "
    yield (
        f"Beyond that method, {tied}leave-one-cluster-out R² and a bias-corrected AG were "
        "computed, with t intervals and Holm families of their own; the advice rests on these "
        "and on OC."
    )


def intervals(results: Tables) -> str:
    """How the intervals of performance were made, which depends on the format."""
    if results.is_outdated:
        return "Intervals of performance were percentiles of cluster bootstrap draws."
    return (
        "The 95% intervals of shares came from a Beta distribution with the variance between "
        "clusters, and those of RMSE, R² and gains from the cluster jackknife."
    )


def of_task(task: dict[str, Any]) -> Iterator[str]:
    """The sentences on one task's spectra, model and splits."""
    grid = task["grid"]
    crop = "cropped to {:g} to {:g} cm⁻¹ and ".format(*task["crop"]) if "crop" in task else ""
    yield (
        f"Its {task['spectra']:,} spectra were {crop}interpolated onto {grid['points']:,} points "
        f"from {grid['start']:.6g} to {grid['stop']:.6g} cm⁻¹."
    )
    if task.get("exclude"):
        yield f"The spectra {listed(task['exclude'])} had been excluded."
    if task.get("preprocess", "[]") != "[]":
        yield f"The model began with the steps {task['preprocess']}, fitted on train spectra."
    if task.get("home"):
        yield f"The model's home was {listed(task['home'])}."
    if task.get("harden"):
        yield "It was hardened with four damaged copies of each train and validation spectrum."
    model = task["model"]
    if model == "blend" and task["kind"] == "retrieval" and not task.get("own_model"):
        model = "library search by the mean cosine similarity of two preprocessings"
    model = f"the user's model {model}" if task.get("own_model") else MODELS.get(model, model)
    apart = task.get("group") or task["cluster"]
    kept = f", which kept each {' and '.join(apart)} on one side" * (apart != task["target"])
    yield (
        f"They were used for {task['kind']} of {listed(task['target'])} ({model}), scored on "
        f"the test spectra of {task.get('splits', 'several')} splits{kept}."
    )


def _of_strengths(results: Tables, task: str) -> Iterator[str]:
    """The sentence on each perturbation's range, in its own unit."""
    if results.performance is not None:
        rows = results.performance.filter(task=task).drop_nulls("perturbation")
        ends = rows.group_by("perturbation", "unit", maintain_order=True).agg(
            low=pl.min("strength"), high=pl.max("strength")
        )
        said = (f"{name} {low:g} to {high:g} ({unit})" for name, unit, low, high in ends.rows())
        yield f"The strengths were {listed(said)}."
