"""What each head predicts, and which issues can teach it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from connectors.issue import Issue
from models.labels.scales import Scale

SETTLED = timedelta(days=90)  # by then an open issue's fields are as people want them
TIME_TO_REOPEN = timedelta(days=30)
REASSIGNABLE = ("project", "components", "severity", "priority", "op_sys", "versions")
YES, NO = "yes", "no"

Scales = Mapping[str, Scale]


@dataclass(frozen=True)
class Target:
    """`field` is the `Issue` attribute that a suggestion would change; a risk has none."""

    outcome: Callable[[Issue, datetime], bool | None] | None = None
    field: str = ""

    def value(self, issue: Issue, scales: Scales) -> tuple[str, ...]:
        """The classes that the field holds now."""
        if self.field == "components":
            return issue.components
        name = scales[self.field].classify(getattr(issue, self.field)) if self.field else None
        return (name,) if name else ()

    def label(self, issue: Issue, now: datetime, scales: Scales) -> tuple[str, ...]:
        """Empty while the answer is not yet known."""
        if self.outcome:
            happened = self.outcome(issue, now)
            return () if happened is None else (YES if happened else NO,)
        return self.value(issue, scales) if issue.state == "resolved" or now - issue.created >= SETTLED else ()


def reopened(issue: Issue, now: datetime) -> bool | None:
    """Recent resolutions are left out even where they were reopened, or the rate would seem to rise."""
    turns = issue.changes("state")
    if not turns or now - turns[0].when < TIME_TO_REOPEN:
        return None
    return any(turn.added == "open" for turn in turns)


def reassigned(issue: Issue, _now: datetime) -> bool | None:
    return any(change.removed for change in issue.changes(*REASSIGNABLE)) if issue.changes("state") else None


TARGETS = {
    "severity": Target(field="severity"),
    "priority": Target(field="priority"),
    "component": Target(field="components"),
    "reopen": Target(reopened),
    "reassign": Target(reassigned),
}
