"""Bringing a project's stored issues up to date from its tracker."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf

from bot.feed import Feed
from bot.intake.attachments import AttachmentReader
from bot.intake.choices import refresh_choices
from bot.intake.identity import check_in
from bot.intake.listing import hide_everything, reconcile, retry_unreadable
from bot.intake.pauses import backing_off
from bot.intake.receiving import Receiver
from bot.store.cursors import Cursor, CursorStore
from bot.store.project_store import ProjectStore
from connectors.errors import NoProject
from connectors.tracker import Page, Tracker
from models.progress import Progress, silent

OVERLAP = 600  # seconds; searches lag behind writes
LIST_EVERY = 3000  # so that, with the wait for the next poll, nothing stays in sight for over an hour
REREAD_A_ROUND = 1000  # issues; new bugs wait for no more than these

CarryOn = Callable[[], bool]


@dataclass(frozen=True)
class Synced:
    receiver: Receiver  # for the rest of the round
    issues: int  # how many were read


def sync(feed: Feed, store: ProjectStore, progress: Progress = silent) -> int:
    """Reads what has changed, does all the upkeep that polls spread over an hour, and counts the changed issues."""
    with backing_off(feed):
        synced = read_changes(feed, store, progress)
        keep_up(synced.receiver, thorough=True, progress=progress)
    return synced.issues


def read_changes(
    feed: Feed, store: ProjectStore, progress: Progress = silent, carry_on: CarryOn = lambda: True
) -> Synced:
    """Stores the issues that have changed since the last scan.

    The cursor moves only once a whole scan is stored, and an interrupted backfill resumes.
    """
    try:
        receiver = Receiver(feed, store, check_in(feed, store))
    except NoProject:
        if store.source.get().has_key(feed.config.key):  # otherwise the setting is what has changed
            hide_everything(store)
        raise
    now = receiver.now.timestamp()
    cursor = _cursor(feed, store.cursors, now)
    since = datetime.fromtimestamp(min(cursor.synced, now) - OVERLAP, UTC) if cursor.synced else None
    started, count = cursor.scan_started or now, 0
    for page in progress(feed.tracker.changed(since, cursor.resume), f"Reading {feed.name}, page by page"):
        _receive_page(receiver, page)
        count += len(page.issues)
        if not since:
            store.cursors.update(scan_started=started, resume=page.resume)
        if not carry_on():
            return Synced(receiver, count)
    store.cursors.update(synced=started, scan_started=None, resume="")
    return Synced(receiver, count)


def keep_up(
    receiver: Receiver, thorough: bool = False, progress: Progress = silent, carry_on: CarryOn = lambda: True
) -> bool:
    """Looks for what changes without showing in a search by time. Tells whether it was time to list the project."""
    cursors, now = receiver.store.cursors, receiver.now.timestamp()
    due = thorough or not 0 <= now - cursors.start(now).rescanned < LIST_EVERY
    if due:
        cursors.update(rescanned=0)  # a listing that fails or finds nothing is made again in the next round
        believed = reconcile(receiver)
        refresh_choices(receiver)
        _ask_whether_public(receiver.feed.tracker, receiver.store)
        AttachmentReader(receiver).catch_up(carry_on)
        cursors.update(rescanned=now if believed else 0)
    retry_unreadable(receiver, also_the_stubborn=due)
    _reread(receiver, inf if thorough else REREAD_A_ROUND, progress, carry_on)
    return due


def _cursor(feed: Feed, cursors: CursorStore, now: float) -> Cursor:
    """Gives the cursor, set back where the settings or the tracker's clock have changed."""
    cursor, config = cursors.start(now), feed.config
    scope = json.dumps([config.key, config.components, config.jql, feed.tracker_config.severity_field])
    if cursor.scope != scope:  # everything is read again, and the listing hides what is now left out
        cursors.update(scope=scope, synced=None, scan_started=None, resume="", rescanned=0, rereading=None)
    if cursor.first_synced > now + OVERLAP:  # the tracker's clock was ahead then, and has been put back
        cursors.update(first_synced=now - config.max_age_days * 86_400 if cursor.synced else now)
    return cursors.start(now)


def _receive_page(receiver: Receiver, page: Page) -> None:
    receiver.receive(page.issues)
    receiver.set_aside(page.unreadable)


def _ask_whether_public(tracker: Tracker, store: ProjectStore) -> None:
    """Stores whether anyone may read the issues, for `suggest` and the page, which never contact the tracker."""
    newest = max(store.issues.ids(), key=int, default=None)
    store.source.update(public=newest is not None and tracker.anyone_may_read(newest))


def _reread(receiver: Receiver, most: float, progress: Progress, carry_on: CarryOn) -> None:
    """Goes on with a second reading of every issue, if one has been asked for."""
    feed, cursors = receiver.feed, receiver.store.cursors
    if (start := cursors.start(receiver.now.timestamp()).rereading) is None:
        return
    count = 0
    for page in progress(feed.tracker.changed(None, start), f"Reading {feed.name} again, page by page"):
        _receive_page(receiver, page)
        cursors.update(rereading=page.resume)
        count += len(page.issues)
        if not carry_on() or (count >= most and page.resume != start):
            return
    cursors.update(rereading=None)
