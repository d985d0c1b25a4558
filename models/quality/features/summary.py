"""Reduces many values to a few features, such as their mean and maximum."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from models.arrays import Array

QualityFeatures = dict[str, float]

STATISTICS: dict[str, Callable[[Array], Any]] = {
    "max": np.max,
    "min": np.min,
    "mean": np.mean,
    "median": np.median,
    "var": np.var,
    "dev": np.std,
    "sum": np.sum,
}
USUAL = "max min mean median var dev"


def summarise(name: str, values: Array | Sequence[float], statistics: str = USUAL) -> QualityFeatures:
    """Returns a feature such as `NAME_max` for each of the statistics. Each is NaN where there are no values."""
    array = np.asarray(values, float)
    return {f"{name}_{s}": float(STATISTICS[s](array)) if len(array) else np.nan for s in statistics.split()}
