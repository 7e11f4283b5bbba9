"""Lists in words, and what users call their clusters."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_IRREGULAR = {"mouse": "mice", "person": "people", "spectrum": "spectra", "child": "children"}


def listed(items: Iterable[str]) -> str:
    """Such as `a, b and c`."""
    items = list(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def cluster_noun(manifest: Mapping[str, Any], task: str) -> str:
    """What the user calls the task's clusters, in the plural: `patients` for a column `patient`."""
    columns = [(manifest["settings"].get("columns") or {}).get("cluster", "cluster")]
    for described in manifest.get("study", {}).get("tasks", ()):
        if described["name"] == task:
            columns = described["cluster"]
    return plural_of(columns)


def plural_of(columns: Sequence[str]) -> str:
    """What the levels of these columns are called: `mice` for `mouse_id`."""
    if len(columns) > 1:
        return f"combinations of {listed(columns)}"
    noun = re.sub(r"(?i)[ _.-]+(id|no|number)$", "", columns[0])
    if noun.lower() in _IRREGULAR:
        return _IRREGULAR[noun.lower()]
    if re.search(r"(ss|x|ch|sh)$", noun):
        return noun + "es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun).removesuffix("s") + "s"
