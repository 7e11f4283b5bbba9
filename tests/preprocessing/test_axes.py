"""Gaps, short spectra and uneven axes, on the task grid and in the steps."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rqstats
from rqstats import InputError
from rqstats.core.console import Reporter
from rqstats.preprocessing import STEPS
from rqstats.study.prepare import prepare

from builders import labelled_spectra, study, write_study

WIDE = np.arange(400.0, 1400, 2)
TWO_REGIONS = np.r_[np.arange(400.0, 700, 2), np.arange(2800.0, 3000, 2)]


def without(low, high, rows):
    """Sixty spectra, of which the first `rows` lack that range."""
    holed = labelled_spectra(axis=WIDE[(low > WIDE) | (high < WIDE)])
    return pl.concat([holed[:rows], labelled_spectra(axis=WIDE)[rows:]])


def grid_of(spectra, **task):
    reporter = Reporter(quiet=True, warns=False)
    [task] = prepare(study(spectra=spectra, **task), reporter).tasks
    return task.grid, " ".join(reporter.warnings)


@pytest.mark.parametrize("given", [None, {"start": 410, "stop": 1390, "step": 3}])
def test_no_grid_point_lies_in_a_gap(given):
    grid, warnings = grid_of(without(800, 900, 1), task_grid=given)
    # The shift of 2 cm-1 widens the gap upward.
    assert not ((grid > 798) & (grid < 904)).any()
    assert ((grid > 794) & (grid < 908)).sum() >= 2
    assert "'s0000' (402 to 798 and 904 to 1398)" in warnings


@pytest.mark.parametrize(("low", "high"), [(800, 1100), (1100, 1400)])
def test_a_few_spectra_may_not_crop_the_rest(low, high):
    with pytest.raises(InputError, match=r"5 spectra would cost.*'s0004'.*`exclude`.*`crop`"):
        grid_of(without(low, high, 5))
    assert len(grid_of(without(low, high, 6))[0]) < 350
    assert len(grid_of(without(low, high, 1), exclude="s0000")[0]) == 499
    assert len(grid_of(without(low, high, 1), crop=[400, 700])[0]) == 150


def test_a_grid_that_skips_most_points_is_noted():
    spectra = labelled_spectra()
    assert "skips most" in grid_of(spectra, task_grid={"start": 410, "stop": 630, "step": 5})[1]
    assert grid_of(spectra, task_grid={"start": 410, "stop": 630, "step": 3})[1] == ""


def processed(steps, x, axis):
    return rqstats.pipeline(steps, axis).fit_transform(np.atleast_2d(x))


@pytest.mark.parametrize(
    "step",
    [name for name, step in STEPS.known.items() if step.by_stretch],
)
def test_each_stretch_is_treated_by_itself(step):
    x = np.random.default_rng(0).normal(size=(3, 250)) + 50 * (TWO_REGIONS > 2000)
    apart = [processed([step], x[:, at], TWO_REGIONS[at]) for at in (slice(150), slice(150, None))]
    np.testing.assert_allclose(processed([step], x, TWO_REGIONS), np.hstack(apart), atol=1e-9)


def test_a_stretch_too_short_for_a_step_is_refused():
    with pytest.raises(InputError, match=r"from 2800 to 2808 cm-1.*`crop`"):
        rqstats.pipeline(["savgol"], TWO_REGIONS[:155])


def test_derivatives_on_a_rounded_axis():
    axis = np.round(400 + 1.3 * np.arange(200))
    for derivative, slope in ((1, 3), (2, 0)):
        found = processed([{"step": "savgol", "derivative": derivative}], 3 * axis + 7, axis)
        np.testing.assert_allclose(found, slope, atol=1e-9)


@pytest.mark.parametrize("step", ["msc", "emsc"])
def test_scatter_correction_never_turns_a_spectrum_over(step):
    x = np.sin(WIDE / 20)[None]
    with pytest.raises(InputError, match="slope on that is not positive"):
        rqstats.pipeline([step], WIDE).fit(x).transform(-x)


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_the_rubberband_of_straight_lines(unit):
    line, bent = unit * (3 * WIDE + 1), unit * np.abs(WIDE - 898)
    for x, segments in ((line, 1), (bent, 2)):
        found = processed([{"step": "rubberband", "segments": segments}], x, WIDE)
        np.testing.assert_allclose(found / unit, 0, atol=1e-6)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"step": "asls", "lam": 1e12, "diff_order": 3}, "above 1e10 is not accurate"),
        ({"step": "arpls", "lam": 1e11, "diff_order": 3}, "above 1e10 is not accurate"),
        ({"step": "snip", "filter_order": 4}, "wrong baselines in pybaselines"),
        ({"step": "normalise", "by": 1500}, "from 400 to 698 and 2800 to 2998"),
    ],
)
def test_settings_that_would_be_wrong_are_refused(step, words):
    with pytest.raises(InputError, match=re.escape(words)):
        rqstats.pipeline([step], TWO_REGIONS)


def test_normalising_takes_absolute_values_and_no_gap():
    x = -np.ones(250)
    np.testing.assert_allclose(processed([{"step": "normalise", "by": "max"}], x, TWO_REGIONS), -1)
    by_area = processed([{"step": "normalise", "by": "area"}], x, TWO_REGIONS)
    np.testing.assert_allclose(by_area, -1 / (298 + 198))


@pytest.mark.parametrize(("measured", "step", "width"), [(0.5, 4, 5), (2, 0.8, 0.01)])
def test_despike_sees_the_measured_points(command, measured, step, width):
    axis = np.arange(400, 640, measured)
    feature = 10 * np.exp(-4 * np.log(2) * ((axis - 522) / width) ** 2)
    x = feature + np.random.default_rng(0).normal(0, 0.01, (60, len(axis)))
    write_study(f'preprocess = "despike"\ntask_grid = {{ start = 402, stop = 630, step = {step} }}')
    spectra = labelled_spectra(axis=axis).with_columns(intensity=pl.Series(x.tolist()))
    spectra.write_parquet("spectra.parquet")
    command("preprocess", "study.toml", "-o", "done.parquet")
    heights = pl.read_parquet("done.parquet")["intensity"].list.max()
    np.testing.assert_allclose(heights, 10 if width > 1 else 0, atol=0.1)


def test_a_data_frame_must_be_on_the_pipelines_axis():
    x, steps = np.random.default_rng(0).random((2, 500)), rqstats.pipeline(["snv"], WIDE)
    for names in (WIDE, None, [f"X{point:g}" for point in WIDE]):
        assert np.allclose(steps.transform(pd.DataFrame(x, columns=names)), steps.transform(x))
    for axis in (WIDE[::-1], WIDE + 1):
        with pytest.raises(InputError, match=f"Column 1 is named {axis[0]:g}"):
            steps.transform(pl.DataFrame(x, schema=list(map(str, axis)), orient="row"))
