"""Building data frames."""

from collections.abc import Sequence

import polars as pl


def crossed(**factors: pl.DataFrame | Sequence[object]) -> pl.DataFrame:
    """Every combination, the last factor changing fastest."""
    frames = [
        levels if isinstance(levels, pl.DataFrame) else pl.DataFrame({name: levels})
        for name, levels in factors.items()
    ]
    table = frames[0]
    for frame in frames[1:]:
        table = table.join(frame, how="cross", maintain_order="left_right")
    return table
