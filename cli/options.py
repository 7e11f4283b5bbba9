"""The options that several commands share."""

from collections.abc import Callable
from dataclasses import Field
from pathlib import Path
from typing import Any, get_args

import click

from rqstats.core.names import TableFormat
from rqstats.core.options import Columns, Options, ReadOptions, options_of

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def flag(name: str, help: str) -> Decorator:
    """An option without a value."""
    return click.option(name, is_flag=True, help=help)


def output(help: str, default: str | None = None) -> Decorator:
    """The option -o, which is required unless it has a default."""
    needed: dict[str, Any] = {"default": default} if default else {"required": True}
    return click.option("-o", "--output", type=PATH, help=help, **needed)


def format(help: str) -> Decorator:
    """The option --format."""
    return click.option(
        "--format", type=click.Choice(get_args(TableFormat)), default="parquet", help=help
    )


def cache_folder(output: Path, cache: Path | None, no_cache: bool) -> Path | None:
    """The folder that --cache and --no-cache ask for; None for no cache."""
    if no_cache:
        return None
    folder = cache or output.resolve().parent / ".rqstats-cache"
    if folder.resolve().is_relative_to(output.resolve()):
        raise click.UsageError("--cache must lie outside the output folder.")
    return folder


def _column_pairs(ctx: click.Context, _: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    """Read each OURS=YOURS of --column."""
    columns = {ours.strip(): theirs for ours, _, theirs in (pair.partition("=") for pair in pairs)}
    if not all(columns.values()) or len(columns) < len(pairs):
        raise click.BadParameter("write OURS=YOURS, as in cluster=patient, once for each column.")
    return columns


def _load_plugins(ctx: click.Context, _: click.Parameter, paths: tuple[Path, ...]) -> None:
    """Run the files of --plugin, before the command itself."""
    if paths:
        from rqstats.study.plugins import load_plugins

        load_plugins(paths)


def of(model: type[Options | ReadOptions], *names: str) -> Decorator:
    """A flag for each of the model's options, or for the named ones."""
    wanted = (option for name, option in options_of(model).items() if name in (names or [name]))
    return together(*(_SPECIAL.get(option.name) or _flag_of(option) for option in wanted))


def _flag_of(option: Field[Any]) -> Decorator:
    return _several(option) if option.type == Columns else _plain(option)


def _plain(option: Field[Any]) -> Decorator:
    """The flag of an option whose type says how to read it."""
    kind = (get_args(option.type) or [option.type])[0]
    if kind is Any:
        kind = PATH if option.metadata["is_path"] else str
    name = "--" + option.name.replace("_", "-")
    help = option.metadata["help"]
    return click.option(name, type=kind, is_flag=kind is bool, default=option.default, help=help)


def _as(kind: Any, name: str) -> Decorator:
    """The flag of a reading option, with that Click type."""
    help = options_of(ReadOptions)[name].metadata["help"]
    return click.option("--" + name.replace("_", "-"), type=kind, help=help)


def _several(option: Field[Any]) -> Decorator:
    """A flag that may be repeated."""
    return click.option(
        f"--{option.name}",
        multiple=True,
        help=option.metadata["help"] + " Repeatable.",
        callback=lambda *given: list(given[2]) or None,
    )


_SPECIAL = {
    "crop": click.option(
        "--crop", type=float, nargs=2, metavar="LOW HIGH", help="The range to keep, in cm-1."
    ),
    "map": click.option(
        "--map", nargs=2, metavar="X Y", help="The labels of a map's positions, if not x and y."
    ),
    "columns": click.option(
        "--column",
        "columns",
        multiple=True,
        callback=_column_pairs,
        metavar="OURS=YOURS",
        help="Your name for a column, as in cluster=patient. Repeatable.",
    ),
    "spectra_in": _as(click.Choice(["rows", "columns"]), "spectra_in"),
    "axis_unit": _as(click.Choice(["cm-1", "nm"]), "axis_unit"),
    "cache": together(
        click.option(
            "--cache",
            type=PATH,
            help="Folder of finished pieces.  [default: .rqstats-cache, beside the output]",
        ),
        flag("--no-cache", "Neither reuse nor keep finished pieces."),
    ),
}
quiet = of(Options, "quiet")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of text.")
plugins = click.option(
    "--plugin",
    type=PATH,
    multiple=True,
    callback=_load_plugins,
    expose_value=False,
    help="A Python file that registers measures, perturbations, steps or models. Repeatable.",
)


def results(folder: str = "rqstats-results") -> Decorator:
    """The options of a command that writes a result folder, by default that one."""
    return together(
        output("The result folder.", folder),
        format("csv also writes CSV copies of the tables."),
        flag("--report", "Also write report.html and the figures."),
        as_json,
    )
