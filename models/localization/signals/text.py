"""Scores files by how their content matches the report's words."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Array
from models.localization.search import Search, shared
from models.text.tokens import terms_of, words


@shared
def bm25(search: Search) -> Array:
    """Scores files by BM25. A term counts as often as the report repeats it, as in a Lucene query of the whole text."""
    return search.bm25_parts @ search.query(search.report.terms)


@shared
def bm25_summary(search: Search) -> Array:
    return search.bm25_parts @ search.query(search.report.summary_terms)


@shared
def bm25_telling(search: Search) -> Array:
    """Scores files by BM25 with the weights of `telling_terms`."""
    return search.bm25_parts @ search.query(telling_terms(search))


@shared
def telling_terms(search: Search) -> dict[str, float]:
    """Weighs the report's terms, favouring those that come early and that few earlier reports use.

    That mutes templates and pasted logs.
    """
    counts = search.report.prose_terms
    early = 1 / (1 + np.arange(len(counts)) / 30)
    weights = np.log1p(list(counts.values())) * early * search.archive.rarity(counts, search.report)
    return dict(zip(counts, weights, strict=True))


@shared
def rare_identifiers(search: Search) -> Array:
    """Scores files by the compound identifiers, such as `readTimeout`, that few other files and few reports have."""
    rarity = search.archive.rarity(search.terms, search.report) / search.code.df[search.columns] ** 0.7
    return search.hits.log1p() @ (search.query(identifiers(search.report.prose)) * rarity)


@shared
def summary_share(search: Search) -> Array:
    """Scores each file by its share of all the code's uses of the summary's terms."""
    weights = search.query(search.report.summary_terms) * search.archive.rarity(search.terms, search.report)
    return 10 * search.hits @ (weights / (search.hits.sum(axis=0) + 10))


@shared
def summary_coverage(search: Search) -> Array:
    """Scores the share of the summary's terms that a file holds, weighted by rarity."""
    weights = search.idf * (search.query(search.report.summary_terms) > 0)
    return search.hits.sign() @ weights / max(weights.sum(), 1e-9)


@shared
def cosine(search: Search) -> Array:
    return tfidf_cosines(search, search.hits, search.code.norms, search.report.terms)


def tfidf_cosines(search: Search, hits: csr_array, norms: Array, counts: Mapping[str, int]) -> Array:
    """Returns each row's cosine with the query under BugLocator's weights, (1 + ln tf) * ln(N / df)."""
    idf, tf = search.code.idf[search.columns], search.query(counts)
    query = (tf > 0) * (1 + np.log(np.maximum(tf, 1))) * idf
    weights = csr_array((1 + np.log(hits.data), hits.indices, hits.indptr), hits.shape)
    return weights @ (query * idf) / norms / max(float(np.linalg.norm(query)), 1e-9)


def identifiers(text: str) -> dict[str, int]:
    return {terms[-1]: 1 for terms in map(terms_of, words(text)) if len(terms) > 1}
