"""Implements the published techniques that the query-quality paper compares. Each gives a score for every file."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from models.arrays import Array, best_first
from models.localization.blizzard import blizzard
from models.localization.index import tfidf_norms
from models.localization.search import Search, bm25_parts, shared
from models.localization.signals.fields import field_hits
from models.localization.signals.names import stack_position
from models.localization.signals.past import bug_cosines
from models.localization.signals.related import referred_to
from models.localization.signals.segments import Segments
from models.localization.signals.text import bm25, cosine, tfidf_cosines


@shared
def buglocator(search: Search) -> Array:
    """Scores files by a cosine that favours long files, mixed with similar bugs' fixes (Zhou, Zhang and Lo, 2012)."""
    # Scaled as in Bench4BL's copy. Between the shortest and the longest, one huge file would flatten the factor.
    lengths = search.code.lengths
    low, high = max(lengths.mean() - 3 * lengths.std(), 0), lengths.mean() + 3 * lengths.std()
    text = cosine(search) * expit(6 * np.clip((lengths - low) / (high - low or 1), 0, 1))
    return 0.8 * _min_max(text) + 0.2 * _min_max(_similar_bugs(search))


def brtracer(search: Search, shortlist: int | None = None) -> Array:
    """Scores a file by its best segment, and boosts those in a stack trace (Wong and others, 2014)."""
    code, text = search.code, np.zeros(len(search.code))
    rows = best_first(buglocator(search), shortlist or len(code))
    segments = Segments(search, rows.tolist())
    cosines = tfidf_cosines(search, segments.hits, tfidf_norms(segments.counts, code.idf), search.report.terms)
    text[rows] = segments.best(cosines)
    text *= expit(50 * (code.lengths - np.median(code.lengths)) / max(np.ptp(code.lengths), 1))
    frames = stack_position(search)
    boost = np.maximum(frames, 0.1 * ((frames > 0) | referred_to(search, frames)))
    return 0.7 * _min_max(text) + 0.3 * _min_max(_similar_bugs(search)) + boost


@shared
def bluir(search: Search) -> Array:
    """Scores the summary and the description against four fields of each file (Saha and others, 2013).

    The weights are Indri's tf-idf, with k1 = 1 and b = 0.3.
    """
    files = len(search.code)
    # The eight scores are linear in the query's counts, so the two queries can be added up first.
    query, scores = search.query(search.report.terms), np.zeros(files)
    for hits, lengths in field_hits(search, range(files)).values():
        idf = np.log((files + 1) / (np.bincount(hits.indices, minlength=len(query)) + 0.5))
        scores += bm25_parts(hits, lengths / max(lengths.mean(), 1), idf**2, k1=1, b=0.3) @ query
    return scores


def amalgam(search: Search) -> Array:
    """Mixes BLUiR with similar bugs and the bug-fixing commits of the 15 days before filing (Wang and Lo, 2014)."""
    past = search.past
    recent = (past.days_ago <= 15) & past.log.says_fix[: past.seen]
    recency = (recent * expit(-12 * past.days_ago / 15)) @ past.commits
    text = 0.8 * _min_max(bluir(search)) + 0.2 * _min_max(_similar_bugs(search))
    return (text > 0) * (0.7 * text + 0.3 * recency)


def lucene(search: Search) -> Array:
    from models.localization.lucene import lucene_scores  # it starts a JVM

    return lucene_scores(search)


@shared
def _similar_bugs(search: Search) -> Array:
    return (bug_cosines(search) / search.past.fix_sizes) @ search.past.fixes


def _min_max(scores: Array) -> Array:
    return (scores - scores.min()) / (np.ptp(scores) or 1)


TECHNIQUES: dict[str, Callable[[Search], Array]] = {
    "bm25": bm25,
    "lucene": lucene,
    "buglocator": buglocator,
    "brtracer": brtracer,
    "bluir": bluir,
    "amalgam": amalgam,
    "blizzard": blizzard,
}


def scores_by(technique: str, search: Search) -> Array:
    """Scores the code files alone, as the papers do. These techniques would put any wordy document first."""
    return TECHNIQUES[technique](search) * search.code.paths.is_code
