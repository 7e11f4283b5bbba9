"""Fill in the report's template."""

import json
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rqstats.core.console import printable
from rqstats.report.figures import pictures
from rqstats.report.methods import methods_paragraph
from rqstats.results.results import Results
from rqstats.words import answers as words
from rqstats.words.advice import evidence
from rqstats.words.measures import LEGEND, measure_answer, measure_listing, paper_listing

_TEMPLATES = {"infer": "measures.html", "run": "measures.html", "compare": "methods.html"}


def render(results: Results, figures: Path) -> str:
    """The report's HTML. Its figures are also saved into that folder."""
    environment = Environment(
        loader=PackageLoader("rqstats.report", "."), autoescape=True, undefined=StrictUndefined
    )
    # These two escape their text.
    environment.filters["answer"] = lambda answer: Markup(words.answer_html(answer))
    environment.filters["table"] = lambda listing: Markup(words.listing_html(listing))
    manifest = results.manifest
    analyses = evidence(results).values()
    groups = {key: manifest.get(key) for key in ("settings", "study", "inputs", "versions")}
    template = _TEMPLATES.get(results.command, f"{results.command}.html")
    page = environment.get_template(template).render(
        answers=words.answers(results),
        main=[measure_listing(analysis) for analysis in analyses if not analysis.is_control],
        paper=[paper_listing(results, analysis) for analysis in analyses],
        controls=[
            (measure_answer(results, analysis), measure_listing(analysis))
            for analysis in analyses
            if analysis.is_control
        ],
        pictures=pictures(results, figures),
        listings=words.listings(results),
        legend=words.legend(results),
        measure_legend=LEGEND,
        manifest=manifest,
        warnings=manifest["warnings"],
        methods=methods_paragraph(results),
        settings={
            group: {
                key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                for key, value in entries.items()
            }
            for group, entries in groups.items()
            if entries
        },
    )
    return printable(page)
