"""Sizes beyond which input is refused before memory is spent on it. docs/tables.md lists them."""

from rqstats.core.errors import InputError

ROWS = 50_000_000
POINTS = 1_000_000
CONDITIONS = 2_000
DRAWS = 1_000_000
DRAWN_CLUSTERS = 500_000_000
FLIPS = 100_000_000
FILE_BYTES = 2 * 2**30
ARCHIVE_BYTES = 16 * 2**30
ARCHIVE_MEMBERS = 1_000_000
WORKBOOK_BYTES = 2**30
CACHE_BYTES = 2 * 2**30  # here the oldest pieces go instead
WORKBOOK_CELLS = 50_000_000


def check_limit(size: int, limit: int, what: str) -> None:
    """Refuse a size beyond its limit."""
    if size > limit:
        raise InputError(f"{size:,} {what} is beyond the limit of {limit:,}. Use fewer.")
