"""What the page shows of a project: its newest open bugs, each with its triage."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest

from bot.project import Project
from bot.store.sources import Source
from bot.store.versions import Version
from bot.suggest import draft, suggest
from bot.triage import triage_all
from bot.web.case import Case
from connectors.issue import Issue
from models.archive import filing_order
from models.triage import Triage

NEWEST = 50
REMEMBERED = 500
AT_ONCE = 5  # issues triaged in one hold of the project's lock, which a new bug's comment may be waiting for


class Queue:
    """Triages a project's issues for the page, and remembers the results while they still hold."""

    def __init__(self, project: Project) -> None:
        self._project, self._store = project, project.store
        self._triaged: dict[Issue, Triage] = {}
        self._basis: tuple[Version | None, Source] | None = None
        self._ids: set[str] = set()
        self._remembering = threading.Lock()  # between the page's own requests; the poller never waits for it

    def newest(self) -> list[Case]:
        """Gives the newest open bugs, with those that most need attention first."""
        open_bugs = (issue for issue in self._store.issues.all() if issue.is_bug_report and issue.state == "open")
        return sorted(self._cases(nlargest(NEWEST, open_bugs, filing_order)), key=lambda case: -case.attention)

    def case(self, key: str) -> Case | None:
        found = [issue for issue in self._store.issues.all() if issue.key.upper() == key.upper()]
        return next(iter(self._cases(found)), None)

    def draft(self, text: str) -> Case:
        issue = draft(text, self._project.config.key, self._project.feed.kind.markup)
        (comment,) = suggest(self._project, [issue])
        return Case(issue, comment, None, None)

    def _cases(self, issues: Sequence[Issue]) -> list[Case]:
        triages, store = self._triages(issues), self._store
        commenter, citing_hidden = self._project.commenter(), store.citations.citing_hidden()
        cases = []
        for issue, triage in triages.items():
            entry = store.outbox.entry(issue.id)
            if entry and issue.id in citing_hidden:
                entry = replace(entry, text=None)
            cases.append(Case(issue, commenter.comment(triage, issue), entry, store.predictions.get(issue.id)))
        return cases

    def _triages(self, issues: Sequence[Issue]) -> dict[Issue, Triage]:
        """Gives the triage of each issue that is still in sight, working a few at a time."""
        with self._remembering:
            self._forget_what_is_stale()
            while missing := [issue for issue in issues if issue not in self._triaged and issue.id in self._ids]:
                batch = sorted(missing, key=filing_order)[:AT_ONCE]
                self._triaged.update(zip(batch, triage_all(self._project.memory, batch, up_to_date=True), strict=True))
                self._forget_what_is_stale()  # the poller has been free to hide or purge issues meanwhile
            return {issue: self._triaged[issue] for issue in issues if issue.id in self._ids}

    def _forget_what_is_stale(self) -> None:
        basis, ids = (self._store.versions.live(), self._store.source.get()), self._store.issues.ids()
        # Any remembered triage may cite an issue that has just been hidden or purged.
        if basis != self._basis or not self._ids <= ids or len(self._triaged) > REMEMBERED:
            self._triaged.clear()
        self._basis, self._ids = basis, ids
