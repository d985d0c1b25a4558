"""The targets that every project has: the four of the Keys4BR paper, the component, and two on the report itself."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta

from connectors.issue import Issue
from models.labels import scales
from models.labels.target import Categorical, Ordinal, Risk

TIME_TO_REOPEN = timedelta(days=30)
REASSIGNABLE = ("project", "components", "severity", "priority", "op_sys", "versions")
TIME_TO_ANSWER = timedelta(days=30)
# Resolutions, in lower case and with nothing but their letters.
CLOSED_AS_INCOMPLETE = re.compile(
    r"incomplete|noresponse|unanswered|insufficient|worksforme|needs?(more)?info|notenoughinfo|timedout|norepro"
    r"|(not|cannot|cant|couldnot|unableto|un|ir|non)reproduc"
)
CLOSED_AS_NO_BUG = re.compile(
    r"invalid|spam|^answered|question|^feature$|nota(bug|problem|defect)|notanissue|(as|by)(design|intended|expected)"
    r"|informationprovided|usererror|^support"
)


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


def proved_incomplete(issue: Issue) -> bool:
    """Tells whether people asked the reporter for more, or closed the issue as unanswered or not reproducible."""
    return bool(issue.asked_reporter or CLOSED_AS_INCOMPLETE.match(_resolution(issue)))


def incomplete(issue: Issue, now: datetime) -> bool | None:
    """Gives the label. A young issue that still waits for its reporter is left out, or the rate would seem to rise."""
    if issue.state == "resolved":
        return proved_incomplete(issue)
    return True if issue.asked_reporter and now - issue.created >= TIME_TO_ANSWER else None


def not_a_bug(issue: Issue, _now: datetime) -> bool | None:
    """Tells whether people closed the issue as invalid, a question or intended, or changed its type away from bug."""
    if issue.changes("kind") and not issue.is_bug:
        return True
    return bool(CLOSED_AS_NO_BUG.search(_resolution(issue))) if issue.state == "resolved" else None


def needed_warning(issue: Issue, listed: Collection[str], fixed: set[str]) -> bool | None:
    """Tells whether a warning on the report would have been right, or gives None if people have not shown that.

    It is right if the report proved incomplete, or if the fix changed none of the `listed` files. It is wrong if the
    bug was fixed or joined to a duplicate without either.
    """
    if proved_incomplete(issue) or (fixed and fixed.isdisjoint(listed)):
        return True
    return False if issue.is_fixed or issue.duplicate_of or _resolution(issue) == "duplicate" else None


def _resolution(issue: Issue) -> str:
    return re.sub(r"[^a-z]", "", issue.resolution.lower())


SEVERITY = Ordinal("severity", "severity", scales.SEVERITY, "severities", spoilt_by=("severity",))
PRIORITY = Ordinal("priority", "priority", scales.PRIORITY, "priorities", spoilt_by=("priority",))
COMPONENT = Categorical("component", "components")  # a mass move reorganises, and later issues follow it
REOPEN = Risk("reopen", reopened)
REASSIGN = Risk("reassign", reassigned, spoilt_by=REASSIGNABLE)
INCOMPLETE = Risk("incomplete", incomplete, needs_history=False)
NOT_A_BUG = Risk("not_a_bug", not_a_bug, needs_history=False)
