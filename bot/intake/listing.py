"""Holding the store against a list of all the project's issues, which shows what no search by time can.

An issue that is missing from the list is hidden at once. It is deleted only when the tracker says that it has gone,
or when it has stayed out of sight for a week in which the rest of the project could be seen.
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime

from bot.intake.receiving import look_up, receive
from bot.project import Project
from bot.store.absences import Absence, Why
from bot.store.issues import Stamp
from connectors.errors import NoProject, Unreadable

log = logging.getLogger(__name__)

MOST_READS = 100  # of single issues, for each purpose in one round
FEW = 10  # more issues than this do not vanish together unless something other than they has changed
GRACE = 7 * 86_400
NOT_YET = 1e18  # in place of the time from which an issue's week of grace counts, while nothing at all can be seen
QUICK_RETRIES = 3

Listed = Mapping[str, datetime | None]


def reconcile(project: Project, now: datetime) -> bool:
    """Hides what is missing, reads what is new or differs, and deletes what is gone. False where nothing is listed."""
    stored, absences = project.issues.stamps(), project.absences.all()
    listed = project.tracker.listing()
    returning = [id for id in listed if id in stored and id in absences and absences[id].kind == Why.UNSEEN]
    if len(returning) > MOST_READS and listed[returning[0]] is None:
        listed = project.tracker.listing(dated=True)
    missing = _hide(project, stored.keys() - listed.keys(), now.timestamp() if listed else NOT_YET)
    synced = {id for id, stamp in stored.items() if not stamp.imported}
    if not listed:
        if len(synced) > FEW and not (project.config.components or project.config.jql):
            raise NoProject(f"this account sees none of the {len(synced)} issues that it saw before", "token_env")
        return not synced
    project.absences.lift(id for id in returning if _unchanged(listed.get(id), stored[id]))
    only_an_id = absences.keys() - listed.keys() - stored.keys()
    project.absences.lift(id for id in only_an_id if absences[id].kind != Why.FORGOTTEN)
    _catch_up(project, listed, stored, now)
    if len(missing := missing & synced) <= FEW:
        for id in sorted(missing):
            _confirm(project, id, now)
    _delete_the_long_gone(project, synced - listed.keys(), now)
    return True


def hide_everything(project: Project) -> None:
    """For when the account no longer sees the project. The first round that does see it lists it again."""
    if project.cursors.get():
        _hide(project, project.issues.ids(), NOT_YET)
        project.cursors.update(rescanned=0)


def retry_unreadable(project: Project, now: datetime, also_the_stubborn: bool) -> None:
    """Reads again the issues that failed: in each of the next rounds, and after that with each listing."""
    failed = sorted(project.absences.all(Why.UNREADABLE).values(), key=lambda absence: absence.attempts)
    due = [absence.issue_id for absence in failed if also_the_stubborn or absence.attempts <= QUICK_RETRIES]
    _read(project, due[:MOST_READS], now)


def _hide(project: Project, unlisted: Collection[str], since: float) -> set[str]:
    """Gives those that were not yet known to be missing."""
    missing = set(unlisted) - project.absences.all(Why.UNSEEN, Why.UNLISTED).keys()
    if missing:
        log.warning(
            "%s: the tracker no longer lists %d stored issues, which are now hidden", project.name, len(missing)
        )
        project.hide([Absence(id, Why.UNSEEN, since) for id in missing])
    return missing


def _unchanged(changed: datetime | None, stamp: Stamp) -> bool:
    return changed is not None and changed.timestamp() == stamp.updated


def _catch_up(project: Project, listed: Listed, stored: Mapping[str, Stamp], now: datetime) -> None:
    """Reads the listed issues that the store lacks, or holds otherwise. Many are cheaper to read page by page."""
    absences = project.absences.all()

    def behind(id: str, changed: datetime | None) -> bool:
        if not (absence := absences.get(id)):
            return id not in stored or stored[id].imported or not (changed is None or _unchanged(changed, stored[id]))
        if absence.kind == Why.RESTRICTED:
            return changed is not None and changed.timestamp() != absence.since
        return absence.kind in (Why.UNSEEN, Why.UNLISTED)

    ids = [id for id, changed in listed.items() if behind(id, changed)]
    if len(ids) <= MOST_READS:
        _read(project, ids, now)
    elif (cursor := project.cursors.get()) and cursor.rereading is None:
        project.cursors.update(rereading="")


def _read(project: Project, ids: Collection[str], now: datetime) -> None:
    for id in ids:
        if issue := look_up(project, id, now):
            receive(project, [issue], now)


def _confirm(project: Project, id: str, now: datetime) -> None:
    """Asks once what became of a missing issue. It is not read again until it is listed, or its week is up."""
    if look_up(project, id, now):
        project.absences.mark([Absence(id, Why.UNLISTED, now.timestamp())])
    elif (absence := project.absences.get(id)) and absence.kind == Why.UNREADABLE:
        project.absences.mark([Absence(id, Why.UNSEEN, now.timestamp())])


def _delete_the_long_gone(project: Project, unlisted: Collection[str], now: datetime) -> None:
    unseen = project.absences.all(Why.UNSEEN).values()
    # A week starts now if it had not yet begun, or began by a clock that has since been put back.
    project.absences.mark(replace(each, since=now.timestamp()) for each in unseen if each.since > now.timestamp())
    overdue = [each.issue_id for each in unseen if each.issue_id in unlisted and now.timestamp() - each.since >= GRACE]
    for id in overdue[:MOST_READS]:
        if _still_there(project, id):
            project.absences.mark([Absence(id, Why.UNLISTED, now.timestamp())])
        else:
            project.purge(id)
            project.absences.lift([id])


def _still_there(project: Project, id: str) -> bool:
    try:
        issue = project.tracker.read(id)
    except Unreadable:
        return False
    return issue is not None and not issue.restricted
