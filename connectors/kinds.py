"""The registry of supported trackers. `connectors/kind.py` explains how to add one."""

from connectors.bugzilla.kind import Bugzilla
from connectors.jira.kind import Jira
from connectors.kind import TrackerKind

TRACKER_KINDS: dict[str, TrackerKind] = {
    kind.name: kind
    for kind in (
        Bugzilla(),
        Jira(),
    )
}
