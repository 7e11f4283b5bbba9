"""Many jobs from one file, each with what is expected of it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, create_model, model_validator

from rqstats.ci.expectations import Checked, Expectation
from rqstats.commands.record import COMMANDS, command_named
from rqstats.commands.results import Results
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, RqstatsError, quoted, refuse, within
from rqstats.core.names import TableFormat
from rqstats.core.options import (
    options_of,
)
from rqstats.io.manifest import MANIFEST
from rqstats.io.output import safe_names
from rqstats.io.replacing import check_not_read
from rqstats.io.settings import Distinct, Name, Settings, parse, read_toml
from rqstats.report.folder import check_folder, store
from rqstats.results.folder import altered, read_folder, read_manifest

_KINDS = {key: command_named(name) for key, name in COMMANDS.items()}
_BESIDE = ("performance", "rankings", "new_predictions")  # which a gate may look up
_OUTDATED = ".outdated"
_OPTIONS: dict[str, Any] = {
    name: (
        Annotated[str | None if option.type is Any else option.type, Field(strict=True)],
        option.default,
    )
    for command in _KINDS.values()
    for name, option in options_of(command.options).items()
    if name != "cache"  # the batch's own
}
_INPUTS: dict[str, Any] = dict.fromkeys(_KINDS, (Name | None, None))


class Job(create_model("Keys", __base__=Settings, **_INPUTS, **_OPTIONS)):  # type: ignore[misc]
    """One [[job]]: its input, the options of its command, and what is expected."""

    name: Name
    model: Name | None = None
    expect: list[Expectation] = Field([])
    format: TableFormat = "parquet"
    report: StrictBool = False

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        """Refuse keys and expectations that do not belong to the job's command."""
        if sum(getattr(self, key) is not None for key in _KINDS) != 1:
            raise ValueError(f"give either `{'` or `'.join(_KINDS)}`.")
        if (self.model is None) != (self.predict is None):
            raise ValueError("`predict` and `model`, the folder that `fit` wrote, go together.")
        model = _KINDS[self.kind].options
        if foreign := [
            key
            for key in _OPTIONS.keys() - options_of(model)
            if getattr(self, key) != _OPTIONS[key][1]
        ]:
            raise ValueError(f"{quoted(sorted(foreign))} cannot go with `{self.kind}`. Remove it.")
        for expectation in self.expect:
            kinds = [key for key, command in _KINDS.items() if expectation.source in command.gates]
            if self.kind not in kinds:
                raise ValueError(
                    f"{expectation.statistic!r} needs a job with `{'` or `'.join(kinds)}`."
                )
        model(**self.keywords())
        return self

    @property
    def kind(self) -> str:
        """The key that names its input, and so its command."""
        return next(key for key in _KINDS if getattr(self, key))

    def keywords(self, cache: Path | None = None) -> dict[str, Any]:
        """The options to call its command with."""
        return {key: getattr(self, key, cache) for key in options_of(_KINDS[self.kind].options)}


class BatchFile(Settings):
    """The whole file."""

    job: Annotated[list[Job], Distinct]


@dataclass(frozen=True)
class Outcome:
    """What became of one job."""

    name: str
    folder: Path | None = None
    seconds: float = 0.0
    error: str | None = None
    expectations: tuple[Checked, ...] = ()

    @property
    def failures(self) -> tuple[str, ...]:
        """A sentence for each row that failed an expectation."""
        return tuple(failure for checked in self.expectations for failure in checked.failures)

    @property
    def passed(self) -> bool:
        return self.error is None and not self.failures


class Batch:
    """The jobs of a batch file, with their paths resolved."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.jobs = parse(BatchFile, read_toml(path), path).job
        self.inputs = {job.name: path.parent / getattr(job, job.kind) for job in self.jobs}
        named = (expectation.no_worse_than for job in self.jobs for expectation in job.expect)
        self.stored = {name: path.parent / name for name in named if name}

    def check_paths(self) -> None:
        """Refuse the batch if an input is missing, or stored results were changed."""
        absent = {name: file for name, file in self.inputs.items() if not file.exists()}
        problems = [
            f"job {name!r}: there is no file {file}. Check the path."
            for name, file in absent.items()
        ]
        refuse(self.path, problems)
        for folder in self.stored.values():
            with within(f"{self.path}: no_worse_than"):
                refuse(folder, altered(folder, [".parquet"]))

    def invalid_jobs(self, reporter: Reporter) -> dict[str, str]:
        """The error of each job whose input fails its checks, by the job's name."""
        errors = {}
        for job in self.jobs:
            command = _KINDS[job.kind]
            try:
                command.check(self.inputs[job.name], command.options(**job.keywords()), reporter)
            except RqstatsError as error:
                errors[job.name] = str(error)
        return errors

    def run_job(self, job: Job, folder: Path, cache: Path | None, quiet: bool) -> Outcome:
        """Compute one job, check what it expects, and store its results in `folder`."""
        start = monotonic()
        source = self.inputs[job.name]
        try:
            results = _KINDS[job.kind].compute(
                source, **self._keywords(job, cache) | {"quiet": quiet}
            )
            results.manifest["batch"] = self.path.name
            checked = tuple(
                expectation.check(results, self._stored(expectation)) for expectation in job.expect
            )
            store(results, folder, job.format, job.report)
        except (RqstatsError, MemoryError) as error:
            return _failed(job, str(error) or "Out of memory.", monotonic() - start)
        return Outcome(job.name, folder, monotonic() - start, expectations=checked)

    def _keywords(self, job: Job, cache: Path | None) -> dict[str, Any]:
        """The options to call the job's command with."""
        # Paths are relative to the batch file.
        keywords = job.keywords(cache)
        if job.predict:
            named = {key: getattr(job, key) for key in ("model", "labels", "axis")}
            keywords |= {key: self.path.parent / str(name) for key, name in named.items() if name}
        return keywords

    def _stored(self, expectation: Expectation) -> Results | None:
        """The earlier results that `no_worse_than` names, if any."""
        folder = self.stored.get(expectation.no_worse_than or "")
        return Results(*read_folder(folder, [expectation.source, *_BESIDE])) if folder else None


def _failed(job: Job, error: str, seconds: float = 0.0) -> Outcome:
    """The outcome of a job that gave no results to check."""
    unchecked = tuple(Checked(str(expectation)) for expectation in job.expect)
    return Outcome(job.name, None, seconds, error, unchecked)


def run_batch(
    path: Path, output: Path, cache: Path | None, reporter: Reporter
) -> Iterator[Outcome]:
    """Run every job, and yield each one's outcome as it ends."""
    # Invalid jobs come first, before any long work.
    inputs = [path]
    folders = {}
    try:
        batch = Batch(path)
        inputs += [*batch.inputs.values(), *batch.stored.values()]
        folders = {name: output / safe for name, safe in safe_names(list(batch.inputs)).items()}
        batch.check_paths()
        for job in batch.jobs:
            check_folder(folders[job.name], _KINDS[job.kind], job.keywords(), inputs)
    except RqstatsError:
        for folder in {*folders.values(), *_written_by(path, output)}:
            _set_aside(folder, inputs, reporter)
        raise
    invalid = batch.invalid_jobs(Reporter(quiet=True, warns=False))  # each job warns as it runs
    for job in sorted(batch.jobs, key=lambda job: job.name not in invalid):
        if job.name in invalid:
            outcome = _failed(job, invalid[job.name])
        else:
            reporter.say(f"Job {job.name!r}")
            outcome = batch.run_job(job, folders[job.name], cache, job.quiet or reporter.quiet)
        if outcome.error:
            _set_aside(folders[job.name], inputs, reporter)
        yield outcome


def _written_by(path: Path, output: Path) -> Iterator[Path]:
    """The result folders that this batch file made earlier."""
    for manifest in output.glob(f"*/{MANIFEST}"):
        with suppress(RqstatsError):
            if read_manifest(manifest.parent).get("batch") == path.name:
                yield manifest.parent


def _set_aside(folder: Path, inputs: list[Path], reporter: Reporter) -> None:
    """Move a folder of earlier results into `.outdated`."""
    # Earlier results must not pass for this batch's, nor be lost.
    if not (folder / MANIFEST).is_file():
        return
    with suppress(InputError):  # an input stays where it is
        check_not_read(folder, inputs)
        read_manifest(folder)
        places = (folder.parent / _OUTDATED / f"{folder.name}-{number}" for number in count(1))
        place = next(place for place in places if not place.exists())
        place.parent.mkdir(exist_ok=True)
        folder.rename(place)
        reporter.say(f"Moved the earlier {folder} to {place}.")
