"""Making sure that the configured tracker and project are the ones whose issues are stored."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from bot.feed import Feed
from bot.intake.pauses import sign_in
from bot.store.project_store import ProjectStore
from connectors.errors import TrackerError, Unreadable
from connectors.issue import same_issue

SAMPLE = 10


class Comparison(NamedTuple):
    """How a sample of the stored issues compares with what the tracker has under the same ids."""

    sampled: int
    same: int
    different: int


def check_in(feed: Feed, store: ProjectStore) -> datetime:
    """Checks the account, the project and that the store is this project's, and gives the tracker's time."""
    check_address(feed, store)
    now, source = sign_in(feed), store.source.get()
    known_key = source.keys[0].lower() in map(str.lower, feed.tracker.keys)
    if not source.address or not known_key:
        found = _compare(feed, store)
        if found.sampled and (not found.same or found.different > found.same):
            raise _other_tracker(feed, store) if known_key else _other_project(feed, store)
    _adopt(feed, store)
    return now


def check_address(feed: Feed, store: ProjectStore) -> None:
    """Refuses a tracker at another address than the stored issues came from. It contacts nothing."""
    if store.source.get().address not in ("", feed.address):
        raise _other_tracker(feed, store)


def check_before_import(feed: Feed, store: ProjectStore) -> None:
    """Refuses to add to the issues of another tracker or project. It contacts nothing."""
    check_address(feed, store)
    source = store.source.get()
    if not source.has_key(feed.config.key):
        raise _other_project(feed, store)
    if not store.cursors.get():  # no sync has shown which tracker an older store is of, so this import decides
        store.source.update(address=feed.address)


def check_namesakes(feed: Feed, store: ProjectStore, namesakes: Sequence[str]) -> None:
    """Refuses a tracker that seems to have been replaced, after it gave other issues under these stored ids."""
    if namesakes and (found := _compare(feed, store)).different + len(namesakes) > found.same:
        raise _not_the_stored_issues(feed)


def accept_move(feed: Feed, store: ProjectStore) -> None:
    """Takes the admin's word that the configured tracker and project are the stored ones, unless the issues differ."""
    sign_in(feed)
    if (found := _compare(feed, store)).different > found.same:
        raise _not_the_stored_issues(feed)
    _adopt(feed, store)


def _adopt(feed: Feed, store: ProjectStore) -> None:
    """Records that the stored issues are those of the configured tracker and project."""
    source, keys = store.source.get(), feed.tracker.keys
    if source.keys[0].lower() != keys[0].lower():  # every issue's key or product has changed
        store.cursors.update(rereading="")
    earlier = (key for key in source.keys if key.lower() not in map(str.lower, keys))
    store.source.update(address=feed.address, keys=(*keys, *earlier))


def _compare(feed: Feed, store: ProjectStore) -> Comparison:
    synced = sorted(id for id, stamp in store.issues.stamps().items() if not stamp.imported)
    sample, verdicts = store.issues.stored(synced[:: len(synced) // SAMPLE + 1]), []
    for id, stored in sample.items():
        with suppress(Unreadable):
            if fresh := feed.tracker.read(id):
                verdicts.append(same_issue(stored, fresh))
    return Comparison(len(sample), verdicts.count(True), verdicts.count(False))


def _other_tracker(feed: Feed, store: ProjectStore) -> TrackerError:
    origin = store.source.get().address or "a tracker that this one does not resemble"
    return TrackerError(
        f"data_dir holds {feed.name}'s issues from {origin}. If that tracker has moved here,"
        f" run `bot moved --project {feed.name}`. If this is another one, {_afresh(feed)}"
    )


def _other_project(feed: Feed, store: ProjectStore) -> TrackerError:
    return TrackerError(
        f"data_dir holds the issues of {store.source.get().keys[0]}, not {feed.config.key}. If that project was"
        f" renamed, run `bot moved --project {feed.name}`. If this is another one, {_afresh(feed)}",
        "key",
    )


def _not_the_stored_issues(feed: Feed) -> TrackerError:
    return TrackerError(f"this tracker has other issues under the ids that data_dir holds: {_afresh(feed)}")


def _afresh(feed: Feed) -> str:
    return f"set a new data_dir, or run `bot forget --project {feed.name} --all`"
