"""Results in words: the answers first, then the tables behind them."""

from collections.abc import Iterable
from html import escape
from itertools import chain

from rqstats.core.console import printable
from rqstats.core.names import TUNED, TUNED_UNSEEN
from rqstats.schemas.result_tables import Tables
from rqstats.words import kept, new_spectra, transfers
from rqstats.words import methods as method_words
from rqstats.words.advice import OUTDATED, evidence
from rqstats.words.comparison import comparisons
from rqstats.words.measures import LEGEND, measure_answer, measure_listing
from rqstats.words.phrases import Answer, Listing
from rqstats.words.tolerances import model_answer, tolerance_answer
from rqstats.words.tuned import tuned_answer


def answers(results: Tables) -> list[Answer]:
    """What the results say, the most wanted first."""
    if results.is_outdated or _has_wrong_drift(results):
        return [Answer("Results of an earlier rqstats", [f"No advice: {OUTDATED}"])]
    if results.command == "compare":
        return list(map(method_words.method_answer, comparisons(results)))
    if results.command == "fit":
        return [kept.fit_answer(results)]
    if results.command == "predict":
        return new_spectra.predict_answers(results)
    if results.command == "transfer":
        return transfers.transfer_answers(results)
    return _of_measures(results)


def _has_wrong_drift(results: Tables) -> bool:
    """Whether 0.2.0 compared a regression in `fixed`, and so applied some methods twice."""
    if results.command != "compare" or results.manifest["versions"].get("rqstats") != "0.2.0":
        return False
    return any(
        comparison.task["kind"] == "regression" and comparison.facts["protocol"] == "fixed"
        for comparison in comparisons(results)
    )


def _of_measures(results: Tables) -> list[Answer]:
    """The answers of `run` and `infer`: on the model, its tolerances and the measures."""
    main = [analysis for analysis in evidence(results).values() if not analysis.is_control]
    said = []
    for task in results.manifest.get("study", {}).get("tasks", ()):
        said.append(model_answer(results, task))
        working = (
            analysis
            for analysis in main
            if analysis.key[0] == task["name"] and not analysis.at_chance
        )
        said += [tolerance_answer(results, analysis) for analysis in working]
    for analysis in main:
        said.append(measure_answer(results, analysis))
        if {(TUNED, "oc"), (TUNED_UNSEEN, "oc")} <= analysis.estimates.keys():
            said.append(tuned_answer(results, analysis))
    return said


def listings(results: Tables) -> list[Listing]:
    """The tables behind the answers."""
    if results.command == "compare":
        return list(chain(*map(method_words.method_listings, comparisons(results))))
    if results.command == "fit":
        return kept.fit_listings(results)
    if results.command == "predict":
        return new_spectra.predict_listings(results)
    if results.command == "transfer":
        return list(transfers.transfer_listings(results))
    return [measure_listing(analysis) for analysis in evidence(results).values()]


def legend(results: Tables) -> str:
    """How to read the listings."""
    modules = {"compare": method_words, "fit": kept, "predict": new_spectra, "transfer": transfers}
    return str(modules[results.command].LEGEND) if results.command in modules else LEGEND


def in_words(results: Tables) -> str:
    """The answers as plain text."""
    lines = ["rqstats.Results"]
    for answer in answers(results):
        lines += [answer.title, *(f"  {sentence}" for sentence in answer.sentences)]
        lines += [f"    {line}" for line in answer.to_paste.splitlines()]
        lines += [f"  {sentence}" for sentence in answer.details]
    return "\n".join(printable(line, keep="") for line in lines)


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


def in_html(results: Tables) -> str:
    """The answers and their tables, for a notebook."""
    parts = [*map(answer_html, answers(results)), *map(listing_html, listings(results))]
    # The classes keep a notebook from typesetting a name that holds dollar signs.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}{''.join(parts)}<p><small>{escape(legend(results))}</small></p></div>"
