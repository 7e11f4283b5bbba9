import json
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import rqstats

from builders import QUICK, harm_table, labelled_spectra, pick, write_study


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
        (job("b", 'advice = "better"'), "`measure` is missing"),
        (job("b", 'statistic = "rmse"\nmax = 1'), "needs a job with `study` or `compare`"),
        (job("b", 'statistic = "oc"\nmethod = "a"\nmin = 0'), "'method' picks nothing"),
        (job("b", 'table = "responses"\nno_worse_than = "."'), "neither direction"),
        (job("b", 'measure = "w1"\nstatistic = "oc"\nno_worse_than = "."'), "not a result folder"),
    ],
)
def test_a_faulty_batch_file_runs_nothing(command, second, words):
    Path("batch.toml").write_text(job("a") + second)
    assert words in command("batch", "batch.toml", status=2).stderr
    assert not Path("rqstats-results").exists()


def outcomes(command, source, *expectations, status=1):
    """Each expectation's JUnit case: whether it passed, and the value that it found."""
    expected = "\n[[job.expect]]\n".join(one.replace("; ", "\n") for one in expectations)
    Path("batch.toml").write_text(job("a", expected, source))
    command("batch", "batch.toml", "--junit", "junit.xml", status=status)
    [suite] = ElementTree.parse("junit.xml").getroot()
    return [(case.find("failure") is None, case.findtext("system-out")) for case in suite]


def test_bounds_hold_in_the_users_units(command):
    source = write_study()
    results = rqstats.run(source, **QUICK)
    rmse = pick(results.performance, statistic="rmse", target="b", alpha=0)["estimate"]
    own = results.tolerances.filter(pl.col("measure").is_null(), protocol="adapted")
    noise = pick(own, perturbation="independent_noise")["estimate"]
    assert pick(own, perturbation="shift")["status"] == "above_range"
    advice = pick(results.verdicts, measure="w1", protocol="fixed")["advice"]
    lead = pick(results.contrasts, measure="w1", protocol="fixed", statistic="oc")["estimate"]
    tolerance = 'statistic = "tolerance"; protocol = "adapted"; perturbation ='
    wanted = {
        f'statistic = "rmse"; target = "b"; max = {rmse * 1.01}': (True, f"is {rmse:.6g}"),
        f'statistic = "rmse"; target = "b"; max = {rmse * 0.99}': (False, f"is {rmse:.6g}"),
        f'statistic = "rmse"; target = "b"; alpha = 0.5; max = {rmse * 1.01}': (False, "'shift'"),
        f'{tolerance} "independent_noise"; min = {noise * 1.01}': (False, f"{noise:.6g} % of RMS"),
        f'{tolerance} "shift"; min = 2': (True, "above 2 cm-1"),
        f'{tolerance} "shift"; min = 3': (False, "above 2 cm-1"),
        f'measure = "w1"; protocol = "fixed"; advice = "{advice}"': (True, advice),
        'measure = "w1"; advice = "check"': (False, advice),
        'table = "contrasts"; measure = "w1"; statistic = "oc"; max = -1': (False, f"{lead:.6g}"),
    }
    found = outcomes(command, f'study = "{source}"', *wanted)
    for (passed, said), (passes, words) in zip(found, wanted.values(), strict=True):
        assert (passed, words in said) == (passes, True), said


def test_nothing_that_needs_a_working_model_passes_at_chance(command):
    source = write_study()
    labelled_spectra().with_columns(pl.col("a", "b").reverse()).write_parquet("spectra.parquet")
    wanted = {
        'statistic = "tolerance"; perturbation = "shift"; min = 0.1': False,
        'statistic = "oc"; measure = "mse"; min = 0': False,
        'table = "protocol_effects"; max = 99': False,
        'statistic = "rmse"; max = 99': True,
        'measure = "w1"; advice = "no_conclusion"': True,
    }
    found = outcomes(command, f'study = "{source}"', *wanted)
    assert [passed for passed, _ in found] == list(wanted.values())


def test_above_and_below_hold_the_whole_interval_strictly(command):
    source = write_study('[[method]]\nname = "idle"\nsteps = [{ step = "median", window = 1 }]')
    row = pick(rqstats.compare(source, **QUICK).rankings, method="idle")
    gain, error = (f'method = "idle"; statistic = "{name}"' for name in ("improvement", "error"))
    wanted = {
        f"{gain}; min = 0": True,
        f"{gain}; above = 0": False,
        f"{error}; below = {row['error_high'] * 1.01}": True,
        f"{error}; below = {row['error'] * 1.01}": False,
        f"{error}; above = {row['error_low'] * 0.99}": True,
    }
    found = outcomes(command, f'compare = "{source}"', *wanted)
    assert [passed for passed, _ in found] == list(wanted.values())


def test_a_denoiser_that_harms_the_task_fails_the_build(command):
    method = '[[method]]\nname = "mine"\nsteps = [{{ step = "median", window = {} }}]'
    rqstats.compare(write_study(method.format(3)), **QUICK).write("stored")
    stored = 'method = "mine"; no_worse_than = "stored"; statistic ='
    wanted = [f'{stored} "{one}"' for one in ("error", "improvement", "rmse", "r2")]
    wanted += [
        'method = "mine"; statistic = "improvement"; min = -0.03',
        f'{stored} "r2"; margin = 9',
    ]
    assert len(outcomes(command, 'compare = "study.toml"', *wanted, status=0)) == 6
    write_study(method.format(61))
    found = outcomes(command, 'compare = "study.toml"', *wanted)
    assert [passed for passed, _ in found] == [False] * 5 + [True]
    rqstats.compare("study.toml", **QUICK).write("stored")
    write_study(method.format(3))
    assert "and was" in outcomes(command, 'compare = "study.toml"', *wanted, status=0)[0][1]
    pl.read_parquet("stored/rankings.parquet").with_columns(error=9.0).write_parquet(
        "stored/rankings.parquet"
    )
    assert "rankings.parquet has changed" in command("batch", "batch.toml", status=2).stderr


@pytest.mark.parametrize(
    ("then", "status"),
    [(job("a", source='observations = "holed.csv"'), 1), (job("a") + "drows = 1", 2), ("[[", 2)],
)
def test_nothing_earlier_looks_current_or_is_lost(command, then, status):
    rqstats.infer("harms.csv", **QUICK).write("out/mine")
    for text, code in ((job("a"), 0), (then, status)):
        Path("batch.toml").write_text(text)
        command("batch", "batch.toml", "-o", "out", "--junit", "junit.xml", status=code)
    assert ElementTree.parse("junit.xml").find("*").get("errors") == "1"
    assert [path.parent.name for path in Path("out").glob("*/manifest.json")] == ["mine"]
    assert rqstats.read_results("out/.outdated/a-1").estimates.height


def test_a_batch_replaces_no_input_and_no_stored_result(command):
    Path("batch.toml").write_text(job("a"))
    command("batch", "batch.toml", "-o", "out")
    for name in ("harms.csv", "batch.toml", "out"):
        assert "left alone" in command("batch", "batch.toml", "--junit", name, status=2).stderr
    Path("batch.toml").write_text(
        job("a", 'measure = "w1"\nstatistic = "oc"\nno_worse_than = "out/a"')
    )
    assert "is an input" in command("batch", "batch.toml", "-o", "out", status=2).stderr
    assert Path("out/a/manifest.json").exists()


def test_validate_says_what_each_path_holds(command):
    printed = command(
        "validate", "harms.csv", write_study(), "spectra.parquet", "holed.csv", status=1
    ).stdout
    for words in ("12 clusters", "a study of 1 task", "60 spectra", "FAILED  holed.csv"):
        assert words in printed
