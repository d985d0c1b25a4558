"""A project's issues in filing order, from which each report sees only the earlier ones."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from math import log

from connectors.issue import Issue, rewind
from models.arrays import Array
from models.text.report import Report
from models.text.series import SMOOTHING, TextSeries


def filing_order(issue: Issue) -> tuple[datetime, int, str]:
    return issue.created, len(issue.id), issue.id


class Archive:
    def __init__(self, issues: Iterable[Issue], previous: "Archive | None" = None) -> None:
        """`previous` lends its parsed text for the issues that have not changed."""
        self.issues = sorted(issues, key=filing_order)
        parsed = dict(zip(map(id, previous.issues), previous.reports, strict=True)) if previous else {}
        self.reports: list[Report] = [parsed.get(id(issue)) or Report(issue) for issue in self.issues]
        self.position = {issue.id: position for position, issue in enumerate(self.issues)}

    def report(self, issue: Issue) -> Report:
        position = self.position.get(issue.id)
        return self.reports[position] if position is not None and self.issues[position] == issue else Report(issue)

    def earlier(self, report: Report) -> int:
        """How many issues were filed before it."""
        return bisect_left(self.issues, filing_order(report.filed), key=filing_order)

    def as_seen(self, position: int, report: Report) -> Issue:
        return rewind(self.issues[position], report.filed.created)

    def text_cosines(self, report: Report) -> Array:
        return self._texts.cosines(report.terms, self.earlier(report))

    def summary_cosines(self, report: Report) -> Array:
        return self._summaries.cosines(report.summary_terms, self.earlier(report))

    def opening_cosines(self, report: Report) -> Array:
        return self._openings.cosines(report.opening_terms, self.earlier(report))

    def rarity(self, terms: Iterable[str], report: Report) -> Array:
        """From 0 for a term that all earlier reports use to 1 for one that none does."""
        earlier = self.earlier(report)
        return self._texts.idf(terms, earlier) / log(earlier + SMOOTHING)

    def by_same_reporter(self, report: Report) -> list[int]:
        positions = self._by_reporter.get(report.filed.reporter, [])
        return positions[: bisect_left(positions, self.earlier(report))]

    @cached_property
    def by_key(self) -> dict[str, int]:
        return {issue.key: position for position, issue in enumerate(self.issues)}

    @cached_property
    def _texts(self) -> TextSeries:
        return TextSeries([report.terms for report in self.reports])

    @cached_property
    def _openings(self) -> TextSeries:
        return TextSeries([report.opening_terms for report in self.reports])

    @cached_property
    def _summaries(self) -> TextSeries:
        return TextSeries([report.summary_terms for report in self.reports])

    @cached_property
    def _by_reporter(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, issue in enumerate(self.issues):
            if issue.reporter:
                positions[issue.reporter].append(position)
        return positions
