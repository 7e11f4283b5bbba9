"""A batch's outcomes as JUnit XML, which CI services display."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from rqstats.ci.batch import Outcome
from rqstats.ci.expectations import Checked
from rqstats.core.console import printable
from rqstats.core.errors import InputError
from rqstats.io.output import whole_file


def write_junit(outcomes: list[Outcome], target: Path) -> None:
    """A case for each expectation, or for the job if it has none."""
    _check_ours(target)
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="rqstats")
    for job in outcomes:
        for checked in job.expectations or [Checked("")]:
            name = _xml(f"{job.name}: {checked.name}" if checked.name else job.name)
            seconds = f"{job.seconds / (len(job.expectations) or 1):.3f}"
            case = SubElement(suite, "testcase", classname="rqstats.batch", name=name, time=seconds)
            if text := _xml(job.error or "\n".join(checked.failures)):
                kind = "error" if job.error else "failure"
                SubElement(case, kind, message=text.splitlines()[0]).text = text
            if checked.found:
                SubElement(case, "system-out").text = _xml("\n".join(checked.found))
    for name, path in (("tests", "*"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(name, str(len(suite.findall(path))))
    with whole_file(target) as file:
        ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)


def _check_ours(target: Path) -> None:
    """Refuse to write over a file that is not an earlier JUnit file of ours."""
    if not target.exists():
        return
    if target.is_file():
        with target.open("rb") as file:
            start = file.read(200)
        if not start or b'<testsuites><testsuite name="rqstats"' in start:
            return
    raise InputError(
        f"{target} is not a JUnit file that rqstats wrote, so it is left alone. Delete it, or "
        "choose another name with --junit."
    )


def _xml(text: str) -> str:
    """The text without the characters that XML cannot hold."""
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", printable(text))
