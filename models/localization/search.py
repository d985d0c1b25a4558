"""Matches one report against the code and the history that existed when it was filed."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, wraps
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from connectors.git.links import Link
from connectors.kind import TrackerKind
from models.archive import Archive
from models.arrays import Array, best_first
from models.localization.history import ChangeLog, FixLog, Past
from models.localization.index import CodeIndex, Snapshot
from models.text.report import Report

LISTED = 20
MOST_TERMS = 400  # of a longer report, the first ones
K1, B = 1.2, 0.75  # Lucene's constants


class Searcher:
    def __init__(
        self, index: CodeIndex, changes: ChangeLog, archive: Archive, links: Sequence[Link], kind: TrackerKind
    ) -> None:
        self.index, self.changes, self.archive, self.links = index, changes, archive, links
        self.kind = kind
        self.fixes = FixLog(links, archive, changes)

    def search(self, report: Report, code_time: float | None = None) -> Search | None:
        """Starts a search in the code as it was at the report's filing, or returns None if there was none yet.

        `code_time` chooses another moment, for the papers' protocol, which uses later code.
        """
        code = self.index.at(report.time if code_time is None else code_time)
        return Search(self, report, code) if len(code) else None


class Search:
    """A search holds what every signal needs to score the files for one report.

    `terms` are the report's terms that occur in the code, and `hits` is their counts as a matrix of files by terms.
    """

    def __init__(self, searcher: Searcher, report: Report, code: Snapshot) -> None:
        self.searcher, self.archive, self.report, self.code = searcher, searcher.archive, report, code
        terms = list(report.terms)
        columns = code.columns(terms)
        present = np.flatnonzero(columns)[:MOST_TERMS]
        self.terms, self.columns = [terms[position] for position in present], columns[present]
        self.results: dict[object, Any] = {}

    @cached_property
    def hits(self) -> csr_array:
        return self.code.counts[:, self.columns]

    @cached_property
    def past(self) -> Past:
        earlier = self.archive.earlier(self.report)
        return Past(self.searcher.changes, self.searcher.fixes, self.code.paths, earlier, self.report.time)

    @cached_property
    def idf(self) -> Array:
        return bm25_idf(self.code.df[self.columns], len(self.code))

    @cached_property
    def bm25_parts(self) -> csr_array:
        """This matrix of files by terms holds each term's share of each file's BM25 score."""
        return bm25_parts(self.hits, self.code.lengths / self.code.lengths.mean(), self.idf)

    def bm25_of(self, columns: Array) -> csr_array:
        """Returns the shares of the BM25 scores for any terms, which need not be the report's."""
        code = self.code
        return bm25_parts(
            code.counts[:, columns], code.lengths / code.lengths.mean(), bm25_idf(code.df[columns], len(code))
        )

    def query(self, counts: Mapping[str, float]) -> Array:
        """Turns weights by term into a vector over `terms`."""
        return np.array([counts.get(term, 0) for term in self.terms], float)


def bm25_idf(df: Array, files: int) -> Array:
    return np.log1p((files - df + 0.5) / (df + 0.5))


def bm25_parts(hits: csr_array, relative_lengths: Array, idf: Array, k1: float = K1, b: float = B) -> csr_array:
    """Returns each term's share of each file's BM25 score, as Lucene 8 and later compute it.

    A share is idf * tf / (tf + k1 * (1 - b + b * length / mean length)).
    """
    damping = np.repeat(k1 * (1 - b + b * relative_lengths), np.diff(hits.indptr))
    return csr_array((idf[hits.indices] * hits.data / (hits.data + damping), hits.indices, hits.indptr), hits.shape)


def listed(scores: Array, most: int = LISTED) -> Array:
    """Returns the rows of the best files, leaving out those that score nothing."""
    rows = best_first(scores, most)
    return rows[scores[rows] > 0]


def shared[T](compute: Callable[[Search], T]) -> Callable[[Search], T]:
    """Computes a signal once for a search, however many techniques and features read it."""

    @wraps(compute)
    def once(search: Search) -> T:
        if compute not in search.results:
            search.results[compute] = compute(search)
        return search.results[compute]

    return once
