"""The manual: its examples, links and coverage. An installed copy runs the README's examples."""

import re
import sys
from pathlib import Path

import pytest

import rqstats
from rqstats.ci.batch import JOBS
from rqstats.cli import SECTIONS, main, reference
from rqstats.core import limits
from rqstats.study.file import StudyFile, TaskFile

from builders import ROOT, run_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "".join(page.read_text() for page in PAGES)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("docs/models.md", ["With PLS", "Too few to validate", "conf_low"]),
        ("docs/check.md", ["2026-03-27: correct", "was undone in 3 spectra"]),
        ("docs/transfer.md", ["Use slope_bias", "moved to 5 s by slope_bias"]),
        ("docs/spectra.md", ["Wrote 472 spectra"]),
        ("docs/preprocessing.md", ["Use smooth", "(100, 1351)"]),
        ("docs/results.md", ["the tuned measure", "better_on_oc", "the same: True"]),
        ("docs/r.md", ["conf.low", "R agrees", "in_r, fixed"]),
        ("docs/tables.md", ["ok      model", "ok      check", "ok      today"]),
        ("docs/extending.md", ["against mse", "Use mine", "k="]),
    ],
)
def test_the_examples_run(page, expected, request, once):
    environment = request.getfixturevalue("r_environment" if page == "docs/r.md" else "warm")
    if sys.platform != "win32":  # the pages share their finished pieces
        Path(".rqstats-cache").symlink_to(once("cache", Path.mkdir))
    printed = run_page(ROOT / page, environment)
    assert [words for words in expected if words not in printed] == []
    if "extending" in page:
        results = rqstats.read_results("out")
        assert results.estimates.filter(status="ok")["measure"].n_unique() == 14
        spikes = results.responses.filter(perturbation="spikes", measure="mse", protocol="fixed")
        assert spikes["estimate"].diff().min() > 0


def test_the_page_of_commands_is_current():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == reference.page()
    assert sorted(name for names in SECTIONS.values() for name in names) == sorted(main.commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_every_option_key_and_limit_is_in_the_manual():
    flags = {
        one.opts[-1]
        for command in main.commands.values()
        for one in command.params
        if one.opts[-1].startswith("--")
    }
    keys = {*StudyFile.model_fields, *TaskFile.model_fields}
    keys.update(*(job.model_fields for job in JOBS.values()))
    sizes = {
        f"{size // 2**30} GiB" if name.endswith("BYTES") else f"{size:,}"
        for name, size in vars(limits).items()
        if name.isupper()
    }
    assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", MANUAL)] == []
    as_code = "(?m)`\\[*{0}[]` ]|^{0} = |^\\[+{0}]"
    assert [
        key
        for key in keys - {flag[2:].replace("-", "_") for flag in flags}
        if not re.search(as_code.format(key), MANUAL)
    ] == []
    assert [size for size in sizes if not re.search(rf"(?<![\d,]){size}(?![\d,]\d)", MANUAL)] == []
