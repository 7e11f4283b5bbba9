"""The stored predictions, as the R reference takes them."""

from itertools import cycle

import polars as pl

from rqstats.commands.results import Results
from rqstats.core.errors import blame
from rqstats.core.names import method_name


def prediction_tables(results: Results) -> dict[str, pl.DataFrame]:
    """What R needs for `performance` and `rankings`; a chooser's are its pick's in each split."""
    rows = results.test_predictions
    clusters = results.clusters
    if rows is None or clusters is None:
        return {}
    if "setup" not in clusters:  # an earlier format
        clusters = clusters.with_columns(setup=pl.lit(None, pl.String))
    with blame("The manifest's tasks are damaged. Run the analysis again"):
        targets = [
            (task["name"], task["kind"], target, scale)
            for task in results.manifest["study"]["tasks"]
            for target, scale in zip(task["target"], cycle(task["loss_scale"] or [1.0]))
        ]
        picks = [
            (comparison["task"], comparison["protocol"], method, split, chooser)
            for comparison in results.manifest.get("comparisons", ())
            for chooser, methods in comparison["picks"].items()
            for split, method in enumerate(methods)
        ]
    key = {name: rows.schema[name] for name in ("task", "protocol", "method", "split")}
    chosen = rows.join(pl.DataFrame(picks, key | {"chooser": pl.String}, orient="row"), list(key))
    rows = pl.concat([rows, chosen.with_columns(method=pl.lit(None, pl.String))], how="diagonal")
    given = {
        "predictions": rows.join(clusters, ["task", "spectrum_id"]).drop("spectrum_id", "split"),
        "targets": pl.DataFrame(targets, ["task", "kind", "target", "scale"], orient="row"),
    }
    if results.performance is not None:  # a class may be in no prediction
        given["classes"] = results.performance.filter(statistic="specificity")["task", "target"]
    if results.rankings is not None:
        given["candidates"] = results.rankings.select("task", "protocol", "method")
    if results.transfers is not None:
        remedies = results.transfers.select(
            "task", "setup", "remedy", pl.col("standards").cast(float)
        )
        names = map(method_name, results.transfers["remedy", "standards"].rows())
        given["remedies"] = remedies.with_columns(method=pl.Series(list(names)))
    if results.stressed_predictions is not None and results.stressed_predictions.height:
        stressed = results.stressed_predictions.join(clusters, ["task", "spectrum_id"])
        given["stressed"] = stressed.drop("spectrum_id", "split")
    return given
