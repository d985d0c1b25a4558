"""Turns a project's issues into reports, by its settling time and its report form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np

from connectors.cache import Cache, NoCache, cached
from connectors.issue import Issue
from models.text.form import LATEST, Form, fingerprints, learn_form
from models.text.report import Report


@dataclass(frozen=True)
class Reader:
    settling: timedelta = timedelta()
    form: Form = frozenset()
    cache: Cache = field(default_factory=NoCache, compare=False)

    def read(self, issues: Sequence[Issue]) -> list[Report]:
        """Gives each issue's report.

        A report is told only of the form's lines that it holds. So its key, and all that is cached under that, stays
        the same when other lines join or leave the form.
        """
        reports = [Report(issue, self.settling) for issue in issues]
        if not self.form:
            return reports
        by_key = {report.key: report for report in reports}
        lines = cached(self.cache, "report-lines-1", by_key, lambda keys: ((k, _lines(by_key[k])) for k in keys))
        held = (self.form.intersection(np.frombuffer(lines[report.key], "<u4").tolist()) for report in reports)
        return [
            Report(report.issue, self.settling, form) if form else report
            for report, form in zip(reports, held, strict=True)
        ]

    def form_of(self, issues: Sequence[Issue]) -> Form:
        """Learns the form from issues that are in filing order."""
        return learn_form((issue, Report(issue).whole_description) for issue in issues[-LATEST:])


def _lines(report: Report) -> bytes:
    return np.array(sorted(fingerprints(report.whole_description)), "<u4").tobytes()
