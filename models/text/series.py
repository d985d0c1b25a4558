"""Searches a series of texts in time order by TF-IDF, as if only the first so many had been written."""

from collections.abc import Iterable, Mapping, Sequence
from zlib import crc32

import numpy as np
from scipy.sparse import csc_array, csr_array

from models.arrays import Array

HASHES = 2**22
BYTES_A_TERM = 8  # its hash and its count
SMOOTHING = 20  # imagined further texts, so that a first handful does not make common words worthless


def pack(counts: Mapping[str, int]) -> bytes:
    """Encodes a text's term counts as bytes. Terms are hashed, so they depend on no other text and can be cached."""
    return np.array([_hashes(counts), list(counts.values())], "<i4").T.tobytes()


def _hashes(terms: Iterable[str]) -> list[int]:
    return [crc32(term.encode()) % HASHES for term in terms]


def _number_hashes(hashes: Array) -> tuple[Array, Array]:
    """Returns the distinct hashes in order, and each given hash's column. A last, empty column is for unknown terms."""
    column_of = np.zeros(HASHES, np.int32)
    column_of[hashes] = 1
    distinct = np.flatnonzero(column_of)
    column_of[distinct] = np.arange(len(distinct))
    return np.append(distinct, HASHES), column_of[hashes]


class TextSeries:
    """A series indexes texts, each as `pack` gives it. A query sees only the first `seen` of them."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        hashes, counts = np.frombuffer(b"".join(texts), "<i4").reshape(-1, 2).T
        self._known, columns = _number_hashes(hashes)
        weights = 1 + np.log(counts.astype(np.float32))
        starts = (np.cumsum([0, *map(len, texts)]) // BYTES_A_TERM).astype(np.int32)
        shape = len(texts), len(self._known)
        self._squares = csr_array((weights**2, columns, starts), shape)
        self._by_term = csr_array((weights, columns, starts), shape).tocsc()
        self._seen = 0
        self._df = np.zeros(shape[1], np.int64)
        self._norms: Array | None = None  # of the texts, once a cosine needs them

    def cosines(self, query: Mapping[str, float], seen: int) -> Array:
        """Returns the query's TF-IDF cosine with each of the first `seen` texts. The others have no part in the IDF."""
        columns, idf = self._positions(query), self.idf(query, seen)
        if self._norms is None:
            self._norms = np.sqrt(self._squares @ _idf(self._df, seen) ** 2)[:seen]
        weights = (1 + np.log(np.fromiter(query.values(), float))) * idf
        dot = (self._by_term[:, columns] @ (weights * idf))[:seen]
        return dot / np.maximum(self._norms * np.linalg.norm(weights), 1e-9)

    def holding(self, terms: Iterable[str], seen: int) -> csc_array:
        """Returns a matrix of texts by terms that marks which of the first `seen` texts hold each term."""
        return self._by_term[:, self._positions(terms)][:seen].sign()

    def idf(self, terms: Iterable[str], seen: int) -> Array:
        return _idf(self.counts(terms, seen), seen)

    def counts(self, terms: Iterable[str], seen: int) -> Array:
        """Counts, for each term, how many of the first `seen` texts hold it."""
        self._move(seen)
        return self._df[self._positions(terms)]

    def _positions(self, query: Iterable[str]) -> Array:
        hashes = _hashes(query)
        places = np.searchsorted(self._known, hashes)
        return np.where(self._known[places] == hashes, places, len(self._known) - 1)

    def _move(self, seen: int) -> None:
        """Updates the terms' counts to cover exactly the first `seen` texts."""
        if seen != self._seen:
            low, high = self._squares.indptr[sorted((seen, self._seen))]
            passed = np.bincount(self._squares.indices[low:high], minlength=len(self._df))
            self._df += passed if seen > self._seen else -passed
            self._seen, self._norms = seen, None


def _idf(counts: Array, texts: int) -> Array:
    return np.log((texts + SMOOTHING) / (counts + 1)).astype(np.float32)
