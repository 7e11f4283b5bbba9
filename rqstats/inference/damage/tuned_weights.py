"""The table `tuned_weights`."""

from collections.abc import Iterator

from rqstats.core.arrays import Row
from rqstats.core.console import Reporter
from rqstats.inference.damage.scores import RunScores
from rqstats.measures.tuned import band_starts


def weight_rows(scores: RunScores, reporter: Reporter) -> Iterator[Row]:
    """A row for each protocol and band. Coefficient k has a half period of the span over k."""
    task = scores.task
    starts = band_starts(len(task.grid))
    stops = [*starts[1:], len(task.grid)]
    span = task.grid[-1] - task.grid[0]
    for protocol, (weights, _) in scores.tuning.items():
        if not (weights > 0).any():
            reporter.warn(
                f"Task {task.name!r}, {protocol}: no measure could be tuned, since no damage harms "
                "the task or a spectrum is all zeros. Try larger `alphas`."
            )
            continue
        for band, (start, stop) in enumerate(zip(starts, stops, strict=True)):
            yield {
                "task": task.name,
                "protocol": protocol,
                "band": band,
                "first_coefficient": start,
                "width_low": span / stop,
                "width_high": span / max(start, 1),
                "weight": weights[band],
            }
