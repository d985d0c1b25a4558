"""Finds a report's nearest neighbours, which are the earlier issues most like it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from connectors.issue import Issue
from models.archive import Archive
from models.arrays import Array, best_first
from models.text.report import Report

Embed = Callable[[Sequence[Report]], Array]

BY_WORDS, BY_FAILURE, LATEST, KEPT = 50, 5, 200, 40
FEW_REPORTS = 5  # a failure that more earlier reports quote identifies no one bug


@dataclass(frozen=True)
class Neighbours:
    """These are a report's nearest earlier issues, nearest first.

    `issues` are as they stood when the report was filed. `nearness` orders them, and the other arrays are cosines with
    the report.
    """

    report: Report
    issues: list[Issue]
    reports: list[Report]
    originals: list[Issue]  # the issue that each had been closed as a duplicate of, or else itself
    rare_failures: frozenset[str]  # those of the report's failure terms that few earlier reports have
    text: Array
    summary: Array
    opening: Array
    failure: Array  # of the error messages and stack frames
    meaning: Array  # of the embeddings; zero without an encoder
    nearness: Array


def find_neighbours(report: Report, archive: Archive, embed: Embed | None) -> Neighbours:
    """Finds the earlier issues most like a report, by their words, their embeddings and their age.

    Only the best by words and the latest are compared by embedding, so the rest need none. Those that quote the most
    similar failure are always kept, however differently they are worded.
    """
    text = archive.text_cosines(report)
    summary = archive.summary_cosines(report)
    opening = archive.opening_cosines(report)
    failure = archive.failure_cosines(report)
    earlier, meaning = np.arange(len(text)), np.zeros(len(text))
    nearness = (text + summary + opening) / 2 - 0.03 * np.log(len(text) - earlier)
    failing_alike = best_first(failure, BY_FAILURE)[: np.count_nonzero(failure)]
    chosen = np.unique(np.concatenate([best_first(nearness, BY_WORDS), failing_alike, earlier[-LATEST:]]))
    if embed and len(chosen):
        vectors = embed([report, *(archive.reports[position] for position in chosen)])
        meaning[chosen] = (vectors[1:] @ vectors[0]).round(4)
    nearness += 1.5 * meaning
    best = chosen[best_first(nearness[chosen], KEPT)]
    best = np.append(best, failing_alike[~np.isin(failing_alike, best)])
    issues, reports = [archive.as_seen(n, report) for n in best], [archive.reports[n] for n in best]
    originals = [_original(issue, report, archive) for issue in issues]
    cosines = (values[best] for values in (text, summary, opening, failure, meaning, nearness))
    return Neighbours(report, issues, reports, originals, _rare_failures(report, archive), *cosines)


def _original(issue: Issue, report: Report, archive: Archive) -> Issue:
    """Follows a chain of duplicates to its end, as far as people had marked it when the report was filed."""
    passed = {issue.key}
    while not issue.is_fixed and (keys := [key for key in issue.duplicate_of if key not in passed]):
        if (position := archive.by_key.get(keys[0])) is None or position >= archive.earlier(report):
            break
        issue = archive.as_seen(position, report)
        passed.add(issue.key)
    return issue


def _rare_failures(report: Report, archive: Archive) -> frozenset[str]:
    if not (terms := list(report.failure_terms)):
        return frozenset()
    counts = archive.reports_failing_with(terms, report)
    return frozenset(term for term, count in zip(terms, counts, strict=True) if 0 < count <= FEW_REPORTS)
