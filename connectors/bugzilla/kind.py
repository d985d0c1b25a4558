"""Describes what sets Bugzilla apart from other trackers."""

import re
from collections.abc import Callable

from connectors.bugzilla.render import render_span
from connectors.kind import Detected, Probe, TrackerKind
from connectors.note import Span
from connectors.tracker import Site, Tracker

END = r"(?![\w%]|[.,:/-]\d)"  # the number is not part of a version, date or hash
BUG_NUMBERS = re.compile(
    rf"""(?ix)
    (?:\b(?:bugs?|bugzilla|bz|defect|b(?==))[\s:=\#-]{{0,4}}(?:id[\s:=]{{0,3}})?
      | \b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?)(?:\s+for)?[\s:]{{0,3}}\#
      | show_bug\.cgi\?id= | bugzil\.la/ )
    (\d{{1,8}}(?:(?:\s*,\s*|\s+and\s+|\s*&\s*)\#?\d{{3,8}}){{0,20}}){END}
    | (?<![\w\]])\[\#?(\d{{1,8}})\]"""
)
# On its own, a number must be too long to be a count or a year, or be tagged (pr1234), or open the message.
BARE_NUMBER = re.compile(
    r"(?i)(?:(?<![\w.@/=+-])(?<!\(#)(?<!revision )(?<!request #)(?<!line )(?=\d{5})"
    r"|\A\s*#?|\b[a-z]{2,3} ?#|\bpr|\bb[a-z]{2})"
    rf"(\d{{4,8}}){END}"
)


class Bugzilla(TrackerKind):
    """The kind for Bugzilla 5 and its forks, such as Mozilla's and Red Hat's."""

    name = "bugzilla"
    edit_permission = assign_permission = "editbugs"
    orders_severities = True
    # Mozilla's Bugzilla bans an address for an hour and starts the hour again at each request, so only a longer
    # silence ends a ban.
    pauses_after_throttling = (3900,)

    def connect(self, site: Site, project: str) -> Tracker:
        from connectors.bugzilla.client import BugzillaTracker

        return BugzillaTracker(site, project, self.front_page(site.url))

    def wrong_setting(self, site: Site, edits: bool, tracker_section: str) -> str | None:
        if site.visibility not in ("", "private"):
            return f'visibility: on {self.title} it can only be "private"'
        if site.jql:
            return f"jql: {self.title} has no JQL; use `components`"
        if edits and not site.user:
            return f"apply: needs trackers.{tracker_section}.user, by which the bot knows its own changes"
        return None

    def recognise(self, probe: Callable[[str], Probe]) -> Detected | None:
        for path in ("rest/version", "rest.cgi/version"):  # a server without URL rewriting has only the second
            reply = probe(path)
            if "version" in reply.body:
                return Detected(self, reply.url, f"{self.title} {reply.body['version']}")
        return None

    def front_page(self, url: str) -> str:
        return url.rstrip("/").removesuffix("/rest").removesuffix("/rest.cgi")

    def issue_page(self, url: str) -> str:
        return f"{self.front_page(url)}/show_bug.cgi?id="

    def render_span(self, span: Span) -> str:
        return render_span(span)

    def numbers_named(self, text: str, prefix: str) -> list[str]:
        lists = [listed or bracketed for listed, bracketed in BUG_NUMBERS.findall(text)]  # such as "120, 130 and 140"
        return re.findall(r"\d+", " ".join(lists)) + BARE_NUMBER.findall(text)
