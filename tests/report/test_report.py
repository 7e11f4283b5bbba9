import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import rqstats
from rqstats import plot
from rqstats.plot.isotonic import fitted_curves

from builders import FLAGS, QUICK, harm_table, pick, study

HOSTILE = ("<script>document.title='x'</script>", "$x_$", "_hidden")


def test_the_report_in_a_browser(command):
    table = harm_table(measures=("mse", *HOSTILE), protocols=("fixed", "adapted"))
    table = table.with_columns(
        pl.col("perturbation").replace("noise", "_$\\frac$"), task=pl.lit('../"><b>')
    )
    table.write_parquet("harms.parquet")
    command("infer", "harms.parquet", "-o", "out", "--controls", "--report", *FLAGS)
    alone = Path(shutil.copy("out/report.html", "alone.html")).resolve().as_uri()
    requests, failures = [], []
    with sync_playwright() as playwright:
        found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
        page = playwright.chromium.launch(executable_path=next(found, None)).new_page()
        page.on("request", lambda request: requests.append(request.url))
        for event in ("requestfailed", "pageerror", "console"):
            page.on(event, lambda failure: failures.append(failure))
        page.goto(alone)
        assert (page.title(), page.locator("script, b").count()) == ("rqstats report", 0)
        assert page.locator("h2").first.inner_text() == "The answer"
        rows = page.locator("#verdicts tbody").first.locator("tr").all_inner_texts()
        widths = page.eval_on_selector_all("img", "images => images.map(one => one.naturalWidth)")
        assert "arXiv:2609.28874" in page.locator("#methods").inner_text()
    assert (requests, failures) == ([alone], [])
    shown = {row.split("\t")[0]: row.split("\t")[1] for row in rows}
    verdicts = rqstats.read_results("out").verdicts.filter(protocol="fixed", scope="all")
    assert shown == {"mse": "reference"} | {
        m: v.replace("_", " ") for m, v in verdicts.select("measure", "advice").rows()
    }
    assert min(widths) > 0
    assert len(widths) == len(list(Path("out/figures").glob("*.png"))) == 10
    assert (
        sum(
            ElementTree.parse(path).getroot().tag.endswith("svg")
            for path in Path("out/figures").glob("*.svg")
        )
        == 10
    )


def test_a_report_can_be_added_and_the_folder_still_replaced(command):
    missing = harm_table().with_columns(
        pl.when(pl.col("measure") != "mse").then("metric_harm"), task_harm=0.0
    )
    results = rqstats.infer(missing, **QUICK)
    results.write("out")
    command("report", "out")
    assert "the reference mse is unavailable" in Path("out/report.html").read_text()
    command("validate", "out")
    results.write("out")
    Path("out/report.html").write_text("mine")
    command("report", "out", status=2)


@pytest.mark.parametrize("name", plot.__all__)
def test_each_figure_fits_its_page(example, comparison, name):
    draw = getattr(plot, name)
    if name == "stress":
        comparison = rqstats.compare(
            study(top={"method": [{"name": "a", "steps": "snv"}]}), **QUICK
        )
    figure = draw(comparison if draw.__module__.endswith(".methods") else example)
    assert isinstance(figure, Figure)
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert min(drawn.min) > -0.02
    assert (drawn.max < figure.get_size_inches() + 0.02).all()


def test_figures_show_the_tables_numbers(example):
    row = pick(
        example.contrasts,
        protocol="adapted",
        grid="native",
        scope="all",
        measure="w1",
        statistic="oc",
    )
    marks = [list(line.get_xdata()) for line in plot.contrasts(example).axes[1].lines[-2:]]
    assert marks == [[row["conf_low"], row["conf_high"]], [row["estimate"]]]
    curves = fitted_curves(example, "biomolecules", "fixed")["w1"]
    gap = (np.sum((curves.y - curves.pooled) ** 2) - np.sum((curves.y - curves.separate) ** 2)) / (
        curves.y.var() * curves.y.size
    )
    key = {
        "protocol": "fixed",
        "grid": "native",
        "scope": "all",
        "measure": "w1",
        "statistic": "ag",
    }
    assert gap == pytest.approx(pick(example.estimates, **key)["estimate"])


def test_a_perturbation_has_one_colour_everywhere(example):
    def colour_of_shift(figure):
        legend = figure.legends[0]
        names = [label.get_text() for label in legend.get_texts()]
        return to_hex(legend.legend_handles[names.index("shift")].get_color())

    other = rqstats.infer(harm_table(), **QUICK)
    figures = plot.responses(example), plot.ag_shares(example), plot.alignment(other)
    assert len(set(map(colour_of_shift, figures))) == 1


def test_a_notebook_shows_names_as_text():
    html = rqstats.infer(harm_table(measures=("mse", *HOSTILE)), **QUICK)._repr_html_()
    assert "<td>&lt;script&gt;" in html
    assert "<script" not in html
