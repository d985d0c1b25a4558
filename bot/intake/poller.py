"""One round for a project: read what changed, then give each new bug at most one comment."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from bot.intake.choices import refresh_choices
from bot.intake.eligibility import TOO_OLD, why_ineligible
from bot.intake.pauses import asks_for_a_pause, backing_off
from bot.intake.quotes import take_back_quotes
from bot.intake.receiving import look_up, set_aside
from bot.intake.sync import OVERLAP, CarryOn, keep_up, read_changes
from bot.mapping import translate
from bot.project import Project
from bot.store.absences import Why
from bot.store.database import explaining_failures
from bot.store.outbox import Entry, State
from bot.suggestions.rules import made
from connectors.errors import BadCredentials, InputError, Refused, TrackerError, Unavailable, Unreadable
from connectors.issue import Issue

log = logging.getLogger(__name__)

FUTILE_RETRIES = 3  # of failed comments in one round; the others' turn comes in the next
IN_FLIGHT = 5  # time-outs for which an unanswered write may still arrive
UNFINISHED = (State.WAITING, State.DELAYED, State.EDITING, State.SENDING, State.FAILED)
GONE = "it is restricted, moved or deleted"


@dataclass
class Round:
    """`error` is the first fault that left work for a later round."""

    finished: list[tuple[str, Entry]] = field(default_factory=list)  # with the issue's key
    settling: list[Entry] = field(default_factory=list)
    error: TrackerError | None = None

    @contextmanager
    def surviving(self) -> Iterator[None]:
        """Goes around a step whose failure need not stop the next."""
        try:
            yield
        except (Unavailable, Refused) as error:
            if asks_for_a_pause(error):
                raise
            self.error = self.error or error


def poll(project: Project, carry_on: CarryOn = lambda: True) -> Round:
    """`carry_on` is asked after each page read and each issue finished, and can end the round early."""
    if project.config.post and not project.tracker_config.token_env:
        raise BadCredentials("posting needs a token")
    result, listed = Round(), False
    try:
        with backing_off(project):
            now = read_changes(project, carry_on=carry_on).now
            if (cursor := project.cursors.get()) and cursor.synced:  # otherwise the backfill was ended early
                with result.surviving():
                    listed = keep_up(project, now, carry_on=carry_on)
                with result.surviving():
                    take_back_quotes(project, also_the_old=listed)
                _comment_on_new_bugs(project, now, result, carry_on)
    except TrackerError as error:
        if not result.finished:
            raise
        result.error = error
    return result


def _comment_on_new_bugs(project: Project, now: datetime, result: Round, carry_on: CarryOn) -> None:
    # A bug that was too old a moment ago and is young now was judged by a clock that has since been put back.
    project.outbox.revive(TOO_OLD, filed_since=now.timestamp() - project.config.max_age_days * 86_400 + OVERLAP)
    entries = project.outbox.entries(*UNFINISHED)
    result.settling = [entry for entry in entries if _settling(project, entry, now)]
    due = [entry for entry in entries if not _settling(project, entry, now) and not _out_of_sight(project, entry, now)]
    if due:
        project.code.fetch()
        with result.surviving():
            refresh_choices(project, now)
    futile = 0
    # Retries come first, or a steady flow of new bugs could hold them back until they are too old. They take turns.
    for entry in sorted(due, key=lambda entry: (0, entry.failures) if entry.state == State.FAILED else (1, 0)):
        retry = entry.state == State.FAILED
        if (retry and futile >= FUTILE_RETRIES) or (entry.state == State.DELAYED and _over_cap(project)):
            continue
        with result.surviving():
            if finished := _attempt(project, entry, now):
                result.finished.append(finished)
                if not carry_on():
                    return
            futile += retry and not finished


def _attempt(project: Project, entry: Entry, now: datetime) -> tuple[str, Entry] | None:
    """The issue's key and its finished entry, if it gets that far. A fault of this issue alone is recorded."""
    try:
        with explaining_failures():
            if issue := look_up(project, entry.issue_id, now):
                finished = _handle(project, entry, issue, now)
                return (issue.key, finished) if finished else None
            waits = project.issues.stamps([entry.issue_id]) or project.absences.all(Why.UNREADABLE).get(entry.issue_id)
            if not waits and (finished := _skip(project, entry, GONE)):
                return entry.issue_id, finished
    except Unreadable as error:
        set_aside(project, {entry.issue_id: str(error)}, now)
    except Refused:
        if entry.state != State.FAILED:  # the first refusal is reported, and then `bot status` lists it
            raise
    except (InputError, OSError, MemoryError):  # not this issue's fault
        raise
    except Exception as error:
        if entry.state != State.FAILED:
            log.exception("%s: triage of issue %s failed", project.name, entry.issue_id)
        reason = f"triage raised {type(error).__name__}"
        project.outbox.advance(entry, state=State.FAILED, failures=entry.failures + 1, reason=reason)
    return None


def _settling(project: Project, entry: Entry, now: datetime) -> bool:
    """A bug from far in the future was stamped by a clock that has since been put back, and does not wait for it."""
    settle = project.config.settle_minutes * 60
    return bool(settle) and -OVERLAP < now.timestamp() - entry.filed < settle


def _out_of_sight(project: Project, entry: Entry, now: datetime) -> bool:
    """Whether the issue is hidden. Its comment waits for it while it is young enough, and is otherwise skipped."""
    if not (absence := project.absences.get(entry.issue_id)):
        return False
    if not absence.may_return:
        _skip(project, entry, GONE)
    elif now.timestamp() - entry.filed > project.config.max_age_days * 86_400:
        _skip(project, entry, TOO_OLD)
    return True


def _skip(project: Project, entry: Entry, reason: str) -> Entry | None:
    return project.outbox.advance(entry, state=State.SKIPPED, text=None, reason=reason)


def _over_cap(project: Project) -> bool:
    return project.config.post and project.outbox.sent_since(time.time() - 3600) >= project.config.comments_per_hour


def _handle(project: Project, entry: Entry, issue: Issue, now: datetime) -> Entry | None:
    """The finished entry, or None where it waits for a later round or another instance took it."""
    outbox = project.outbox
    if own := project.tracker.own_comment(issue):
        return outbox.advance(entry, state=State.POSTED, comment_id=own.id, reason="")
    in_flight = IN_FLIGHT * project.tracker_config.timeout_seconds
    if entry.state in (State.EDITING, State.SENDING) and time.time() - (entry.sent or 0) < in_flight:
        return None
    reason = why_ineligible(translate(issue, project.config), project, None if entry.state == State.DELAYED else now)
    unstated_change = project.config.apply and entry.sent and made(issue, project.tracker.account)
    if reason and (not unstated_change or entry.state == State.FAILED):
        return _skip(project, entry, reason)
    if _over_cap(project):
        if entry.state == State.WAITING:
            outbox.advance(entry, state=State.DELAYED)
        return None
    from bot.intake.posting import comment_on  # only a round with a new bug loads the models

    return comment_on(project, entry, issue, now)
