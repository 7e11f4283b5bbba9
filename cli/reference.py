"""The manual's page of commands, from their help: python -m rqstats.cli.reference FILE."""

import sys
from pathlib import Path

import click

from rqstats.cli import SECTIONS, main


def page() -> str:
    """The whole page, in Markdown."""
    parts = [
        "# Commands",
        "`python dev.py generated` makes this page from `rqstats COMMAND --help`.",
    ]
    for heading, names in SECTIONS.items():
        parts.append(f"## {heading}")
        for name in names:
            command = main.commands[name]
            context = click.Context(
                command, info_name=f"rqstats {name}", terminal_width=96, **main.context_settings
            )
            parts += [f"### {name}", f"```text\n{command.get_help(context)}\n```"]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8", newline="\n")
