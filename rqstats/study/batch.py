"""Many jobs from one file, each with what is expected of it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import AfterValidator, Field, StrictBool, StrictInt, model_validator

from rqstats.console import Reporter
from rqstats.errors import RqstatsError, refuse, suggest
from rqstats.inference.infer import infer, read_harms
from rqstats.io.output import check_replaceable, safe_names
from rqstats.io.settings import AsList, Distinct, Lower, Name, Settings, parse, read_toml
from rqstats.options import Options
from rqstats.report.folder import store
from rqstats.results import KIND, Results
from rqstats.schemas.fields import STATISTICS, VERDICTS
from rqstats.study.file import Protocol
from rqstats.study.prepare import prepare
from rqstats.study.run import checked_options, run


def _one_of(words: tuple[str, ...]) -> AfterValidator:
    def check(word: str) -> str:
        if word not in words:
            raise ValueError(f"{word!r} is unknown. {suggest(word, words)}")
        return word

    return AfterValidator(check)


class Expectation(Settings):
    measure: Name
    task: Name | None = None
    protocol: Protocol | None = None
    verdict: Annotated[list[Annotated[str, Lower, _one_of(VERDICTS)]], AsList, Distinct] | None = (
        None
    )
    statistic: Annotated[str, Lower, _one_of(STATISTICS)] | None = None
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        bounded = self.min is not None or self.max is not None
        if bool(self.verdict) == bounded or bool(self.statistic) != bounded:
            raise ValueError("give either `verdict`, or `statistic` with `min` or `max`.")
        return self

    def failures(self, results: Results) -> Iterator[str]:
        picks = self.model_dump(
            include={"measure", "task", "protocol", "statistic"}, exclude_none=True
        )
        table = results.verdicts if self.verdict else results.estimates
        rows = table.filter(grid="native", scope="all", **picks)
        if rows.is_empty():
            yield f"no row matches {', '.join(f'{key} {value!r}' for key, value in picks.items())}"
        if self.verdict:
            column, met = "verdict", pl.col("verdict").is_in(self.verdict)
            wanted = " or ".join(self.verdict)
        else:
            low = float("-inf") if self.min is None else self.min
            high = float("inf") if self.max is None else self.max
            column, met = "estimate", pl.col("estimate").is_between(low, high).fill_null(False)
            wanted = f"from {low:g} to {high:g}"
        for task, protocol, found in rows.filter(~met).select("task", "protocol", column).rows():
            what = f"{self.statistic or 'the verdict'} of {self.measure!r} in {task!r}, {protocol}"
            yield f"{what} is {'unavailable' if found is None else found}, not {wanted}"


class Job(Settings):
    name: Name
    observations: Name | None = None
    study: Name | None = None
    expect: list[Expectation] = Field([])
    reference: Name = Options.reference
    draws: StrictInt = Options.draws
    flips: StrictInt = Options.flips
    seed: StrictInt = Options.seed
    exact_ties: StrictBool = False
    controls: StrictBool = False
    focus: Name = Options.focus
    jobs: StrictInt | None = None
    scheduler: Name | None = None
    quiet: StrictBool = False
    format: Literal["parquet", "csv"] = "parquet"
    report: StrictBool = False
    columns: dict[str, str] = Field({})
    drop_incomplete: StrictBool = False
    keep_perturbed: StrictBool = False

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if (self.observations is None) == (self.study is None):
            raise ValueError("give either `observations` or `study`.")
        if self.study and (self.columns or self.drop_incomplete):
            raise ValueError("`columns` and `drop_incomplete` are for `observations`. Remove them.")
        if self.observations and self.keep_perturbed:
            raise ValueError("`keep_perturbed` is for a `study`. Remove it.")
        self.options()
        return self

    def options(self) -> Options:
        return Options(**{one.name: getattr(self, one.name) for one in fields(Options)})


class BatchFile(Settings):
    job: Annotated[list[Job], Distinct]


@dataclass(frozen=True)
class Outcome:
    name: str
    folder: Path | None = None
    seconds: float = 0.0
    error: str | None = None
    failures: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.error is None and not self.failures


class Batch:
    def __init__(self, path: Path) -> None:
        self.jobs = parse(BatchFile, read_toml(path), path).job
        self.inputs = {
            job.name: path.parent / (job.observations or job.study or "") for job in self.jobs
        }
        absent = {name: file for name, file in self.inputs.items() if not file.is_file()}
        refuse(
            path,
            [
                f"job {name!r}: there is no file {file}. Check the path."
                for name, file in absent.items()
            ],
        )

    def invalid_jobs(self, reporter: Reporter) -> dict[str, str]:
        errors = {}
        for job in self.jobs:
            source = self.inputs[job.name]
            try:
                if job.study:
                    checked_options(prepare(source, reporter), job.options())
                else:
                    read_harms(source, job.options(), reporter, job.columns, job.drop_incomplete)
            except RqstatsError as error:
                errors[job.name] = str(error)
        return errors

    def run(self, folder: Path, cache: Path | None, reporter: Reporter) -> Iterator[Outcome]:
        """Invalid jobs come first, before any long work."""
        folders = {name: folder / safe for name, safe in safe_names(list(self.inputs)).items()}
        for one in folders.values():
            check_replaceable(one, KIND)
        invalid = self.invalid_jobs(Reporter(quiet=True, warns=False))  # each job warns as it runs
        yield from (Outcome(name, error=error) for name, error in invalid.items())
        for job in self.jobs:
            if job.name not in invalid:
                reporter.say(f"Job {job.name!r}")
                yield self._run_job(job, folders[job.name], cache, job.quiet or reporter.quiet)

    def _run_job(self, job: Job, folder: Path, cache: Path | None, quiet: bool) -> Outcome:
        start, source = monotonic(), self.inputs[job.name]
        shared: dict[str, Any] = vars(job.options()) | {"quiet": quiet}
        try:
            if job.study:
                results = run(source, keep_perturbed=job.keep_perturbed, cache=cache, **shared)
            else:
                results = infer(
                    source, columns=job.columns, drop_incomplete=job.drop_incomplete, **shared
                )
            store(results, folder, job.format, job.report)
        except (RqstatsError, MemoryError) as error:
            return Outcome(
                job.name, seconds=monotonic() - start, error=str(error) or "Out of memory."
            )
        failures = tuple(failure for one in job.expect for failure in one.failures(results))
        return Outcome(job.name, folder, monotonic() - start, failures=failures)
