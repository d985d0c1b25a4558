"""Describes what sets Jira apart from other trackers."""

import re
from collections.abc import Callable, Sequence

from connectors.jira.render import render_span
from connectors.kind import Detected, Probe, TrackerKind
from connectors.note import Span
from connectors.tracker import Site, Tracker

NAMED_KEY = re.compile(r"(?i)(?<![a-z0-9])([a-z][a-z0-9_]{1,30})[- ](\d{1,8})(?![a-z0-9]|\.\d)")


class Jira(TrackerKind):
    """The kind for Jira Cloud and Data Center. An issue's key is its project's key and a number, as in APP-12."""

    name = "jira"
    markup = "wiki"
    edit_permission = "Edit Issues"
    assign_permission = "Assign Issues"
    filter_settings = ("jql",)

    def connect(self, site: Site, project: str) -> Tracker:
        from connectors.jira.client import JiraTracker

        return JiraTracker(site, project)

    def wrong_setting(self, site: Site, edits: bool, tracker_section: str) -> str | None:
        if site.visibility and not re.fullmatch(r"(role|group):.+", site.visibility):
            return f'visibility: on {self.title}, write "role:NAME" or "group:NAME"'
        return None

    def recognise(self, probe: Callable[[str], Probe]) -> Detected | None:
        reply = probe("rest/api/2/serverInfo")
        if reply.body.get("deploymentType") == "Cloud":
            return Detected(self, reply.url, f"{self.title} Cloud", needs_user=True)
        # A Data Center that shows nothing without a login still names its visitor.
        if "deploymentType" in reply.body or "X-AUSERNAME" in reply.headers:
            return Detected(self, reply.url, f"{self.title} Data Center")
        return None

    def issue_page(self, url: str) -> str:
        return f"{self.front_page(url)}/browse/"

    def render_span(self, span: Span) -> str:
        return render_span(span)

    def numbers_named(self, text: str, prefix: str) -> list[str]:
        return [number for project, number in NAMED_KEY.findall(text) if f"{project.upper()}-" == prefix]

    def key_prefix(self, issue_key: str) -> str:
        project, hyphen, _ = issue_key.rpartition("-")
        return project + hyphen

    def present_key(self, issue_key: str, project_keys: Sequence[str]) -> str:
        project, _, number = issue_key.rpartition("-")
        return f"{project_keys[0]}-{number}" if project.lower() in map(str.lower, project_keys) else issue_key

    def every_key(self, issue_key: str, project_keys: Sequence[str]) -> list[str]:
        project, _, number = issue_key.rpartition("-")
        projects = [key.upper() for key in project_keys]
        return [f"{each}-{number}" for each in projects] if project in projects else [issue_key]
