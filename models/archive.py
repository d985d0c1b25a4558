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
from models.text.series import TextSeries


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

    def rarity(self, terms: Iterable[str], report: Report) -> Array:
        """From 0 for a term that all earlier reports use to 1 for one that none does."""
        earlier = self.earlier(report)
        return self._texts.idf(terms, earlier) / log(earlier + 2)

    def by_same_reporter(self, report: Report) -> list[int]:
        return self._before(self._by_reporter.get(report.filed.reporter, []), report) if report.filed.reporter else []

    def filed_in_same_component(self, report: Report) -> list[int]:
        positions = {p for name in report.filed.components for p in self._by_component.get(name, [])}
        return self._before(sorted(positions), report)

    @cached_property
    def by_key(self) -> dict[str, int]:
        return {issue.key: position for position, issue in enumerate(self.issues)}

    def _before(self, positions: list[int], report: Report) -> list[int]:
        return positions[: bisect_left(positions, self.earlier(report))]

    @cached_property
    def _texts(self) -> TextSeries:
        return TextSeries([report.terms for report in self.reports])

    @cached_property
    def _summaries(self) -> TextSeries:
        return TextSeries([report.summary_terms for report in self.reports])

    @cached_property
    def _by_reporter(self) -> dict[str, list[int]]:
        return _positions((report.filed.reporter,) for report in self.reports)

    @cached_property
    def _by_component(self) -> dict[str, list[int]]:
        return _positions(report.filed.components for report in self.reports)


def _positions(values: Iterable[tuple[str, ...]]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, names in enumerate(values):
        for name in names:
            positions[name].append(position)
    return positions
