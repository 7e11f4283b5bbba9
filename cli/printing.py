"""Standard output. Users' text is never markup or an escape code."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rqstats.core.console import printable

if TYPE_CHECKING:
    from rqstats.commands.results import Results

_WIDEST = 100
_NUMBER = re.compile(r"[-+<±]?[\d.]|-?$")


def echo(text: str = "") -> None:
    """Print, with any control characters spelled out."""
    print(printable(text), flush=True)


def print_json(document: dict[str, Any]) -> None:
    """Print for --json."""
    print(json.dumps(document, indent=2, default=str))


def _width() -> int:
    """The columns to fill: the terminal's, up to a readable width."""
    return min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else _WIDEST


def _paragraph(text: str, indent: str = "") -> None:
    """Print wrapped text, with `indent` in front of its first line."""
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
    """A title and aligned columns, with numbers to the right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False)
    for heading, *cells in zip(headings, *rows, strict=True):
        numbers = all(map(_NUMBER.match, cells))
        justify: Any = "right" if numbers else "left"
        table.add_column(Text(printable(heading, keep="")), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell, keep="")) for cell in row))
    Console(width=_width()).print(Text(printable(title, keep=""), style="bold"), table)


def print_results(results: "Results", folder: Path, has_report: bool) -> None:
    """The answers, the leading rows of their tables, and where the rest is."""
    for answer in results._answers():
        if answer.table:
            print_table(answer.title, answer.table[0], answer.table[1:])
        else:
            _paragraph(answer.title)
        for sentence in answer.sentences:
            _paragraph(sentence, "- ")
        if answer.to_paste:
            echo(textwrap.indent(answer.to_paste, "    "))
        echo()
    listings = [listing for listing in results._listings() if listing.key]
    for listing in listings:
        shown = listing.rows[: listing.leading]
        total = listing.total or len(listing.rows)
        more = f" ({len(shown)} of {total:,})" * (total > len(shown))
        print_table(listing.title + more, listing.headings, shown)
    for key in dict.fromkeys(listing.key for listing in listings):
        _paragraph(key)
    report = f"see {folder / 'report.html'}" if has_report else f"run `rqstats report {folder}`"
    _paragraph(f"All tables are in {folder}. For the rest, with figures, {report}.")
