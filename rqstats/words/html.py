"""Answers and listings as HTML."""

from collections.abc import Iterable
from html import escape

from rqstats.words.phrases import Answer, Listing


def answer_html(answer: Answer) -> str:
    """An answer as HTML, with users' text escaped."""
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in answer.sentences)
    code = f"<pre>{escape(answer.to_paste)}</pre>" if answer.to_paste else ""
    details = f"<p>{escape(' '.join(answer.details))}</p>" if answer.details else ""
    return f"<h3>{escape(answer.title)}</h3><ul>{items}</ul>{code}{details}"


def listing_html(listing: Listing) -> str:
    """A listing as an HTML table, with users' text escaped."""

    def row(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in listing.rows)
    table = f"<table><thead>{row(listing.headings, 'th')}</thead><tbody>{body}</tbody></table>"
    more = f" (the first {len(listing.rows):,})" * (listing.total > len(listing.rows))
    return f'<h4>{escape(listing.title + more)}</h4><div class="wide">{table}</div>'
