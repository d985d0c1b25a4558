"""One issue that a report may duplicate, and the plain facts about how the two compare."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from math import log

from connectors.issue import Issue
from models.calibration import Evidence
from models.duplicates.lookalikes import in_one_series, is_deliberate_copy, names
from models.duplicates.neighbours import Neighbours
from models.text.tokens import words

NEAR_COPY, VERBATIM = 0.8, 0.85  # cosines of two texts
ALIKE_SUMMARY, SAME_SUMMARY = 0.6, 0.95
FEWEST_WORDS = 8
# A batch: the cosine of its texts, the time that it takes, and how many of its reports one person files.
BATCH_LIKENESS, BATCH_TIME, FEWEST_OF_A_BATCH = 0.5, timedelta(days=3), 3
LEAST_SHARE, LEAST_OPENING = 0.15, 0.15


@dataclass(frozen=True)
class Candidate:
    """An original, with the neighbours that are it or its duplicates. `members` are their places, the best first."""

    near: Neighbours
    members: list[int]
    evidence: Evidence
    shares: str  # "stack trace" or "error message", where both quote the same rare one

    @property
    def original(self) -> Issue:
        return self.near.originals[self.members[0]]

    @property
    def is_known_to_differ(self) -> bool:
        """Tells whether the reporter knew of it, or filed the next of a series, a clone or a backport."""
        near, report = self.near, self.near.report
        if any(names(report, issue.key) for issue in (self.original, *(near.issues[n] for n in self.members))):
            return True
        other = near.reports[self.members[0]]
        return is_deliberate_copy(report, other) or in_one_series(report, other)

    @property
    def is_copy(self) -> bool:
        """Tells whether one text was probably made from the other."""
        return any(self.near.text[n] >= NEAR_COPY and self.near.summary[n] >= ALIKE_SUMMARY for n in self.members)

    @property
    def repeats_open_issue(self) -> bool:
        """Tells whether the report is an open one over again."""
        return self.original.state == "open" and any(map(self._is_repeated, self.members))

    @property
    def is_of_one_batch(self) -> bool:
        """Tells whether both belong to a run of like reports, as from an audit, and so are alike by their template.

        In an outage each person files once. Here someone files several, and so takes them for different bugs.
        """
        near, filed = self.near, self.near.report.filed
        is_recent = [filed.created - issue.created <= BATCH_TIME for issue in near.issues]
        batch = [n for n, recent in enumerate(is_recent) if recent and near.text[n] >= BATCH_LIKENESS]
        different = {(issue.reporter, issue.summary) for issue in (filed, *(near.issues[n] for n in batch))}
        filings = Counter(reporter for reporter, _ in different if reporter)
        best = self.members[0]
        return (
            best in batch
            and near.summary[best] < SAME_SUMMARY
            and max(filings.values(), default=0) >= FEWEST_OF_A_BATCH
        )

    @property
    def stands_out(self) -> bool:
        """Tells whether it has a fair share of the ranking's belief, and opens in some of the same words."""
        return self.evidence["share"] >= log(LEAST_SHARE) and self.near.opening[self.members].max() >= LEAST_OPENING

    def _is_repeated(self, member: int) -> bool:
        """One author's reports are alike anyway, so theirs must have the same summary, or just the same description."""
        near, other = self.near, self.near.reports[member]
        if near.summary[member] < ALIKE_SUMMARY:
            return False
        own_words = words(near.report.description.lower())
        if len(own_words) >= FEWEST_WORDS and own_words == words(other.description.lower()):
            return True
        is_own = other.filed.reporter == near.report.filed.reporter
        is_verbatim = min(near.text[member], near.opening[member]) >= VERBATIM
        return bool(is_verbatim and (not is_own or near.summary[member] >= SAME_SUMMARY))
