"""The options that `infer`, `run` and batch jobs share."""

from dataclasses import dataclass
from numbers import Integral

from rqstats import limits
from rqstats.errors import InputError

PAPER_SEED = 20260817
LARGEST_SEED = 2**63 - 1
LEVEL = 0.05  # significant means an adjusted p below this


@dataclass(frozen=True)
class Options:
    reference: str = "mse"
    draws: int = 2_000
    flips: int = 100_000
    seed: int = PAPER_SEED
    exact_ties: bool = False
    controls: bool = False
    focus: str = "w1"
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        self._check_integer("draws", 1, limits.DRAWS)
        self._check_integer("flips", 1, limits.FLIPS)
        self._check_integer("seed", 0, LARGEST_SEED)
        if self.jobs is not None:
            self._check_integer("jobs", 1, 1024)

    def _check_integer(self, name: str, low: int, high: int) -> None:
        value = getattr(self, name)
        if not isinstance(value, Integral) or not low <= int(value) <= high:
            raise InputError(
                f"{name} must be a whole number from {low} to the limit of {high:,}, not {value!r}."
            )
        object.__setattr__(self, name, int(value))

    def settings(self) -> dict[str, object]:
        """The options that results depend on."""
        return {key: value for key, value in vars(self).items() if key not in ("jobs", "scheduler")}
