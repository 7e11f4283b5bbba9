"""Answers and listings as HTML."""

from collections.abc import Iterable
from html import escape

from rqstats.words.phrases import Answer, Listing


def answer_html(answer: Answer) -> str:
    """An answer as HTML, with users' text escaped."""
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in answer.sentences)
    code = f"<pre>{escape(answer.to_paste)}</pre>" if answer.to_paste else ""
    details = f"<p>{escape(' '.join(answer.details))}</p>" if answer.details else ""
    table = _table_html(answer.table[0], answer.table[1:]) if answer.table else ""
    return f"<h3>{escape(answer.title)}</h3>{table}<ul>{items}</ul>{code}{details}"


def listing_html(listing: Listing) -> str:
    """A listing under its title."""
    more = f" (the first {len(listing.rows):,})" * (listing.total > len(listing.rows))
    return f"<h4>{escape(listing.title + more)}</h4>{_table_html(listing.headings, listing.rows)}"


def _table_html(headings: list[str], rows: list[list[str]]) -> str:
    """With users' text escaped."""

    def row(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in rows)
    head = row(headings, "th")
    return f'<div class="wide"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'
