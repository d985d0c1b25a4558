"""Bringing a project's stored issues up to date from its tracker."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf

from bot.intake.choices import refresh_choices
from bot.intake.identity import check_in
from bot.intake.listing import hide_everything, reconcile, retry_unreadable
from bot.intake.pauses import backing_off
from bot.intake.receiving import receive, set_aside
from bot.project import Project
from bot.store.cursors import Cursor
from connectors.errors import NoProject
from connectors.tracker import Page
from models.progress import Progress, silent

OVERLAP = 600  # seconds; searches lag behind writes
LIST_EVERY = 3000  # so that, with the wait for the next poll, nothing stays in sight for over an hour
REREAD_A_ROUND = 1000  # issues; new bugs wait for no more than these

CarryOn = Callable[[], bool]


@dataclass(frozen=True)
class Synced:
    now: datetime  # by the tracker's clock
    issues: int


def sync(project: Project, progress: Progress = silent) -> Synced:
    """Reads what has changed, and then does all the upkeep that polls spread over an hour."""
    with backing_off(project):
        synced = read_changes(project, progress)
        keep_up(project, synced.now, thorough=True, progress=progress)
    return synced


def read_changes(project: Project, progress: Progress = silent, carry_on: CarryOn = lambda: True) -> Synced:
    """The cursor moves only once a whole scan is stored. An interrupted backfill resumes."""
    try:
        now = check_in(project)
    except NoProject:
        if project.source.get().has_key(project.config.key):  # otherwise the setting is what has changed
            hide_everything(project)
        raise
    cursor = _cursor(project, now.timestamp())
    since = cursor.synced and datetime.fromtimestamp(min(cursor.synced, now.timestamp()) - OVERLAP, UTC)
    started, count = cursor.scan_started or now.timestamp(), 0
    for page in progress(
        project.tracker.changed(since or None, cursor.resume), f"Reading {project.name}, page by page"
    ):
        _receive_page(project, page, now)
        count += len(page.issues)
        if not since:
            project.cursors.update(scan_started=started, resume=page.resume)
        if not carry_on():
            return Synced(now, count)
    project.cursors.update(synced=started, scan_started=None, resume="")
    return Synced(now, count)


def keep_up(
    project: Project,
    now: datetime,
    thorough: bool = False,
    progress: Progress = silent,
    carry_on: CarryOn = lambda: True,
) -> bool:
    """Looks for what changes without showing in a search by time. Tells whether it was time to list the project."""
    cursor = project.cursors.start(now.timestamp())
    due = thorough or not 0 <= now.timestamp() - cursor.rescanned < LIST_EVERY
    if due:
        project.cursors.update(rescanned=0)  # a listing that fails or finds nothing is made again in the next round
        found_any = reconcile(project, now)
        refresh_choices(project, now)
        _ask_whether_public(project)
        project.cursors.update(rescanned=now.timestamp() if found_any else 0)
    retry_unreadable(project, now, also_the_stubborn=due)
    _reread(project, now, inf if thorough else REREAD_A_ROUND, progress, carry_on)
    return due


def _cursor(project: Project, now: float) -> Cursor:
    cursor, config = project.cursors.start(now), project.config
    scope = json.dumps([config.key, config.components, config.jql, project.tracker_config.severity_field])
    if cursor.scope != scope:  # everything is read again, and the listing hides what is now left out
        project.cursors.update(scope=scope, synced=None, scan_started=None, resume="", rescanned=0, rereading=None)
    if cursor.first_synced > now + OVERLAP:  # the tracker's clock was ahead then, and has been put back
        project.cursors.update(first_synced=now - config.max_age_days * 86_400 if cursor.synced else now)
    return project.cursors.start(now)


def _receive_page(project: Project, page: Page, now: datetime) -> None:
    receive(project, page.issues, now)
    set_aside(project, page.unreadable, now)


def _ask_whether_public(project: Project) -> None:
    """`suggest` and the page never contact the tracker, so they go by this answer when they word a comment."""
    newest = max(project.issues.ids(), key=int, default=None)
    project.source.update(public=newest is not None and project.tracker.anyone_may_read(newest))


def _reread(project: Project, now: datetime, most: float, progress: Progress, carry_on: CarryOn) -> None:
    """Goes on with a second reading of every issue, if one has been asked for."""
    if (start := project.cursors.start(now.timestamp()).rereading) is None:
        return
    count = 0
    for page in progress(project.tracker.changed(None, start), f"Reading {project.name} again, page by page"):
        _receive_page(project, page, now)
        project.cursors.update(rereading=page.resume)
        count += len(page.issues)
        if not carry_on() or (count >= most and page.resume != start):
            return
    project.cursors.update(rereading=None)
