"""Standard output. Users' text is never markup or an escape code."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rqstats.core.console import printable

if TYPE_CHECKING:
    from rqstats.results.results import Results

_WIDEST = 100
_NUMBER = re.compile(r"[-+<]?[\d.]|-?$")


def echo(text: str = "") -> None:
    print(printable(text), flush=True)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2, default=str))


def _width() -> int:
    return min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else _WIDEST


def _paragraph(text: str, indent: str = "") -> None:
    echo(
        textwrap.fill(
            printable(text, keep=""),
            _width(),
            initial_indent=indent,
            subsequent_indent=" " * len(indent),
            break_on_hyphens=False,
        )
    )


def print_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    for heading, *cells in zip(headings, *rows, strict=True):
        numbers = all(map(_NUMBER.match, cells))
        table.add_column(Text(heading), justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell, keep="")) for cell in row))
    console = Console(width=_width())
    console.print(Text(printable(title, keep=""), style="bold"), table, "")


def print_results(results: "Results") -> None:
    from rqstats.results import words

    for answer in words.answers(results):
        _paragraph(answer.title)
        for sentence in answer.sentences:
            _paragraph(sentence, "- ")
        if answer.to_paste:
            echo(textwrap.indent(answer.to_paste, "    "))
        echo()
    for listing in words.listings(results):
        print_table(listing.title, listing.headings, listing.rows)
    _paragraph(words.legend(results))
