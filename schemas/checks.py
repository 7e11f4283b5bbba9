"""The tables of an instrument's checks."""

import pandera.polars as pa

from rqstats.core.names import CHECK_VERDICTS
from rqstats.schemas.fields import Table, number, optional, word


class Checks(Table):
    """Each day's drift from the reference, in cm-1 and per cent, its harm, and the verdict."""

    day: str
    spectra: int = pa.Field(ge=1)
    is_reference: bool
    shift: float = number()
    stretch: float = number()
    broadening: float = number()
    gain: float = number(-100)
    tilt: float = number()
    unexplained: float = number(0)
    change: float = number(0, nullable=True)
    miss: float = number(0, nullable=True)
    verdict: str = word(CHECK_VERDICTS)
    reason: str = optional()

    class Config:
        unique = ("day",)


class CheckErrors(Table):
    """The error to expect on each day, without and with the correction, in the target's units."""

    day: str
    target: str
    clean_rmse: float = number(0)
    expected_rmse: float = number(0, nullable=True)
    bias: float = number(nullable=True)
    corrected_rmse: float = number(0, nullable=True)

    class Config:
        unique = ("day", "target")


class Bands(Table):
    """Where each listed band of a standard was found, in cm-1, and its width at half height."""

    day: str
    band: float = number()
    position: float = number(nullable=True)
    error: float = number(nullable=True)
    width: float = number(0, nullable=True)

    class Config:
        unique = ("day", "band")
