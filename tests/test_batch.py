import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import rqstats

from builders import QUICK, harm_table, pick, write_study


def job(name, expect="", source='observations = "harms.csv"'):
    text = f'[[job]]\nname = "{name}"\n{source}\ndraws = 9\nflips = 2000\njobs = 1\n'
    return text + (f"[[job.expect]]\n{expect}\n" if expect else "")


@pytest.fixture(autouse=True)
def _tables():
    harm_table().write_csv("harms.csv")
    harm_table()[1:].write_csv("holed.csv")


def test_a_batch_goes_on_past_failed_jobs(command):
    results = rqstats.infer("harms.csv", **QUICK)
    verdict = pick(results.verdicts, measure="w1")["verdict"]
    oc = pick(results.estimates, measure="w1", statistic="oc")["estimate"]
    Path("batch.toml").write_text(
        job("wrong verdict", 'measure = "w1"\nverdict = "unavailable"')
        + job("too low", f'measure = "w1"\nstatistic = "oc"\nmin = {oc + 1e-6}')
        + job("no row", f'measure = "w1"\nprotocol = "adapted"\nverdict = "{verdict}"')
        + job("invalid <&>\\u001b", source='observations = "holed.csv"')
        + job("../verdict", f'measure = "w1"\ntask = "task"\nverdict = ["mixed", "{verdict}"]')
        + job("bounds", f'measure = "w1"\nstatistic = "oc"\nmin = {oc}\nmax = {oc}')
        + job("study", source=f'study = "{write_study()}"')
    )
    printed = command(
        "batch", "batch.toml", "-o", "ci/out", "--junit", "junit.xml", "--json", status=1
    )
    outcomes = [(one["name"][:7], one["passed"]) for one in json.loads(printed.stdout)["jobs"]]
    assert outcomes == [
        ("invalid", False),
        ("wrong v", False),
        ("too low", False),
        ("no row", False),
        ("../verd", True),
        ("bounds", True),
        ("study", True),
    ]
    [suite] = ElementTree.parse("junit.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["7", "3", "1"]
    assert "cluster '001'" in suite[0].find("error").text
    assert (
        len(list(Path("ci/out").glob("*/manifest.json")))
        == len(list(Path().rglob("manifest.json")))
        == 6
    )
    assert "job 'invalid" in command("validate", "batch.toml", status=1).stdout


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (job("a"), "given twice"),
        (job("b", source='observations = "absent.csv"'), "no file absent.csv"),
        (job("b", source=""), "either `observations` or `study`"),
        (job("b") + "drows = 1", "job 2: unknown key 'drows'. Did you mean 'draws'?"),
        (job("b") + "seed = -1", "seed must be"),
        (job("b", 'measure = "w1"'), "give either `verdict`"),
        (job("b", 'measure = "w1"\nstatistic = "oc"'), "give either `verdict`"),
        (job("b", 'measure = "w1"\nverdict = "beter_on_oc"'), "'better_on_oc'"),
    ],
)
def test_a_faulty_batch_file_runs_nothing(command, second, words):
    Path("batch.toml").write_text(job("a") + second)
    assert words in command("batch", "batch.toml", status=2).stderr
    assert not Path("rqstats-results").exists()


def test_validate_says_what_each_path_holds(command):
    printed = command(
        "validate", "harms.csv", write_study(), "spectra.parquet", "holed.csv", status=1
    ).stdout
    for words in ("12 clusters", "a study of 1 task", "60 spectra", "FAILED  holed.csv"):
        assert words in printed
