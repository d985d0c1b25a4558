"""The targets that every project has: the four of the Keys4BR paper, and the component."""

from datetime import datetime, timedelta

from connectors.issue import Issue
from models.labels import scales
from models.labels.target import Categorical, Ordinal, Risk

TIME_TO_REOPEN = timedelta(days=30)
REASSIGNABLE = ("project", "components", "severity", "priority", "op_sys", "versions")


def reopened(issue: Issue, now: datetime) -> bool | None:
    """Tells whether a resolved issue was opened again.

    Recent resolutions are left out even where they were reopened, or the rate would seem to rise.
    """
    turns = issue.changes("state")
    if not turns or now - turns[0].when < TIME_TO_REOPEN:
        return None
    return any(turn.added == "open" for turn in turns)


def reassigned(issue: Issue, _now: datetime) -> bool | None:
    """Tells whether a field that routes the issue was changed from a set value, once it has been resolved."""
    return any(change.removed for change in issue.changes(*REASSIGNABLE)) if issue.changes("state") else None


SEVERITY = Ordinal("severity", "severity", scales.SEVERITY, "severities", spoilt_by=("severity",))
PRIORITY = Ordinal("priority", "priority", scales.PRIORITY, "priorities", spoilt_by=("priority",))
COMPONENT = Categorical("component", "components")  # a mass move reorganises, and later issues follow it
REOPEN = Risk("reopen", reopened)
REASSIGN = Risk("reassign", reassigned, spoilt_by=REASSIGNABLE)
