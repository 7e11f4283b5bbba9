"""Bring the manifest of an earlier format up to date, as its folder is opened.

Tables are never changed, and `format_version` still says which formulas made them.
"""

from typing import Any

# What the paper's models were called while they were the defaults.
_EARLIER_MODELS = {"pls": "pls_scaled", "pca_logistic": "logistic"}
_LATER_MODEL_FACTS: dict[str, Any] = {
    "faulty": [],
    "blanks_ok": None,
    "groups": None,
    "standards": None,
}


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest in today's terms. Upgrading it twice changes nothing more."""
    if "command" not in manifest:
        command = (
            "compare" if "comparisons" in manifest else "run" if "study" in manifest else "infer"
        )
        manifest["command"] = command
    if "at_chance" not in manifest:  # format 1 has it only in a warning
        tasks = (task["name"] for task in manifest.get("study", {}).get("tasks", ()))
        warnings = "\n".join(manifest["warnings"])
        manifest["at_chance"] = [name for name in tasks if f"{name!r} is near chance" in warnings]
    if manifest["format_version"] < 3:
        for task in manifest.get("study", {}).get("tasks", ()):
            _upgrade_task(task)
    if manifest["command"] == "fit":
        manifest["model"] = _LATER_MODEL_FACTS | manifest["model"]
    for facts in manifest.get("transfers", ()):
        facts.setdefault("is_surely_close", False)
    return manifest


def _upgrade_task(task: dict[str, Any]) -> None:
    """Give a task of format 1 or 2 today's model names, and lists of columns."""
    if not task.get("own_model"):
        task["model"] = _EARLIER_MODELS.get(task["model"], task["model"])
    task.setdefault("cluster", task["target"])
    for key in ("cluster", "group"):
        if isinstance(task.get(key), str):
            task[key] = [task[key]]
