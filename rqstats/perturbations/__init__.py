"""Controlled damage to spectra. Importing a module registers its perturbations."""

from rqstats.perturbations import additive, artefacts, axis, response
from rqstats.perturbations.registry import PERTURBATIONS, register_perturbation

__all__ = ["PERTURBATIONS", "additive", "artefacts", "axis", "register_perturbation", "response"]
