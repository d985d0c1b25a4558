"""Describes how the report's terms are distributed over the code: Q2P's pre-retrieval features and term occurrence."""

from math import ceil

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Array
from models.localization.ranking import Ranking
from models.localization.search import Search
from models.quality.features.summary import QualityFeatures, summarise

COHERENCE_SAMPLE = 30  # files for each term
PAIRED_TERMS = 60


def statistical(ranking: Ranking) -> QualityFeatures:
    search = ranking.search
    code, hits, size = search.code, search.hits, len(search.terms)
    term, tf, lengths = hits.indices, hits.data.astype(float), np.repeat(code.lengths, np.diff(hits.indptr))
    df, idf = code.df[search.columns], code.idf[search.columns].astype(float)

    def by_term(values: Array) -> Array:
        return np.bincount(term, values, size)

    def deviation(values: Array, count: Array | int) -> Array:
        return np.sqrt(np.maximum(by_term(values**2) / count - (by_term(values) / count) ** 2, 0))

    cf, counts = by_term(tf), search.query(search.report.terms)
    share, in_query = tf / cf[term], counts / max(counts.sum(), 1)
    return (
        summarise("idf", idf, "mean max dev")
        | summarise("ictf", np.log(len(code) / cf), "mean max dev")
        | summarise("entropy", -by_term(share * np.log(share)) / np.log(max(len(code), 2)), "mean median max dev")
        | {"qs": float((np.diff(hits.indptr) > 0).mean())}
        | {"scs": float(in_query @ np.log(in_query * code.lengths.sum() / cf)) if size else np.nan}
        | summarise("scq", (1 + np.log(cf)) * idf, "mean max sum")
        | summarise("var", deviation(np.log1p(tf) * idf[term] / lengths, df), "mean max sum")
        | summarise("cs", _coherence(search), "mean")
        | summarise("pmi", _mutual_information(hits[:, :PAIRED_TERMS].sign()), "mean max")
        | summarise("term_occurrence", deviation(tf * idf[term], len(code)), "sum mean max")
    )


def unit_vectors(search: Search, rows: Array) -> csr_array:
    """Returns the files' TF-IDF vectors, with the weights (1 + ln tf) * idf and a length of 1."""
    counts = search.code.counts[rows]
    weights = (1 + np.log(counts.data)) * search.code.idf[counts.indices]
    weights /= np.repeat(search.code.norms[rows], np.diff(counts.indptr))
    return csr_array((weights, counts.indices, counts.indptr), counts.shape)


def _coherence(search: Search) -> Array:
    """Returns for each term the mean cosine over pairs of its files: (|sum of v|^2 - sum of |v|^2) / (n (n - 1))."""
    by_term = search.hits[:, :PAIRED_TERMS].tocsc()
    files_by_term = np.split(by_term.indices, by_term.indptr[1:-1])
    holders = [files[:: ceil(len(files) / COHERENCE_SAMPLE)] for files in files_by_term if len(files)]
    if not holders:
        return np.zeros(0)
    sizes = np.array([len(files) for files in holders])
    rows, members = np.unique(np.concatenate(holders), return_inverse=True)
    groups = csr_array((np.ones(len(members), np.float32), members, np.cumsum([0, *sizes])))
    vectors = unit_vectors(search, rows)
    return (_squares(groups @ vectors) - groups @ _squares(vectors)) / np.maximum(sizes * (sizes - 1), 1) * (sizes > 1)


def _squares(matrix: csr_array) -> Array:
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return np.bincount(rows, matrix.data.astype(float) ** 2, matrix.shape[0])


def _mutual_information(holds: csr_array) -> Array:
    """Returns the pointwise mutual information (PMI) of each pair of terms that share a file."""
    dense = holds.toarray()
    together = (dense.T @ dense).astype(float)
    first, second = np.nonzero(np.triu(together, 1))
    return np.log(together[first, second] * holds.shape[0] / together[first, first] / together[second, second])
