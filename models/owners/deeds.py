"""Records who did what on which issue and when, as arrays that can be cut off at any moment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, auto

import numpy as np

from connectors.issue import FIXED, Person
from models.arrays import Array
from models.text.report import Report

DAY = 86_400
NOBODY = 0  # the number of the empty name
BYTES_A_DEED = 24  # its verb, its time and who did it


class Verb(IntEnum):
    """What someone did on an issue."""

    FILED = auto()
    WAS_FILED_TO = auto()  # was its assignee from the start
    TOOK = auto()  # became the assignee of someone else's issue
    TOOK_OWN = auto()  # became, or was from the start, the assignee of their own
    ANSWERED = auto()  # first commented on someone else's
    CLOSED_AS_FIXED = auto()  # someone else's
    ACTED = auto()  # commented on it or changed it
    # These two are done by a component, and not by a person.
    WAS_FILED_IN = auto()
    WAS_MOVED_TO = auto()


@dataclass(frozen=True)
class Deeds:
    """Deeds of one kind, oldest first: when each was done, by whom, and on which issue or commit, by its position."""

    times: Array
    who: Array
    on: Array

    @classmethod
    def in_order(cls, times: Array, who: Array, on: Array) -> Deeds:
        return cls(times, who.astype(int), on.astype(int))[np.argsort(times, kind="stable")]

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, chosen: slice | Array) -> Deeds:
        return Deeds(self.times[chosen], self.who[chosen], self.on[chosen])

    def __add__(self, other: Deeds) -> Deeds:
        return Deeds.in_order(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def before(self, time: float) -> Deeds:
        return self[: np.searchsorted(self.times, time)]

    def latest_on_each(self, issues: int) -> Array:
        """Gives, for each of that many issues, who did the latest deed on it, or `NOBODY`."""
        found = np.full(issues, NOBODY)
        found[self.on] = self.who
        return found

    def freshness(self, half_life: float) -> Array:
        """Weighs each deed by its age in days. Age counts from the latest one, so a quiet spell blanks nothing."""
        return np.exp2((self.times - self.times.max(initial=0)) / (half_life * DAY))


@dataclass(frozen=True)
class Activity:
    """All the deeds on a project's issues. Accounts and components go by their places in `names`."""

    deeds: dict[Verb, Deeds]
    names: list[str]
    numbers: dict[str, int]
    people: dict[str, Person]  # the tracker's latest record of each account, where it gave one
    programs: set[str]  # the accounts that the tracker says are programs


class Ledger:
    """Reads the deeds out of reports. A ledger that is kept reads each report only once."""

    def __init__(self) -> None:
        self._numbers = {"": NOBODY}
        self._packed: dict[Report, bytes] = {}

    def activity(self, reports: Sequence[Report]) -> Activity:
        """Gives the deeds on the reports, which are in filing order."""
        self._packed = {report: self._packed.get(report) or self._pack(report) for report in reports}
        packed = [self._packed[report] for report in reports]
        verbs, times, who = np.frombuffer(b"".join(packed)).reshape(-1, 3).T
        on = np.arange(len(reports)).repeat([len(each) // BYTES_A_DEED for each in packed])
        everything = np.stack([times, who, on])
        deeds = {verb: Deeds.in_order(*everything[:, verbs == verb]) for verb in Verb}
        issues = sorted((report.issue for report in reports), key=lambda issue: issue.updated)
        people = {person.account: person for issue in issues for person in issue.people}
        programs = {account for issue in issues for account in issue.programs}
        return Activity(deeds, list(self._numbers), dict(self._numbers), people, programs)

    def _pack(self, report: Report) -> bytes:
        numbers = self._numbers
        rows = [
            (verb, max(when.timestamp(), report.time), numbers.setdefault(name, len(numbers)))
            for verb, when, name in _deeds_on(report)
            if name
        ]
        return np.array(rows, float).tobytes()


def _deeds_on(report: Report) -> Iterator[tuple[Verb, datetime, str]]:
    issue, filed = report.issue, report.filed

    def taking(account: str, otherwise: Verb = Verb.TOOK) -> Verb:
        return Verb.TOOK_OWN if account == issue.reporter else otherwise

    yield Verb.FILED, issue.created, issue.reporter
    yield taking(filed.assignee, Verb.WAS_FILED_TO), issue.created, filed.assignee
    yield Verb.WAS_FILED_IN, issue.created, min(filed.components, default="")

    answered = {issue.reporter}
    for comment in issue.comments:
        yield Verb.ACTED, comment.created, comment.author
        if comment.author not in answered:
            answered.add(comment.author)
            yield Verb.ANSWERED, comment.created, comment.author

    for change in issue.history or ():
        yield Verb.ACTED, change.when, change.who
        if change.field == "assignee":
            yield taking(change.added), change.when, change.added
        elif change.field == "components":
            yield Verb.WAS_MOVED_TO, change.when, change.added
        elif change.field == "resolution" and change.added.lower() in FIXED and change.who != issue.reporter:
            yield Verb.CLOSED_AS_FIXED, change.when, change.who

    # Without a history, final values are known to have stood only from the resolution on.
    if issue.history is None and (resolved := issue.resolved):
        yield taking(issue.assignee), resolved, issue.assignee
        yield Verb.WAS_MOVED_TO, resolved, min(issue.components, default="")
