"""Measures how steady the result list is when the query, the files or the technique change a little.

The list comes from the project's technique. Whatever must be searched again is searched with BM25.
"""

from itertools import combinations
from pathlib import PurePosixPath

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Array, best_first, scaled
from models.localization.ranking import Ranking
from models.localization.search import K1, LISTED, B, Search, listed, shared
from models.localization.signals.text import bm25, bm25_summary
from models.localization.techniques import brtracer, buglocator
from models.quality.features.statistical import PAIRED_TERMS, unit_vectors
from models.quality.features.summary import QualityFeatures, summarise

REPEATS = 100
FEEDBACK_TERMS = 10
SHORTLIST = 40  # BRTracer reorders only this many of BugLocator's files


def subquery_overlap(ranking: Ranking) -> QualityFeatures:
    """Computes subquery overlap (QO): the deviation in how many of the first 10 files each term finds by itself."""
    parts, first = ranking.search.bm25_parts[:, :PAIRED_TERMS].tocsc(), np.zeros(len(ranking.scores), bool)
    first[ranking.rows[:10]] = True
    columns = (slice(start, end) for start, end in zip(parts.indptr, parts.indptr[1:], strict=False))
    return summarise("qo", [first[parts.indices[c][best_first(parts.data[c], 10)]].sum() for c in columns], "dev")


def perturbation(ranking: Ranking) -> QualityFeatures:
    """Computes the robustness score (RS) and first rank change (FRC), which say how well the order survives noise.

    The noise redraws each term count in the first 50 files from a Poisson distribution around it.
    """
    search, rows = ranking.search, ranking.rows[:50]
    hits = search.hits[rows].tocoo()
    if len(rows) < 2 or not hits.nnz:
        return {"rs": np.nan, "frc": np.nan}
    order = np.lexsort((hits.col, hits.row))
    files, terms, real = hits.row[order], hits.col[order], hits.data[order]
    counts = np.vstack([real, np.random.default_rng(0).poisson(real, (REPEATS, len(real)))])
    damping = K1 * (1 - B + B * search.code.lengths[rows] / search.code.lengths.mean())
    weights = (search.idf * search.query(search.report.terms))[terms]
    totals = csr_array((weights, (files, np.arange(len(real)))), (len(rows), len(real)))
    scores = totals @ (counts / (counts + damping[files])).T  # a column a draw, after one for the real counts
    ranks = scores.argsort(axis=0, kind="stable").argsort(axis=0)
    real_ranks, drawn_ranks = ranks[:, :1], ranks[:, 1:]
    spearman = 1 - 6 * ((drawn_ranks - real_ranks) ** 2).sum(axis=0) / (len(rows) ** 3 - len(rows))
    return {"rs": float(spearman.mean()), "frc": float((drawn_ranks.argmax(axis=0) == real_ranks.argmax()).sum())}


def cohesion(ranking: Ranking) -> QualityFeatures:
    """Measures how alike the listed files are.

    The features are spatial autocorrelation (SAC), clustering tendency (CT), textual similarity (fts) and path span
    (fps).
    """
    vectors = unit_vectors(ranking.search, ranking.rows).sorted_indices()
    cosines = (vectors @ vectors.T).toarray()
    top = cosines[:LISTED, :LISTED]
    folders = [set(PurePosixPath(ranking.search.code.paths.all[row]).parents) for row in ranking.rows[:LISTED]]
    spans = [len(first ^ second) for first, second in combinations(folders, 2)]
    features = summarise("fts", top[np.triu_indices(len(top), 1)]) | summarise("fps", spans)
    np.fill_diagonal(cosines, -1)
    return features | {
        "sac": _autocorrelation(ranking, cosines[:50, :50]),
        "ct": _clustering(ranking, vectors, cosines),
    }


def overlaps(ranking: Ranking) -> QualityFeatures:
    """Compares the result list with other lists for the same report.

    They come from a query made of the results' terms (qf), from the summary and the description apart (spo), and from
    other techniques (ro).
    """
    search = ranking.search
    weights = unit_vectors(search, ranking.rows[:LISTED]).sum(axis=0).round(5)
    feedback = np.flatnonzero((weights >= weights[best_first(weights, FEEDBACK_TERMS)[-1]]) & (weights > 0))
    return (
        _overlap("qf", ranking, search.bm25_of(feedback).sum(axis=1))
        | _overlap("spo", ranking, bm25_summary(search), (bm25(search) - bm25_summary(search)).round(9))
        | _overlap("ro", ranking, buglocator(search), _quick_brtracer(search))
    )


@shared
def _quick_brtracer(search: Search) -> Array:
    return brtracer(search, SHORTLIST)


def _overlap(name: str, ranking: Ranking, *others: Array) -> QualityFeatures:
    """Compares the ranking with others by their shared files and their scores, each as a share of its list's best."""
    rows = ranking.rows[:LISTED]
    ours, each = summarise(name, scaled(ranking.scores[rows])), []
    for scores in [scores for scores in others if scores.any()] or others:
        theirs = summarise(name, scaled(scores[listed(scores)]))
        each.append(
            {key: ours[key] - theirs[key] for key in ours} | {f"{name}_common": np.isin(rows, listed(scores)).sum()}
        )
    return {key: float(np.mean([features[key] for features in each])) for key in each[0]}


def _autocorrelation(ranking: Ranking, cosines: Array) -> float:
    """Correlates each file's score with the mean score of the five files most like it (SAC)."""
    scores = ranking.scores[ranking.rows[:50]]
    if len(scores) <= 6:
        return np.nan
    around = scores[np.argsort(-cosines.round(5), axis=1, kind="stable")[:, :5]].mean(axis=1)
    return float(np.corrcoef(scores, around)[0, 1]) if min(scores.std(), around.std()) > 1e-12 else np.nan


def _clustering(ranking: Ranking, vectors: csr_array, cosines: Array) -> float:
    """Measures how much closer the results lie to each other than to random other files (CT)."""
    search = ranking.search
    outside = np.setdiff1d(np.arange(len(search.code)), ranking.rows)
    if not len(outside) or len(ranking.rows) < 2:
        return np.nan
    drawn = unit_vectors(search, np.random.default_rng(0).choice(outside, REPEATS))
    nearest = (drawn @ vectors.T).toarray().round(5).argmax(axis=1)
    query = np.zeros(vectors.shape[1])
    query[search.columns] = search.code.idf[search.columns] * search.query(search.report.terms)

    def near_query(first: csr_array, second: csr_array) -> Array:
        """Returns cos(a, b) * cos(c, q) for each pair, where c is the mean of a and b over their shared terms."""
        product = first.multiply(second)
        mean = (first + second).multiply(product.sign())
        return product.sum(axis=1) * (mean @ query) / np.maximum(np.sqrt(mean.power(2).sum(axis=1)), 1e-9)

    inner = near_query(vectors[nearest], vectors[cosines.round(5).argmax(axis=1)[nearest]])
    outer = near_query(drawn, vectors[nearest])
    if not (outer > 0).any():
        return np.nan
    return float((inner[outer > 0] / outer[outer > 0]).mean() * _box_sides(vectors).mean())


def _box_sides(vectors: csr_array) -> Array:
    """Returns the sides of the smallest box around the vectors, one for each term that any of them holds."""
    terms, column, holders = np.unique(vectors.indices, return_inverse=True, return_counts=True)
    highest, lowest = np.zeros(len(terms), vectors.dtype), np.full(len(terms), np.inf, vectors.dtype)
    np.maximum.at(highest, column, vectors.data)
    np.minimum.at(lowest, column, vectors.data)
    return highest - lowest * (holders == vectors.shape[0])
