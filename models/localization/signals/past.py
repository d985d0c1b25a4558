"""Scores files by what earlier commits and earlier bugs say about them."""

import numpy as np

from connectors.git.links import mentions
from models.arrays import Array, best_first
from models.localization.history import DAY
from models.localization.search import Search, shared

VOTERS = 50


def changes_within(search: Search, days: float, weights: Array | float = 1) -> Array:
    """Counts each file's commits, fading them with age over `days`. A commit of many files counts less for each."""
    past = search.past
    return (weights * np.exp(-past.days_ago / days) / np.sqrt(past.commit_sizes)) @ past.commits


@shared
def changes_this_week(search: Search) -> Array:
    return changes_within(search, 5)


@shared
def changes_this_quarter(search: Search) -> Array:
    return changes_within(search, 60)


@shared
def youth(search: Search) -> Array:
    """Scores 1 for a file that has just been added, and less as it ages over a few months."""
    return np.exp(-np.maximum(search.report.time - search.past.added, 0) / DAY / 90)


@shared
def earlier_bugs(search: Search) -> Array:
    """Counts the earlier bugs that each file was changed for. The later a bug was filed, the more it counts."""
    return bug_weights(search, 0.3) @ search.past.fixes


@shared
def component_bugs(search: Search) -> Array:
    """Counts, in the same way, only the bugs that were filed in the report's component."""
    weights, positions = np.zeros(search.past.fixes.shape[0]), search.archive.filed_in_same_component(search.report)
    weights[positions] = bug_weights(search, 0.3)[positions]
    return weights @ search.past.fixes


def bug_weights(search: Search, span: float) -> Array:
    """Weighs the earlier issues, fading them over the share `span` of them. A large fix counts less for each file."""
    count = search.past.fixes.shape[0]
    return np.exp((np.arange(count) - count) / (span * count + 1)) / np.sqrt(search.past.fix_sizes)


@shared
def similar_commits(search: Search) -> Array:
    return _commit_votes(search, _message_cosines(search))


@shared
def commits_like_summary(search: Search) -> Array:
    return _commit_votes(search, search.past.log.messages.cosines(search.report.summary_terms, search.past.seen))


@shared
def recent_similar_commits(search: Search) -> Array:
    return changes_within(search, 60, _message_cosines(search) ** 2)


@shared
def words_in_file_log(search: Search) -> Array:
    """Matches the summary against all the messages of a file's commits, taken as one document."""
    past, terms = search.past, search.report.summary_terms
    holding, idf = past.log.messages.holding(terms, past.seen), past.log.messages.idf(terms, past.seen)
    weights = np.exp(-past.days_ago / 1500) / np.sqrt(past.commit_sizes)
    counts = (holding.T.multiply(weights).tocsr() @ past.commits).tocoo()
    totals = weights @ past.commits
    saturated = counts.data / (counts.data + 0.5 + 0.03 * totals[counts.col])
    return np.bincount(counts.col, saturated * idf[counts.row], len(search.code))


@shared
def bug_cosines(search: Search) -> Array:
    """Returns the report's TF-IDF cosine with each earlier issue. Unlike a signal, it has no value for each file."""
    return search.archive.text_cosines(search.report)


@shared
def bug_similarity(search: Search) -> Array:
    """Rates each earlier issue's similarity by text and summary. An issue without a fix gets 0."""
    both = (bug_cosines(search) + search.archive.summary_cosines(search.report)) / 2
    return both * (np.diff(search.past.fixes.indptr) > 0)


@shared
def similar_bugs(search: Search) -> Array:
    return (_leaders(bug_similarity(search)) ** 2 / np.sqrt(search.past.fix_sizes)) @ search.past.fixes


@shared
def cited_bugs(search: Search) -> Array:
    """Counts, for each file, the bugs that the report cites and that it was changed for."""
    kind = search.searcher.kind
    keys = mentions(search.report.prose, kind, [kind.key_prefix(search.report.filed.key)])
    cited = sorted(search.archive.by_key[key] for key in keys & search.archive.by_key.keys())
    return search.past.fixes[[p for p in cited if p < search.past.fixes.shape[0]]].sum(axis=0)


@shared
def _message_cosines(search: Search) -> Array:
    return search.past.log.messages.cosines(search.report.prose_terms, search.past.seen)


def _commit_votes(search: Search, cosines: Array) -> Array:
    return changes_within(search, 1500, _leaders(cosines) ** 2)


def _leaders(scores: Array) -> Array:
    """Keeps the highest `VOTERS` scores, and sets the rest to 0."""
    kept, leaders = np.zeros(len(scores)), best_first(scores, VOTERS)
    kept[leaders] = scores[leaders]
    return kept
