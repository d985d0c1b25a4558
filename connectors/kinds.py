"""The supported trackers. A client is imported on first use, as most commands need none."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

from connectors.bugzilla.render import render as render_bugzilla
from connectors.jira.render import render as render_jira
from connectors.note import Note
from connectors.tracker import Site, Tracker


@dataclass(frozen=True)
class Kind:
    client: str
    render: Callable[[Note], str]
    page: str  # between the tracker's address and an issue's key

    def connect(self, site: Site, project: str) -> Tracker:
        return resolve_name(self.client)(site, project)


KINDS = {
    "bugzilla": Kind("connectors.bugzilla.client:BugzillaTracker", render_bugzilla, "/show_bug.cgi?id="),
    "jira": Kind("connectors.jira.client:JiraTracker", render_jira, "/browse/"),
}
