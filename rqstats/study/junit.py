"""A batch's outcomes as JUnit XML, which CI services display."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from rqstats.console import printable
from rqstats.io.output import whole_file
from rqstats.study.batch import Outcome


def write_junit(outcomes: list[Outcome], target: Path) -> None:
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name="rqstats",
        tests=str(len(outcomes)),
        failures=str(sum(bool(one.failures) for one in outcomes)),
        errors=str(sum(one.error is not None for one in outcomes)),
    )
    for one in outcomes:
        case = SubElement(
            suite,
            "testcase",
            classname="rqstats.batch",
            name=_xml(one.name),
            time=f"{one.seconds:.3f}",
        )
        if not one.passed:
            text = _xml(one.error or "\n".join(one.failures))
            SubElement(
                case, "error" if one.error else "failure", message=text.splitlines()[0]
            ).text = text
    with whole_file(target) as path:
        ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _xml(text: str) -> str:
    """XML has no way to hold control characters or these."""
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", printable(text))
