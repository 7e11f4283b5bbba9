"""Results in words: the answers first, then the tables behind them."""

from collections.abc import Iterable
from html import escape
from itertools import chain

from rqstats.core.console import printable
from rqstats.core.names import TUNED, TUNED_UNSEEN
from rqstats.results import method_words
from rqstats.results.advice import evidence
from rqstats.results.measure_words import LEGEND, measure_answer, measure_listing
from rqstats.results.phrases import Answer, Listing
from rqstats.results.tables import Tables
from rqstats.results.task_words import task_answers
from rqstats.results.tuned_words import tuned_answer


def answers(results: Tables) -> list[Answer]:
    if results.rankings is not None:
        return list(map(method_words.method_answer, method_words.comparisons(results)))
    main = [one for one in evidence(results).values() if not one.is_control]
    found = list(task_answers(results, main))
    for one in main:
        found.append(measure_answer(results, one))
        if {(TUNED, "oc"), (TUNED_UNSEEN, "oc")} <= one.estimates.keys():
            found.append(tuned_answer(results, one))
    return found


def listings(results: Tables) -> list[Listing]:
    if results.rankings is not None:
        return list(chain(*map(method_words.method_listings, method_words.comparisons(results))))
    return [measure_listing(one) for one in evidence(results).values()]


def legend(results: Tables) -> str:
    return LEGEND if results.rankings is None else method_words.LEGEND


def in_words(results: Tables) -> str:
    lines = ["rqstats.Results"]
    for answer in answers(results):
        lines += [answer.title, *(f"  {sentence}" for sentence in answer.sentences)]
        lines += [f"    {line}" for line in answer.to_paste.splitlines()]
    return "\n".join(printable(line, keep="") for line in lines)


def answer_html(answer: Answer) -> str:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in answer.sentences)
    code = f"<pre>{escape(answer.to_paste)}</pre>" if answer.to_paste else ""
    return f"<h3>{escape(answer.title)}</h3><ul>{items}</ul>{code}"


def listing_html(listing: Listing) -> str:
    def row(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in listing.rows)
    table = f"<table><thead>{row(listing.headings, 'th')}</thead><tbody>{body}</tbody></table>"
    return f'<h4>{escape(listing.title)}</h4><div class="wide">{table}</div>'


def in_html(results: Tables) -> str:
    parts = [*map(answer_html, answers(results)), *map(listing_html, listings(results))]
    # The classes keep a notebook from typesetting a name that holds dollar signs.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}{''.join(parts)}<p><small>{escape(legend(results))}</small></p></div>"
