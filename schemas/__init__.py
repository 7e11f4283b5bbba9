"""Pandera models of every table that rqstats reads or writes."""

from rqstats.schemas.answers import *
from rqstats.schemas.checks import *
from rqstats.schemas.fields import Table
from rqstats.schemas.methods import *
from rqstats.schemas.models import *
from rqstats.schemas.stages import *
from rqstats.schemas.statistics import *

__all__ = sorted(  # a model without a key only lends its columns to others
    name
    for name, model in vars().items()
    if isinstance(model, type) and issubclass(model, Table) and model.key()
)
