"""Earlier issues that read like this one."""

from dataclasses import dataclass

from connectors.issue import Issue
from models.archive import Archive
from models.arrays import best_first
from models.text.report import Report

LISTED = 10
NEAR_VERBATIM = 0.75
FEWEST_TERMS = 5  # two reports that only say "it crashes" need not be the same bug


@dataclass(frozen=True)
class Duplicate:
    """`issue` is as it stood when the report was filed."""

    issue: Issue
    score: float
    likely: bool


def find_duplicates(report: Report, archive: Archive) -> list[Duplicate]:
    text, summary = archive.text_cosines(report), archive.summary_cosines(report)
    scores = (2 * text + summary) / 3
    # Both must agree: a shared template or version dump makes unrelated descriptions alike.
    likely = (text >= NEAR_VERBATIM) & (summary >= 0.4) & (len(report.terms) >= FEWEST_TERMS)
    best = [position for position in best_first(scores, LISTED) if scores[position] > 0]
    return [Duplicate(archive.as_seen(p, report), min(float(scores[p]), 1), bool(likely[p])) for p in best]
