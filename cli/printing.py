"""Standard output. Users' text is never markup or an escape code."""

import json
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rqstats.console import printable

if TYPE_CHECKING:
    from rqstats.results import Results

_TEXT_COLUMNS = ("Measure", "Verdict", "Quantity")
_ESTIMATE_COLUMNS = 5


def echo(text: str = "") -> None:
    print(printable(text), flush=True)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2, default=str))


def _width() -> int:
    """Only a terminal wraps; in a file, each row stays on one line."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000


def _paragraph(text: str, indent: str = "") -> None:
    width = min(_width(), 100)
    echo(
        textwrap.fill(
            printable(text, keep=""),
            width,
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

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(
            Text(heading), justify="left" if heading in _TEXT_COLUMNS else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell, keep="")) for cell in row))
    console = Console(width=_width())
    console.print(Text(printable(title, keep=""), style="bold"), table, "")


def print_results(results: "Results") -> None:
    from rqstats.summary import HEADINGS, LEGEND, summaries

    analyses = list(summaries(results))
    for one in analyses:
        needed = sum(max(map(len, column)) + 2 for column in zip(HEADINGS, *one.rows, strict=True))
        everything = range(len(HEADINGS))
        halves = [everything[:_ESTIMATE_COLUMNS], [0, *everything[_ESTIMATE_COLUMNS:]]]
        for columns in [everything] if needed <= _width() else halves:
            headings, *rows = ([row[at] for at in columns] for row in (HEADINGS, *one.rows))
            print_table(one.title, headings, rows)
    _paragraph(LEGEND)
    for one in analyses:
        echo()
        _paragraph(one.title)
        for sentence in one.sentences:
            _paragraph(sentence, "- ")
