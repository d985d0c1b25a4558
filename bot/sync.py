"""Bringing a project's stored issues up to date from its tracker."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.project import Project
from bot.rules import without_own_changes
from bot.scorecard import settle
from bot.store.cursors import Cursor
from connectors.issue import Issue
from connectors.tracker import MALFORMED, describe
from models.progress import Progress, silent

OVERLAP = 600  # seconds; searches lag behind writes
RESCAN_EVERY = 86_400


@dataclass(frozen=True)
class Synced:
    now: datetime  # by the tracker's clock
    issues: int


def sync(project: Project, progress: Progress = silent, carry_on: Callable[[], bool] = lambda: True) -> Synced:
    """The cursor moves only once a whole scan is stored. An interrupted backfill resumes."""
    now = project.tracker.check_in()
    cursor, config = project.cursors.start(now.timestamp()), project.config
    scope = json.dumps([config.key, config.components, config.jql, project.tracker_config.severity_field])
    if cursor.scope != scope:  # everything is read again, and what is now left out is purged
        cursor = Cursor(project.name, cursor.first_synced, 0 if cursor.scope else cursor.rescanned, scope=scope)
    since = (
        None if cursor.synced is None else datetime.fromtimestamp(min(cursor.synced, now.timestamp()) - OVERLAP, UTC)
    )
    cursor = replace(cursor, scan_started=cursor.scan_started or now.timestamp())
    count = 0
    for page in progress(project.tracker.changed(since, cursor.resume), f"Reading {project.name}, page by page"):
        _store(project, page.issues, cursor)
        project.issues.set_aside(page.unreadable)
        count += len(page.issues)
        if since is None:
            project.cursors.save(replace(cursor, resume=page.resume))
        if not carry_on():
            return Synced(now, count)
    cursor = replace(cursor, synced=cursor.scan_started, scan_started=None, resume="")
    project.cursors.save(cursor)
    if now.timestamp() - cursor.rescanned >= RESCAN_EVERY:
        _rescan(project, cursor)
        project.cursors.save(replace(cursor, rescanned=now.timestamp()))
    return Synced(now, count)


def _store(project: Project, issues: Sequence[Issue], cursor: Cursor) -> None:
    for issue in issues:
        if issue.restricted:
            project.purge(issue.id)
    accounts = [project.tracker.account] if project.config.apply else []
    public = [without_own_changes(issue, accounts) for issue in issues if not issue.restricted]
    known = project.issues.known([issue.id for issue in public])
    # Clocks count whole seconds. Of the first sync's own second, the backfill's issues are old and later ones new.
    first = cursor.first_synced + 1e-3 if cursor.synced is None else int(cursor.first_synced)
    # Queued before they are stored: after a crash in between they must still look new.
    project.outbox.queue(issue for issue in public if issue.id not in known and issue.created.timestamp() >= first)
    project.issues.save(public)
    settle(project, public)


def _rescan(project: Project, cursor: Cursor) -> None:
    """Finds what no search by time can: issues that were bulk-imported, deleted, hidden or moved away."""
    listed = project.tracker.ids()
    for id in sorted(listed ^ project.issues.ids(synced_only=True)):
        try:
            if issue := project.tracker.read(id):
                _store(project, [issue], cursor)
            else:
                project.purge(id)
        except MALFORMED as error:
            project.issues.set_aside({id: describe(error)})
