"""R's own files, through rdata. It only parses them, and never runs R."""

import warnings
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np


def read_r(data: BinaryIO, named: bool) -> Any:
    """The object of an RDS file, or those of an RData file by name. Data frames are pandas'."""
    import rdata

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "integer64": _integer64, "data.frame": _frame}
    with warnings.catch_warnings(action="ignore"):  # it remarks on classes such as tibble's
        read = rdata.read_rda if named else rdata.read_rds
        return read(data, default_encoding="utf-8", constructor_dict=classes)


def matrix_columns(name: str, matrix: Any) -> dict[str, Any]:
    """By their own names, or else numbered as R's `data.frame` would."""
    names = [f"{name}.{number + 1}" for number in range(matrix.shape[1])]
    if hasattr(matrix, "dims") and matrix.dims[1] in matrix.coords:
        names = list(map(str, matrix.coords[matrix.dims[1]].values))
    if len(set(names)) < len(names):
        raise ValueError(f"the matrix {name!r} has two columns of one name")
    values = getattr(matrix, "values", matrix)
    if values.dtype.kind in "iuf":
        values = np.ma.filled(np.ma.array(values, dtype=np.float64), np.nan)
    return dict(zip(names, values.T, strict=True))


def _frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Any:
    """pandas has no matrix columns, so each becomes its own columns."""
    from rdata.conversion import dataframe_constructor

    flat: dict[str, Any] = {}
    for name, column in columns.items():
        parts = matrix_columns(name, column) if getattr(column, "ndim", 1) == 2 else {name: column}
        flat |= {f"{name}.{key}" if key in flat else key: part for key, part in parts.items()}
    return dataframe_constructor(flat, attributes)


def _integer64(doubles: Any, attributes: object) -> Any:
    """bit64 keeps each integer's bits in a double, and the smallest integer for NA."""
    import pandas as pd

    whole = np.array(doubles, np.float64).view(np.int64)
    return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
