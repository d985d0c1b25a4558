"""What each head predicts, and which issues can teach it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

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
    spoilt_by: tuple[str, ...] = ()  # a bulk edit of one of these makes the label meaningless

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

    def why_unknown(self, issue: Issue, scales: Scales) -> str:
        """Why an issue has no label, worded to follow a count of such issues."""
        if self.outcome:
            return "came without their history" if issue.history is None else "were not resolved long enough ago"
        if not getattr(issue, self.field):
            return f"have no {self.field.removesuffix('s')} set"
        if not self.value(issue, scales):
            return f"have a {self.field} that is mapped to no class"
        return f"are open and under {SETTLED.days} days old"

    def so_far(self, issue: Issue, scales: Scales) -> tuple[str, ...]:
        """What an earlier issue shows until now. An untouched severity or priority is nobody's choice yet."""
        if self.outcome:
            return self.label(issue, datetime.max.replace(tzinfo=UTC), scales)
        if issue.history is None:  # its values are final ones, which only its resolution dates
            return self.value(issue, scales) if issue.state == "resolved" else ()
        chosen = self.field == "components" or issue.state == "resolved" or issue.changes(self.field)
        return self.value(issue, scales) if chosen else ()


def reopened(issue: Issue, now: datetime) -> bool | None:
    """Recent resolutions are left out even where they were reopened, or the rate would seem to rise."""
    turns = issue.changes("state")
    if not turns or now - turns[0].when < TIME_TO_REOPEN:
        return None
    return any(turn.added == "open" for turn in turns)


def reassigned(issue: Issue, _now: datetime) -> bool | None:
    return any(change.removed for change in issue.changes(*REASSIGNABLE)) if issue.changes("state") else None


TARGETS = {
    "severity": Target(field="severity", spoilt_by=("severity",)),
    "priority": Target(field="priority", spoilt_by=("priority",)),
    "component": Target(field="components"),  # a mass move reorganises, and later issues follow it
    "reopen": Target(reopened),
    "reassign": Target(reassigned, spoilt_by=REASSIGNABLE),
}
