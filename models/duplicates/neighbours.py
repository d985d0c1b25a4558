"""Finds a report's nearest neighbours, which are the earlier issues most like it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from connectors.issue import Issue
from models.archive import Archive
from models.arrays import Array, best_first
from models.text.report import Report

Embed = Callable[[Sequence[Report]], Array]

BY_WORDS, LATEST, KEPT = 50, 200, 40


@dataclass(frozen=True)
class Neighbours:
    """These are a report's nearest earlier issues, nearest first.

    `issues` are as they stood when the report was filed. `nearness` orders them, and the other arrays are cosines with
    the report.
    """

    report: Report
    issues: list[Issue]
    reports: list[Report]
    text: Array
    summary: Array
    opening: Array
    meaning: Array  # of the embeddings; zero without an encoder
    nearness: Array


def find_neighbours(report: Report, archive: Archive, embed: Embed | None) -> Neighbours:
    """Finds the earlier issues most like a report, by their words, their embeddings and their age.

    Only the best by words and the latest are compared by embedding, so the rest need none.
    """
    text = archive.text_cosines(report)
    summary = archive.summary_cosines(report)
    opening = archive.opening_cosines(report)
    earlier, meaning = np.arange(len(text)), np.zeros(len(text))
    nearness = (text + summary + opening) / 2 - 0.03 * np.log(len(text) - earlier)
    chosen = np.union1d(best_first(nearness, BY_WORDS), earlier[-LATEST:])
    if embed and len(chosen):
        vectors = embed([report, *(archive.reports[position] for position in chosen)])
        meaning[chosen] = (vectors[1:] @ vectors[0]).round(4)
    nearness += 1.5 * meaning
    best = chosen[best_first(nearness[chosen], KEPT)]
    issues, reports = [archive.as_seen(n, report) for n in best], [archive.reports[n] for n in best]
    return Neighbours(
        report, issues, reports, *(values[best] for values in (text, summary, opening, meaning, nearness))
    )
