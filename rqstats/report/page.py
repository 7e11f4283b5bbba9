"""Fill in the report's template."""

import json
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rqstats.console import printable
from rqstats.report.figures import pictures
from rqstats.report.methods import methods_paragraph
from rqstats.results import Results
from rqstats.summary import LEGEND, summaries, table_html


def render(results: Results, figures: Path) -> str:
    environment = Environment(
        loader=PackageLoader("rqstats.report", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["table"] = lambda summary: Markup(table_html(summary))  # escapes its cells
    manifest, analyses = results.manifest, list(summaries(results))
    groups = {key: manifest.get(key) for key in ("settings", "study", "inputs", "versions")}
    page = environment.get_template("report.html").render(
        main=[one for one in analyses if not one.is_control],
        controls=[one for one in analyses if one.is_control],
        pictures=pictures(results, figures),
        legend=LEGEND,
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
