"""Bring the manifest of an earlier format up to date, as its folder is opened.

Tables are never changed, and `format_version` still says which formulas made them.
"""

from typing import Any

from rqstats.schemas.result_tables import CURRENT_FORMULAS

# What the paper's models were called while they were the defaults.
_EARLIER_MODELS = {"pls": "pls_scaled", "pca_logistic": "logistic"}
_LATER_MODEL_FACTS: dict[str, Any] = {
    "faulty": [],
    "blanks_ok": None,
    "groups": None,
    "standards": None,
    "yardstick": None,
    "has_axis_by_class": False,
}
_OUTDATED = (
    "an earlier rqstats stored these results, and its intervals and advice have been corrected "
    "since. The tables are as it wrote them. Run it again."
)


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest in today's terms. Upgrading it twice changes nothing more."""
    tasks = manifest.get("study", {}).get("tasks", ())
    manifest.setdefault(
        "command", "compare" if "comparisons" in manifest else "run" if tasks else "infer"
    )
    if "at_chance" not in manifest:  # format 1 has it only in a warning
        warnings = "\n".join(manifest["warnings"])
        names = (task["name"] for task in tasks)
        manifest["at_chance"] = [name for name in names if f"{name!r} is near chance" in warnings]
    if manifest["format_version"] < CURRENT_FORMULAS:
        for task in tasks:
            _upgrade_task(task)
    if manifest["format_version"] < CURRENT_FORMULAS or _has_wrong_drift(manifest):
        manifest["no_advice"] = _OUTDATED
    if "model" in manifest:
        manifest["model"] = _LATER_MODEL_FACTS | manifest["model"]
    if "validation" in manifest and "level" not in manifest:
        manifest["level"] = manifest["settings"]["level"]
    for facts in manifest.get("transfers", ()):
        facts.setdefault("is_surely_close", False)
    return manifest


def _has_wrong_drift(manifest: dict[str, Any]) -> bool:
    """Whether 0.2.0 compared a regression in `fixed`, and so applied some methods twice."""
    fixed = [
        facts["task"] for facts in manifest.get("comparisons", ()) if facts["protocol"] == "fixed"
    ]
    return manifest["versions"].get("rqstats") == "0.2.0" and any(
        task["name"] in fixed and task["kind"] == "regression"
        for task in manifest.get("study", {}).get("tasks", ())
    )


def _upgrade_task(task: dict[str, Any]) -> None:
    """Give a task of format 1 or 2 today's model names, and lists of columns."""
    if not task.get("own_model"):
        task["model"] = _EARLIER_MODELS.get(task["model"], task["model"])
    task.setdefault("cluster", task["target"])
    for key in ("cluster", "group"):
        if isinstance(task.get(key), str):
            task[key] = [task[key]]
