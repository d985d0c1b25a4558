"""Texts in time order, searched as if only the first so many existed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Array

SMOOTHING = 20  # imagined further texts, so that a first handful does not make common words worthless


class TextSeries:
    def __init__(self, texts: Sequence[Mapping[str, int]]) -> None:
        self._columns: dict[str, int] = defaultdict(count().__next__)
        columns = np.fromiter(map(self._columns.__getitem__, chain.from_iterable(texts)), np.int32)
        weights = 1 + np.log(np.fromiter(chain.from_iterable(text.values() for text in texts), np.float32))
        starts = np.cumsum([0, *map(len, texts)], dtype=np.int32)
        shape = len(texts), len(self._columns) + 1  # the last column, which is empty, stands for any unknown term
        self._squares = csr_array((weights**2, columns, starts), shape)
        self._by_term = csr_array((weights, columns, starts), shape).tocsc()
        self._seen = 0
        self._df = np.zeros(shape[1], np.int64)
        self._idf, self._norms = np.ones(shape[1], np.float32), np.zeros(0)

    def cosines(self, query: Mapping[str, float], seen: int) -> Array:
        """TF-IDF cosine with each of the first `seen` texts. The others have no part in the IDF."""
        self._move(seen)
        columns = self._positions(query)
        weights = (1 + np.log(np.fromiter(query.values(), float))) * self._idf[columns]
        dot = (self._by_term[:, columns] @ (weights * self._idf[columns]))[:seen]
        return dot / np.maximum(self._norms * np.linalg.norm(weights), 1e-9)

    def holding(self, terms: Iterable[str], seen: int) -> csr_array:
        """Which of the first `seen` texts hold each term."""
        return self._by_term[:, self._positions(terms)].tocsr()[:seen].sign()

    def idf(self, terms: Iterable[str], seen: int) -> Array:
        self._move(seen)
        return self._idf[self._positions(terms)]

    def _positions(self, query: Iterable[str]) -> list[int]:
        return [self._columns.get(term, len(self._columns)) for term in query]

    def _move(self, seen: int) -> None:
        if seen != self._seen:
            low, high = self._squares.indptr[sorted((seen, self._seen))]
            passed = np.bincount(self._squares.indices[low:high], minlength=len(self._df))
            self._df += passed if seen > self._seen else -passed
            self._idf = np.log((seen + SMOOTHING) / (self._df + 1)).astype(np.float32)
            self._norms = np.sqrt(self._squares @ self._idf**2)[:seen]
            self._seen = seen
