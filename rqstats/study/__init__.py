"""From a study file to checked tasks."""
