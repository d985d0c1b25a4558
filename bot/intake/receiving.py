"""What becomes of each issue that the tracker gives, or fails to give."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from bot.intake.identity import check_namesakes
from bot.project import Project
from bot.store.absences import Absence, Why
from bot.suggestions.rules import without_own_work
from bot.suggestions.scorecard import settle
from connectors.errors import ServerFault, Unreadable
from connectors.issue import Issue, same_issue
from connectors.note import MARKER

log = logging.getLogger(__name__)

CLOCK_SLACK = 600  # seconds for which a round may run after it has read the tracker's clock


def receive(project: Project, issues: Sequence[Issue], now: datetime) -> None:
    """Stores the public issues, queues the new ones for a comment, and purges the restricted ones."""
    absent = project.absences.all(Why.FORGOTTEN)
    issues = [issue for issue in issues if issue.id not in absent]
    ids = [issue.id for issue in issues]
    stored, stamps = project.issues.stored(ids), project.issues.stamps(ids)
    namesakes = [issue for issue in issues if issue.id in stored and not same_issue(stored[issue.id], issue)]
    check_namesakes(project, [issue for issue in namesakes if not stamps[issue.id].imported])
    for issue in issues:
        if issue.restricted:
            _keep_out(project, issue)
    public = as_people_left_them(project, [issue for issue in issues if not issue.restricted])
    known = stored.keys() - {issue.id for issue in namesakes}
    first = _first_new_moment(project)
    # Queued before they are stored: after a crash in between they must still look new.
    project.outbox.queue(issue for issue in public if issue.id not in known and issue.created.timestamp() >= first)
    project.issues.save(public, now=now.timestamp() + CLOCK_SLACK)
    project.absences.lift(issue.id for issue in public)
    project.citations.doubt({issue.id for issue in public if issue.is_invalid})
    settle(project, public)


def as_people_left_them(project: Project, issues: Sequence[Issue]) -> list[Issue]:
    """The issues without the bot's comments and changes. The tracker is asked whose a comment with the marker is."""
    signers = {comment.author for issue in issues for comment in issue.comments if MARKER in comment.text}
    own = {project.tracker.account or "", *filter(project.tracker.is_own, signers)} - {""}
    accounts = tuple(sorted(own.union(project.source.get().accounts)))
    project.source.update(accounts=accounts)
    signed_in, applies = bool(project.tracker_config.token_env), bool(project.config.apply)
    return [without_own_work(issue, accounts, applies, sure=signed_in) for issue in issues]


def look_up(project: Project, id: str, now: datetime) -> Issue | None:
    """The issue as it is this moment, if it may be used. Otherwise it is hidden, or purged where that is certain."""
    try:
        issue = project.tracker.read(id)
    except Unreadable as error:
        set_aside(project, {id: str(error)}, now)
        return None
    if issue and not issue.restricted:
        return issue
    if issue:
        _keep_out(project, issue)
    elif (stamp := project.issues.stamps([id]).get(id)) and not stamp.imported and _has_left(project, id):
        project.purge(id)
        project.absences.lift([id])
    elif not stamp:
        project.absences.lift([id])
    elif not (absence := project.absences.get(id)) or absence.kind != Why.UNSEEN:
        project.hide([Absence(id, Why.UNSEEN, now.timestamp())])
    return None


def set_aside(project: Project, reasons: Mapping[str, str], now: datetime) -> None:
    """Hides the issues that could not be read, since nothing shows that they are still public."""
    for id, reason in reasons.items():
        earlier = project.absences.get(id)
        attempts = earlier.attempts + 1 if earlier and earlier.kind == Why.UNREADABLE else 1
        if attempts == 1:
            log.warning("%s: issue %s cannot be read, and is set aside: see `bot status`", project.name, id)
        project.hide([Absence(id, Why.UNREADABLE, now.timestamp(), attempts, reason)])


def _keep_out(project: Project, restricted: Issue) -> None:
    project.purge(restricted.id)
    project.hide([Absence(restricted.id, Why.RESTRICTED, restricted.updated.timestamp())])


def _has_left(project: Project, id: str) -> bool:
    with suppress(ServerFault):
        if project.tracker.has_left(id):
            keys = project.tracker.keys
            project.tracker.check_in()  # after a rename, every issue would seem to have left
            return keys == project.tracker.keys
    return False


def _first_new_moment(project: Project) -> float:
    """Clocks count whole seconds. Of the first sync's own second, the backfill's issues are old and later ones new."""
    if not (cursor := project.cursors.get()):  # the project has just been forgotten
        return float("inf")
    return cursor.first_synced + 1e-3 if cursor.synced is None else int(cursor.first_synced)
