"""Many jobs from one file, each with what is expected of it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BeforeValidator,
    Field,
    StrictBool,
    StrictFloat,
    StrictStr,
    create_model,
    model_validator,
)

from rqstats.ci.expectations import Checked, Expectation
from rqstats.commands.record import COMMANDS, command_named
from rqstats.commands.results import Results
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, RqstatsError, quoted, refuse, within
from rqstats.core.names import TableFormat
from rqstats.core.options import Columns, options_of
from rqstats.io.manifest import MANIFEST
from rqstats.io.output import safe_names
from rqstats.io.replacing import check_not_read
from rqstats.io.settings import AsList, Distinct, Name, Settings, parse, read_toml
from rqstats.io.table import normal
from rqstats.report.folder import check_folder, store
from rqstats.results.folder import altered, read_folder, read_manifest

_KINDS = {key: command_named(name) for key, name in COMMANDS.items()}
_BESIDE = ("performance", "rankings", "new_predictions")  # which a gate may look up
_OUTDATED = ".outdated"
_AS_WRITTEN: dict[Any, Any] = {  # in TOML, by an option's type
    Any: StrictStr | None,
    Columns: Annotated[list[StrictStr] | None, AsList],
    Sequence[str] | None: tuple[StrictStr, StrictStr] | None,
    Sequence[float] | None: tuple[StrictFloat, StrictFloat] | None,
}


class Job(Settings):
    """What every [[job]] has. Each command's adds its input and its options."""

    input_key: ClassVar[str]  # which names its input, and so its command
    name: Name
    expect: list[Expectation] = Field([])
    format: TableFormat = "parquet"
    report: StrictBool = False

    @model_validator(mode="after")
    def _fits_its_command(self) -> Self:
        for expectation in self.expect:
            kinds = [key for key, command in _KINDS.items() if expectation.source in command.gates]
            if self.input_key not in kinds:
                raise ValueError(
                    f"{expectation.statistic!r} needs a job with `{'` or `'.join(kinds)}`."
                )
        _KINDS[self.input_key].options(**self.keywords())
        return self

    def keywords(self, cache: Path | None = None) -> dict[str, Any]:
        """The options to call its command with."""
        return {
            key: getattr(self, key, cache) for key in options_of(_KINDS[self.input_key].options)
        }


def _job_class(kind: str) -> type[Job]:
    keys: dict[str, Any] = {kind: (Name, ...)}
    for name, option in options_of(_KINDS[kind].options).items():
        if name != "cache":  # the batch's own
            strict = option.type, Field(option.default, strict=True)
            is_plain = option.type not in _AS_WRITTEN
            keys[name] = strict if is_plain else (_AS_WRITTEN[option.type], option.default)
    job_class = create_model("Job", __base__=Job, **keys)
    job_class.input_key = kind
    return job_class


JOBS = {kind: _job_class(kind) for kind in _KINDS}


def _as_its_kind(keys: Any) -> Job:
    """One [[job]], as a job of the command whose input it names."""
    names = set(map(normal, keys)) if isinstance(keys, dict) else set()
    kinds = [kind for kind in _KINDS if kind in names]
    # `check` is a command, and also an option of `predict`.
    kinds = [kind for kind in kinds if JOBS[kind].model_fields.keys() >= set(kinds)]
    if len(kinds) != 1:
        raise ValueError(f"give either `{'` or `'.join(_KINDS)}`.")
    job_class = JOBS[kinds[0]]
    of_others = {key for each in JOBS.values() for key in each.model_fields}
    if foreign := sorted(names & of_others - job_class.model_fields.keys()):
        raise ValueError(f"{quoted(foreign)} cannot go with `{job_class.input_key}`. Remove it.")
    return job_class.model_validate(keys)


class BatchFile(Settings):
    """The whole file."""

    job: Annotated[list[Annotated[Job, BeforeValidator(_as_its_kind)]], Distinct]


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
        self.inputs = {job.name: path.parent / getattr(job, job.input_key) for job in self.jobs}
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
            command = _KINDS[job.input_key]
            try:
                command.check(
                    self.inputs[job.name], command.options(**self._keywords(job, None)), reporter
                )
            except RqstatsError as error:
                errors[job.name] = str(error)
        return errors

    def run_job(self, job: Job, folder: Path, cache: Path | None, quiet: bool) -> Outcome:
        """Compute one job, check what it expects, and store its results in `folder`."""
        start = monotonic()
        source = self.inputs[job.name]
        try:
            results = _KINDS[job.input_key].compute(
                source, **self._keywords(job, cache) | {"quiet": quiet}
            )
            results.manifest["batch"] = self.path.name
            checked = tuple(
                expectation.check(results, self._stored(expectation)) for expectation in job.expect
            )
            if failures := tuple(_KINDS[job.input_key].failures(results)):
                checked += (Checked("its own verdict", failures, failures),)
            store(results, folder, job.format, job.report)
        except (RqstatsError, MemoryError) as error:
            return _failed(job, str(error) or "Out of memory.", monotonic() - start)
        return Outcome(job.name, folder, monotonic() - start, expectations=checked)

    def _keywords(self, job: Job, cache: Path | None) -> dict[str, Any]:
        """The options to call the job's command with."""
        # Paths are relative to the batch file.
        keywords = job.keywords(cache)
        for key, option in options_of(_KINDS[job.input_key].options).items():
            if option.metadata["is_path"] and keywords[key]:
                keywords[key] = self.path.parent / keywords[key]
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
            check_folder(folders[job.name], _KINDS[job.input_key], job.keywords(), inputs)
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
            outcome = batch.run_job(
                job, folders[job.name], cache, job.keywords()["quiet"] or reporter.quiet
            )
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
