"""Fill in the report's template."""

import json
from itertools import islice
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rqstats.commands.results import Results
from rqstats.core.console import printable
from rqstats.inference.evidence import evidence
from rqstats.report.figures import pictures
from rqstats.words import html
from rqstats.words.measures import LEGEND, measure_answer, measure_listing, paper_listing

_MOST_ENTRIES = 20_000  # of a group of settings; the manifest has all


def render(results: Results, figures: Path) -> str:
    """The report's HTML. Its figures are also saved into that folder."""
    environment = Environment(
        loader=PackageLoader("rqstats.report", "."), autoescape=True, undefined=StrictUndefined
    )
    # These two escape their text.
    environment.filters["answer"] = lambda answer: Markup(html.answer_html(answer))
    environment.filters["table"] = lambda listing: Markup(html.listing_html(listing))
    manifest = results.manifest
    analyses = evidence(results).values()
    groups = {key: manifest.get(key) for key in ("settings", "study", "inputs", "versions")}
    command = results._command
    page = environment.get_template(f"{command.page}.html").render(
        answers=results._answers(),
        main=[measure_listing(analysis) for analysis in analyses if not analysis.is_control],
        paper=[paper_listing(results, analysis) for analysis in analyses],
        controls=[
            (measure_answer(results, analysis), measure_listing(analysis))
            for analysis in analyses
            if analysis.is_control
        ],
        pictures=pictures(results, figures),
        listings=results._listings(),
        legend=command.words.legend,
        measure_legend=LEGEND,
        manifest=manifest,
        warnings=manifest["warnings"],
        methods=" ".join(command.words.paragraph(results)),
        settings={
            group: {
                key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                for key, value in islice(entries.items(), _MOST_ENTRIES)
            }
            for group, entries in groups.items()
            if entries
        },
    )
    return printable(page)
