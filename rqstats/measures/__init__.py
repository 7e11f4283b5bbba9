"""Quality measures of a perturbed spectrum."""

from rqstats.measures import distances, peaks
from rqstats.measures.evaluate import MEASURES, register_measure

__all__ = ["MEASURES", "register_measure"]

_ZERO = "a spectrum is zero throughout"
_COARSE = "the axis is too coarse for two peak widths (over about 5 cm-1 a point)"

for _function, _better, _undefined in (
    (distances.mse, "lower", None),
    (distances.rmse, "lower", None),
    (distances.mae, "lower", None),
    (distances.nmse, "lower", _ZERO),
    (distances.sam, "lower", _ZERO),
    (distances.pearson, "higher", "a spectrum is constant"),
    (distances.w1, "lower", "a spectrum has no positive intensity"),
    (distances.snr, "higher", "a spectrum has no noise: most of its first differences are equal"),
    (peaks.peak_precision, "higher", _COARSE),
    (peaks.peak_recall, "higher", _COARSE),
    (peaks.peak_f1, "higher", _COARSE),
    (peaks.artifact_ratio, "lower", _COARSE),
    (peaks.missing_ratio, "lower", _COARSE),
):
    register_measure(_function.__name__, better=_better, undefined_when=_undefined)(_function)
