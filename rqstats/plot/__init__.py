"""Figures of results. Each function takes `Results` and returns a matplotlib Figure.

Where results hold several tasks, `task` names the one to draw.
"""

from rqstats.plot.comparisons import contrasts, controls, interactions, verdicts
from rqstats.plot.curves import alignment, protocol_effects, responses, spectra
from rqstats.plot.decompositions import ag_shares, oc_pairs
from rqstats.plot.methods import measures, processed, rankings, stress
from rqstats.plot.models import performance, predictions, tuned_weights

__all__ = [
    "ag_shares",
    "alignment",
    "contrasts",
    "controls",
    "interactions",
    "measures",
    "oc_pairs",
    "performance",
    "predictions",
    "processed",
    "protocol_effects",
    "rankings",
    "responses",
    "spectra",
    "stress",
    "tuned_weights",
    "verdicts",
]
