"""Holding the store against a list of all the project's issues, which shows what no search by time can.

An issue that is missing from the list is hidden at once. It is deleted only when the tracker says that it has gone,
or when it has stayed out of sight for a week in which the rest of the project could be seen.
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime

from bot.intake.receiving import Receiver
from bot.store.absences import Absence, Why
from bot.store.issues import Stamp
from bot.store.project_store import ProjectStore
from connectors.errors import NoProject, Unreadable
from connectors.tracker import Tracker

log = logging.getLogger(__name__)

MOST_READS = 100  # of single issues, for each purpose in one round
FEW = 10  # more issues than this do not vanish together unless something other than they has changed
GRACE = 7 * 86_400
NOT_YET = 1e18  # in place of the time from which an issue's week of grace counts, while nothing at all can be seen
QUICK_RETRIES = 3

Listed = Mapping[str, datetime | None]


def reconcile(receiver: Receiver) -> bool:
    """Hides what is missing, reads what is new or differs, and deletes what is gone.

    It tells whether the list could be believed, which an empty one cannot while synced issues are stored.
    """
    feed, store = receiver.feed, receiver.store
    stored, absences = store.issues.stamps(), store.absences.all()
    listed = feed.tracker.listing()
    returning = [id for id in listed if id in stored and id in absences and absences[id].kind == Why.UNSEEN]
    if len(returning) > MOST_READS and listed[returning[0]] is None:
        listed = feed.tracker.listing(dated=True)
    missing = _hide(store, stored.keys() - listed.keys(), receiver.now.timestamp() if listed else NOT_YET)
    synced = {id for id, stamp in stored.items() if not stamp.imported}
    if not listed:
        if len(synced) > FEW and not (feed.config.components or feed.config.jql):
            raise NoProject(f"this account sees none of the {len(synced)} issues that it saw before", "token_env")
        return not synced
    store.absences.lift(id for id in returning if _unchanged(listed.get(id), stored[id]))
    store.absences.lift(absences.keys() - listed.keys() - stored.keys())  # only their ids were kept
    _catch_up(receiver, listed, stored)
    if len(missing := missing & synced) <= FEW:
        for id in sorted(missing):
            _confirm(receiver, id)
    _delete_the_long_gone(feed.tracker, store, synced - listed.keys(), receiver.now.timestamp())
    return True


def hide_everything(store: ProjectStore) -> None:
    """Hides a project that the account no longer sees. The first round that does see it lists it again."""
    if store.cursors.get():
        _hide(store, store.issues.ids(), NOT_YET)
        store.cursors.update(rescanned=0)


def retry_unreadable(receiver: Receiver, also_the_stubborn: bool) -> None:
    """Reads again the issues that failed: in each of the next rounds, and after that with each listing."""
    failed = sorted(receiver.store.absences.all(Why.UNREADABLE).values(), key=lambda absence: absence.attempts)
    due = [absence.issue_id for absence in failed if also_the_stubborn or absence.attempts <= QUICK_RETRIES]
    _read(receiver, due[:MOST_READS])


def _hide(store: ProjectStore, unlisted: Collection[str], since: float) -> set[str]:
    """Hides the unlisted issues, and gives those that were not yet known to be missing."""
    missing = set(unlisted) - store.absences.all(Why.UNSEEN, Why.UNLISTED).keys()
    if missing:
        name = store.source.get().name
        log.warning("%s: the tracker no longer lists %d stored issues, which are now hidden", name, len(missing))
        store.hide([Absence(id, Why.UNSEEN, since) for id in missing])
    return missing


def _unchanged(changed: datetime | None, stamp: Stamp) -> bool:
    return changed is not None and changed.timestamp() == stamp.updated


def _catch_up(receiver: Receiver, listed: Listed, stored: Mapping[str, Stamp]) -> None:
    """Reads the listed issues that the store lacks, or holds otherwise. Many are cheaper to read page by page."""
    absences, cursors = receiver.store.absences.all(), receiver.store.cursors

    def behind(id: str, changed: datetime | None) -> bool:
        if not (absence := absences.get(id)):
            return id not in stored or stored[id].imported or not (changed is None or _unchanged(changed, stored[id]))
        if absence.kind == Why.RESTRICTED:
            return changed is not None and changed.timestamp() != absence.since
        return absence.kind in (Why.UNSEEN, Why.UNLISTED)

    ids = [id for id, changed in listed.items() if behind(id, changed)]
    if len(ids) <= MOST_READS:
        _read(receiver, ids)
    elif (cursor := cursors.get()) and cursor.rereading is None:
        cursors.update(rereading="")


def _read(receiver: Receiver, ids: Collection[str]) -> None:
    for id in ids:
        if issue := receiver.look_up(id):
            receiver.receive([issue])


def _confirm(receiver: Receiver, id: str) -> None:
    """Asks once what became of a missing issue. It is not read again until it is listed, or its week is up."""
    absences, now = receiver.store.absences, receiver.now.timestamp()
    if receiver.look_up(id):
        absences.mark([Absence(id, Why.UNLISTED, now)])
    elif (absence := absences.get(id)) and absence.kind == Why.UNREADABLE:
        absences.mark([Absence(id, Why.UNSEEN, now)])


def _delete_the_long_gone(tracker: Tracker, store: ProjectStore, unlisted: Collection[str], now: float) -> None:
    unseen = store.absences.all(Why.UNSEEN).values()
    # A week starts now if it had not yet begun, or began by a clock that has since been put back.
    store.absences.mark(replace(each, since=now) for each in unseen if each.since > now)
    overdue = [each for each in unseen if each.issue_id in unlisted and now - each.since >= GRACE]
    for absence in overdue[:MOST_READS]:
        _read_a_last_time(tracker, store, absence, now)


def _read_a_last_time(tracker: Tracker, store: ProjectStore, absence: Absence, now: float) -> None:
    """Deletes an issue whose week is up, unless it can still be read. An error may pass, so it must recur to count."""
    try:
        issue = tracker.read(absence.issue_id)
    except Unreadable:
        if absence.attempts < QUICK_RETRIES:
            store.absences.mark([replace(absence, attempts=absence.attempts + 1)])
            return
        issue = None
    if issue and not issue.restricted:
        store.absences.mark([Absence(absence.issue_id, Why.UNLISTED, now)])
    else:
        store.discard(absence.issue_id)
