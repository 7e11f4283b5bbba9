"""The statistics: arrays in, arrays out.

Harms have shape (clusters, conditions), and `kind` numbers each condition's perturbation from 0.
Task harm is NaN in a missing cell.
"""
