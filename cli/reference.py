"""The manual's page of commands, from their help: python -m rqstats.cli.reference FILE."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from rqstats.cli import SECTIONS, main

_SHARED_BY = 3  # commands; such an option is explained once
_WIDTH = 96


def page() -> str:
    """The whole page, in Markdown."""
    contexts = {
        name: click.Context(command, info_name=f"rqstats {name}", **main.context_settings)
        for name, command in main.commands.items()
    }
    options = {name: _options(context) for name, context in contexts.items()}
    uses = Counter(option for listed in options.values() for option in listed)
    shared = [option for option, count in uses.items() if count >= _SHARED_BY]
    parts = [
        "# Commands",
        "`python dev.py generated` makes this page from `rqstats COMMAND --help`.",
        "## Options that several share",
        _block(shared),
    ]
    for heading, names in SECTIONS.items():
        parts.append(f"## {heading}")
        for name in names:
            own = [option for option in options[name] if option not in shared]
            flags = [
                re.findall(r"--[\w-]+", each[0])[0] for each in options[name] if each in shared
            ]
            parts += [f"### {name}", _block(own, contexts[name], flags)]
    return "\n\n".join(parts) + "\n"


def _options(context: click.Context) -> list[tuple[str, str]]:
    options = (each for each in context.command.params if isinstance(each, click.Option))
    return list(filter(None, (option.get_help_record(context) for option in options)))


def _block(
    options: list[tuple[str, str]], context: click.Context | None = None, shared: Sequence[str] = ()
) -> str:
    """A command's usage and help, some options in full, and the names of the shared ones."""
    formatter = click.HelpFormatter(width=_WIDTH)
    if context:
        context.command.format_usage(context, formatter)
        context.command.format_help_text(context, formatter)
        formatter.write_paragraph()
    if options:
        formatter.write_dl(options)
    if shared:
        formatter.write_text("Shared: " + ", ".join(shared).replace("-", "\0"))  # not to be wrapped
    return "```text\n" + formatter.getvalue().replace("\0", "-").strip() + "\n```"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8", newline="\n")
