"""Scores a file by its best segment, so that a long file is not punished for its other parts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Array
from models.localization.bags import joined, stack
from models.localization.search import Search
from models.text.tokens import terms

SEGMENT = 800  # tokens, as in BRTracer


class Segments:
    def __init__(self, search: Search, rows: Sequence[int]) -> None:
        bags = search.code.analysed("segments-1", _cut, rows)
        self.counts = stack(bags, len(search.code.index.vocabulary))
        self.hits: csr_array = self.counts[:, search.columns]
        self._starts = np.cumsum([0, *(len(joined([bag.sizes])) for bag in bags[:-1])])

    def best(self, scores: Array) -> Array:
        """Gives each file the highest of its segments' scores."""
        return np.maximum.reduceat(scores, self._starts)


def _cut(_path: str, text: str) -> list[Counter[str]]:
    stream = terms(text)
    return [Counter(stream[start : start + SEGMENT]) for start in range(0, len(stream) or 1, SEGMENT)]
