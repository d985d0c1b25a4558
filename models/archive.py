"""Holds a project's issues in filing order, and shows each report only those that came before it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property, partial
from math import log

import numpy as np
from scipy.sparse import csc_array

from connectors.cache import Cache, Memo
from connectors.issue import Issue, rewind
from models.arrays import Array
from models.owners.deeds import Activity, Ledger
from models.text.reader import Reader
from models.text.report import Report
from models.text.series import SMOOTHING, TextSeries, pack
from models.text.tokens import count_terms, terms_of, words

NAME_IN_REPORTS, NAME_IN_SUMMARIES, FEWEST_USES = 0.15, 0.03, 20
LONGEST = 5000  # characters of a report in which the product's name is looked for


def filing_order(issue: Issue) -> tuple[datetime, int, str]:
    return issue.created, len(issue.id), issue.id


def _packed_terms(part: str, report: Report) -> bytes:
    return pack(getattr(report, part))


def _term_memos(cache: Cache) -> dict[str, Memo[Report]]:
    parts = "terms", "opening_terms", "summary_terms", "failure_terms"
    return {part: Memo(cache, f"report-{part}-3", partial(_packed_terms, part)) for part in parts}


class Archive:
    """An archive answers questions about the issues filed before a report. A position is an index into `issues`."""

    def __init__(self, issues: Iterable[Issue], reader: Reader | None = None, previous: Archive | None = None) -> None:
        """Sorts the issues. A `previous` archive lends its parsed text for those that have not changed."""
        self.issues, self.reader = sorted(issues, key=filing_order), reader or Reader()
        lent = previous.reports if previous and previous.reader == self.reader else []
        parsed = {id(report.issue): report for report in lent}
        new = self.reader.read([issue for issue in self.issues if id(issue) not in parsed])
        parsed |= {id(report.issue): report for report in new}
        self.reports: list[Report] = [parsed[id(issue)] for issue in self.issues]
        self._packed: dict[str, Memo[Report]] = previous._packed if previous else _term_memos(self.reader.cache)
        self._ledger: Ledger = previous._ledger if previous else Ledger()
        self.position = {issue.id: position for position, issue in enumerate(self.issues)}

    def report(self, issue: Issue) -> Report:
        """Returns an issue's report, reusing the archive's own if the issue is unchanged."""
        position = self.position.get(issue.id)
        if position is not None and self.issues[position] == issue:
            return self.reports[position]
        return self.reader.read([issue])[0]

    def earlier(self, report: Report) -> int:
        """Counts the issues that were filed before the report."""
        return bisect_left(self.issues, filing_order(report.filed), key=filing_order)

    def as_seen(self, position: int, report: Report) -> Issue:
        """Returns an earlier issue as it stood when the report was filed."""
        return rewind(self.issues[position], report.filed.created)

    def text_cosines(self, report: Report) -> Array:
        return self._texts.cosines(report.terms, self.earlier(report))

    def summary_cosines(self, report: Report) -> Array:
        return self._summaries.cosines(report.summary_terms, self.earlier(report))

    def opening_cosines(self, report: Report) -> Array:
        return self._openings.cosines(report.opening_terms, self.earlier(report))

    def failure_cosines(self, report: Report) -> Array:
        if not report.failure_terms:
            return np.zeros(self.earlier(report))
        return self._failures.cosines(report.failure_terms, self.earlier(report))

    def reports_using(self, terms: Iterable[str], report: Report) -> Array:
        """Counts, for each term, the earlier reports that use it."""
        return self._texts.counts(terms, self.earlier(report))

    def openings_holding(self, terms: Iterable[str], report: Report) -> csc_array:
        """Returns a matrix of the earlier reports by terms, which marks the terms that each opens with."""
        return self._openings.holding(terms, self.earlier(report))

    def summaries_using(self, terms: Iterable[str], report: Report) -> Array:
        return self._summaries.counts(terms, self.earlier(report))

    def reports_failing_with(self, failure_terms: Iterable[str], report: Report) -> Array:
        return self._failures.counts(failure_terms, self.earlier(report))

    def rarity(self, terms: Iterable[str], report: Report) -> Array:
        """Rates each term from 0, if all earlier reports use it, to 1, if none does."""
        earlier = self.earlier(report)
        return self._texts.idf(terms, earlier) / log(earlier + SMOOTHING)

    def product_terms(self, report: Report) -> set[str]:
        """Gives the terms of the product's own name, as the report spells it: "ZooKeeper" has three.

        The name is the project's key, or a compound word that a large share of reports and of summaries use.
        """
        key, earlier = re.sub(r"[\W_]", "", report.filed.project.lower()), self.earlier(report)
        spelt = {word.lower(): terms_of(word) for word in words(report.prose[:LONGEST]) if len(terms_of(word)) > 1}
        wholes = [found[-1] for found in spelt.values()]
        is_usual = self.reports_using(wholes, report) >= max(NAME_IN_REPORTS * earlier, FEWEST_USES)
        is_usual &= self.summaries_using(wholes, report) >= NAME_IN_SUMMARIES * earlier
        names = (found for (word, found), usual in zip(spelt.items(), is_usual, strict=True) if usual or word == key)
        return set(count_terms(f"{report.filed.project} {key}")).union(*names)

    def by_same_reporter(self, report: Report) -> list[int]:
        """Returns the positions of the reporter's earlier issues."""
        positions = self._by_reporter.get(report.filed.reporter, [])
        return positions[: bisect_left(positions, self.earlier(report))]

    def filed_in_same_component(self, report: Report) -> list[int]:
        positions = self._by_components.get(report.filed.components, [])
        return positions[: bisect_left(positions, self.earlier(report))]

    def answers_by_reporter(self, report: Report) -> list[float]:
        """Returns the times, before the report, at which its reporter first commented on other people's issues."""
        times = self._answers.get(report.filed.reporter, [])
        return times[: bisect_left(times, report.time)]

    def fixes_by_reporter(self, report: Report) -> int:
        """Counts the issues that had been fixed, with the reporter as their assignee, when the report was filed."""
        return bisect_left(self._fix_times.get(report.filed.reporter, []), report.time)

    @cached_property
    def activity(self) -> Activity:
        """Who did what on the issues. A reader must cut it off at the report's time."""
        return self._ledger.activity(self.reports)

    @cached_property
    def times(self) -> Array:
        """When each issue was filed, in epoch seconds."""
        return np.array([report.time for report in self.reports])

    @cached_property
    def by_key(self) -> dict[str, int]:
        return {issue.key: position for position, issue in enumerate(self.issues)}

    def remarks(self, report: Report, days: float) -> list[tuple[str, str]]:
        """Returns a (commenter, reporter) pair for each comment in the days before the report, oldest first.

        People's comments on their own issues are left out.
        """
        end = report.filed.created
        start = end - timedelta(days=days)
        discussed = np.flatnonzero(self._last_comments[: self.earlier(report)] >= start.timestamp())
        found = sorted(
            (comment.created, comment.author, issue.reporter)
            for issue in map(self.issues.__getitem__, discussed.tolist())
            for comment in issue.comments
            if start <= comment.created < end and comment.author and issue.reporter not in ("", comment.author)
        )
        return [(author, reporter) for _, author, reporter in found]

    @cached_property
    def _last_comments(self) -> Array:
        return np.array([issue.comments[-1].created.timestamp() if issue.comments else 0 for issue in self.issues])

    @cached_property
    def _texts(self) -> TextSeries:
        return self._series("terms")

    @cached_property
    def _openings(self) -> TextSeries:
        return self._series("opening_terms")

    @cached_property
    def _summaries(self) -> TextSeries:
        return self._series("summary_terms")

    @cached_property
    def _failures(self) -> TextSeries:
        return self._series("failure_terms")

    def _series(self, part: str) -> TextSeries:
        return TextSeries(self._packed[part].of([report.key for report in self.reports], self.reports))

    @cached_property
    def _answers(self) -> dict[str, list[float]]:
        times = defaultdict(list)
        for issue in self.issues:
            for author, time in {comment.author: comment.created for comment in reversed(issue.comments)}.items():
                if author not in ("", issue.reporter):
                    times[author].append(time.timestamp())
        return {author: sorted(found) for author, found in times.items()}

    @cached_property
    def _fix_times(self) -> dict[str, list[float]]:
        times = defaultdict(list)
        for issue in self.issues:
            if issue.assignee and issue.is_fixed and (resolved := issue.resolved):
                times[issue.assignee].append(max([resolved, *(c.when for c in issue.changes("assignee"))]).timestamp())
        return {assignee: sorted(found) for assignee, found in times.items()}

    @cached_property
    def _by_reporter(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, issue in enumerate(self.issues):
            if issue.reporter:
                positions[issue.reporter].append(position)
        return positions

    @cached_property
    def _by_components(self) -> dict[tuple[str, ...], list[int]]:
        positions = defaultdict(list)
        for position, report in enumerate(self.reports):
            if report.filed.components:
                positions[report.filed.components].append(position)
        return positions
