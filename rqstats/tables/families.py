"""Sign-flip tests, adjusted within Holm families."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from rqstats.core.arrays import Floats, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import some
from rqstats.core.options import Options
from rqstats.core.parallel import Workers
from rqstats.stats.flips import flip_p_values, holm, shortage

# A tuple, because a name put together from users' text need not be unique.
Family = tuple[str, ...]


@dataclass
class Families:
    """A row joins its family by its place in the design, whether or not it is available."""

    options: Options
    _members: dict[Family, list[Row]] = field(default_factory=lambda: defaultdict(list))
    _waiting: list[tuple[Row, Floats]] = field(default_factory=list)
    _largest_task: dict[Family, tuple[int, str]] = field(default_factory=dict)  # clusters, name

    def add(self, family: Family, row: Row, contributions: Floats | None) -> Row:
        """Put a row into its family. It gets its test when `flip` and `adjust` have run."""
        self._members[family].append(row)
        row["p_value"] = 1.0
        if contributions is not None:
            self._waiting.append((row, contributions))
            task = len(contributions), row["task"]
            self._largest_task[family] = max(task, self._largest_task.get(family, task))
        return row

    def flip(self, workers: Workers) -> None:
        """Give all waiting tests, which must be of one task, the same signs in one pass."""
        if self._waiting:
            rows, contributions = zip(*self._waiting, strict=True)
            options = self.options
            matrix = np.column_stack(contributions)
            for row, p in zip(
                rows, flip_p_values(matrix, options.flips, options.seed, workers), strict=True
            ):
                row["p_value"] = float(p)
            self._waiting.clear()

    def adjust(self, reporter: Reporter) -> None:
        """Give every row its Holm-adjusted p, and its family's name and size."""
        for family, rows in self._members.items():
            adjusted = holm(np.array([row["p_value"] for row in rows]))
            for row, p in zip(rows, adjusted, strict=True):
                row |= {"p_holm": float(p), "holm_family": ":".join(family), "holm_size": len(rows)}
        self._warn_of_hopeless(reporter)

    def _warn_of_hopeless(self, reporter: Reporter) -> None:
        """Warn of the families in which no test could pass, whatever the data."""
        short: dict[str, list[str]] = defaultdict(list)
        for family, (clusters, task) in self._largest_task.items():
            size = len(self._members[family])
            flips = self.options.flips
            name = f"{':'.join(family)} ({size} tests"
            match shortage(size, clusters, flips):
                case "clusters", needed:
                    noun = reporter.cluster_noun(task)
                    short[noun].append(f"{name}, {clusters} {noun} where {needed} are needed)")
                case "flips", needed:
                    short["flips"].append(f"{name}; use --flips {needed} or more)")
        for what, names in short.items():
            reporter.warn(f"Too few {what} for any test to pass in the Holm family {some(names)}.")
