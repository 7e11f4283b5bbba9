"""Controlled damage to spectra."""

from rqstats.perturbations import axis, intensity
from rqstats.perturbations.conditions import PERTURBATIONS, register_perturbation

__all__ = ["PERTURBATIONS", "register_perturbation"]

register_perturbation("baseline", moves_axis=False)(intensity.baseline)
register_perturbation("independent_noise", moves_axis=False)(intensity.independent_noise)
register_perturbation("correlated_noise", moves_axis=False)(intensity.correlated_noise)
register_perturbation("shift", moves_axis=True)(axis.shift)
register_perturbation("warp", moves_axis=True)(axis.warp)
