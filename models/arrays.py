"""Defines the array types, how an array is written into a model's JSON file, and two operations on scores."""

from base64 import b64decode, b64encode
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

Array = NDArray[Any]


def _write(array: Array) -> dict[str, Any]:
    return {"shape": array.shape, "float32": b64encode(array.astype("<f4").tobytes()).decode()}


def _read(stored: dict[str, Any]) -> Array:
    return np.frombuffer(b64decode(stored["float32"]), "<f4").reshape(stored["shape"])


Weights = Annotated[Array, PlainValidator(_read), PlainSerializer(_write)]


def best_first(scores: Array, most: int) -> Array:
    """Returns the positions of the highest scores, best first. A tie goes to the earlier position."""
    # Sorting is vectorised, and beats partitioning where thousands of scores are zero.
    floor = np.sort(scores)[-most] if most < len(scores) else -np.inf
    contenders = np.flatnonzero(scores >= floor)
    return contenders[np.argsort(-scores[contenders], kind="stable")][:most]


def scaled(scores: Array) -> Array:
    """Returns each score as a share of the highest, or the scores unchanged if none is positive."""
    highest = scores.max(initial=0)
    return scores / highest if highest > 0 else scores
