"""Each day's verdict, against what is usual among the reference days."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TypedDict

import numpy as np

from rqstats.core.arrays import Floats, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError
from rqstats.instrument.harm import Harm, Replay
from rqstats.instrument.reference import Reference
from rqstats.trust.kept_model import KeptModel

MOST_UNEXPLAINED = 0.2
MOST_MISS = 1.75
LEAST_CHANGE = 0.5
TIMES_USUAL = 1.5
_UNLIKE = 0.5  # of a reference day is unexplained; twice that could never be passed


class DayFacts(TypedDict):
    """What `predict` needs to follow a day's check."""

    verdict: str
    drift: Row
    widening: float  # in clean RMSEs


@dataclass(frozen=True)
class Checks:
    """A model's checks, in the order of the days."""

    harms: dict[str, Harm]
    reference_days: Sequence[str]
    usual: dict[str, float]  # the largest size of each figure
    reference: Floats
    is_like_samples: bool

    @classmethod
    def of(
        cls, kept: KeptModel, days: dict[str, Floats], reference_days: list[str], reporter: Reporter
    ) -> "Checks":
        """From each day's check spectrum."""
        spectra = np.array([days[day] for day in reference_days])
        replay = Replay(kept, spectra.mean(axis=0))
        figures = []
        for place, day in enumerate(reference_days):
            others = Reference(np.delete(spectra, place, axis=0).mean(axis=0), replay.axis)
            figures.append(replay.harm(others, days[day]).figures())
        _refuse_unlike(reference_days, figures)
        usual = {name: max(abs(each[name]) for each in figures) for name in figures[0]}
        reference = Reference(spectra.mean(axis=0), replay.axis)
        harms = {}
        with reporter.progress("Days", len(days)) as advance:
            for day, spectrum in days.items():
                harms[day] = replay.harm(reference, spectrum)
                advance(1)
        return cls(harms, reference_days, usual, reference.spectrum, replay.is_like_samples)

    def _verdict(self, harm: Harm) -> tuple[str, str | None]:
        """With its reason."""
        if harm.unexplained > max(MOST_UNEXPLAINED, 2 * self.usual["unexplained"]):
            return "stop", f"no drift explains {min(harm.unexplained, 1):.0%} of the spectrum"
        if not np.isfinite(harm.change + harm.miss):
            return "stop", "the model fails on spectra with this drift"
        if harm.miss > max(MOST_MISS, TIMES_USUAL * self.usual["miss"]):
            return "stop", "the check sample's own answer stays wrong when the drift is undone"
        if harm.change <= max(LEAST_CHANGE, TIMES_USUAL * self.usual["change"]):
            return "steady", None
        return "correct", "the drift changes the answers, and can be undone"

    def _left_by_correcting(self, harm: Harm) -> float:
        return max(harm.miss, self.usual["change"])

    def rows(self) -> Iterator[Row]:
        """Of the table `checks`, but for the numbers of spectra."""
        for day, harm in self.harms.items():
            verdict, reason = self._verdict(harm)
            key = {"day": day, "is_reference": day in self.reference_days}
            yield key | harm.figures() | {"verdict": verdict, "reason": reason}

    def error_rows(self, kept: KeptModel) -> Iterator[Row]:
        """Of the table `check_errors`."""
        for day, harm in self.harms.items():
            for target, rmse, changes in zip(
                kept.targets, kept.clean_rmse, harm.changes.T, strict=True
            ):
                yield {
                    "day": day,
                    "target": target,
                    "clean_rmse": rmse,
                    "expected_rmse": rmse * np.sqrt(1 + np.mean(changes**2)),
                    "bias": rmse * changes.mean(),
                    "corrected_rmse": rmse * np.hypot(1, self._left_by_correcting(harm)),
                }

    def facts(self) -> dict[str, DayFacts]:
        facts: dict[str, DayFacts] = {}
        for day, harm in self.harms.items():
            verdict = self._verdict(harm)[0]
            widening = self._left_by_correcting(harm) if verdict == "correct" else harm.change
            widening = widening if np.isfinite(widening) else 0
            facts[day] = {"verdict": verdict, "drift": asdict(harm.drift), "widening": widening}
        return facts


def _refuse_unlike(days: Sequence[str], figures: Sequence[dict[str, float]]) -> None:
    """Reference days that disagree would make any day look usual."""
    shares = [each["unexplained"] for each in figures]
    if min(shares) > _UNLIKE:
        raise InputError(
            "the reference days share no bands, as with a blank. Check with a stable sample that "
            "has strong bands, such as polystyrene."
        )
    for day, each in sorted(zip(days, figures, strict=True), key=lambda at: -at[1]["unexplained"]):
        if each["unexplained"] > _UNLIKE or not np.isfinite(each["change"] + each["miss"]):
            raise InputError(
                f"the reference day {day!r} is unlike the others, as a blank or another sample "
                "would be. Leave it out of --reference."
            )
