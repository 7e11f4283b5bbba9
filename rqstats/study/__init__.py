"""Studies: from a study file through the stages to results."""
