"""One round for a project: read what changed, then give each new bug at most one comment."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from bot.eligibility import why_ineligible
from bot.mapping import translate
from bot.project import Project
from bot.rules import made
from bot.store.database import explaining_failures
from bot.store.outbox import Entry, State
from bot.sync import sync
from connectors.errors import BadCredentials, InputError, Refused, TrackerError, Unavailable
from connectors.issue import Issue

log = logging.getLogger(__name__)

MOST_FAILURES = 3
IN_FLIGHT = 5  # time-outs for which an unanswered write may still arrive


@dataclass
class Round:
    """`error` is the first fault that left an issue waiting for a later round."""

    finished: list[tuple[str, Entry]] = field(default_factory=list)  # with the issue's key
    error: TrackerError | None = None


def poll(project: Project, carry_on: Callable[[], bool] = lambda: True) -> Round:
    """`carry_on` is asked after each page read and each issue finished, and can end the round early."""
    if project.config.post and not project.tracker_config.token_env:
        raise BadCredentials("posting needs a token")
    now, result = sync(project, carry_on=carry_on).now, Round()
    due = [
        entry
        for entry in project.outbox.entries(State.WAITING, State.DELAYED, State.EDITING, State.SENDING)
        if _due(project, entry, now)
    ]
    if due:
        project.code.fetch()
    for entry in due:
        try:
            if _over_cap(project) and entry.state == State.DELAYED:
                continue
            with explaining_failures():
                issue = project.tracker.read(entry.issue_id)
                finished = _handle(project, entry, issue, now)
            if finished:
                result.finished.append((issue.key if issue else entry.issue_id, finished))
                if not carry_on():
                    break
        except (Unavailable, Refused) as error:
            result.error = result.error or error
            if getattr(error, "retry_after", 0):
                break
        except (InputError, OSError, MemoryError):  # not this issue's fault
            raise
        except Exception as error:
            log.exception("%s: triage of issue %s failed", project.name, entry.issue_id)
            state = State.FAILED if entry.failures + 1 >= MOST_FAILURES else entry.state
            project.outbox.advance(
                entry, state=state, failures=entry.failures + 1, reason=f"triage raised {type(error).__name__}"
            )
    return result


def _due(project: Project, entry: Entry, now: datetime) -> bool:
    settle = project.config.settle_minutes * 60
    return not settle or now.timestamp() - entry.filed >= settle


def _over_cap(project: Project) -> bool:
    return project.config.post and project.outbox.sent_since(time.time() - 3600) >= project.config.comments_per_hour


def _handle(project: Project, entry: Entry, issue: Issue | None, now: datetime) -> Entry | None:
    """The finished entry, or None where it waits for a later round or another instance took it."""
    outbox = project.outbox
    if issue and project.tracker_config.token_env and (own := project.tracker.own_comment(issue)):
        return outbox.advance(entry, state=State.POSTED, comment_id=own.id)
    if not issue or issue.restricted:
        skipped = outbox.advance(entry, state=State.SKIPPED, text=None, reason="it is restricted, moved or deleted")
        project.purge(entry.issue_id)
        return skipped
    in_flight = IN_FLIGHT * project.tracker_config.timeout_seconds
    if entry.state in (State.EDITING, State.SENDING) and time.time() - (entry.sent or 0) < in_flight:
        return None
    reason = why_ineligible(translate(issue, project.config), project, now if entry.state == State.WAITING else None)
    unstated_change = project.config.apply and entry.sent and made(issue, project.tracker.account)
    if reason and not unstated_change:
        return outbox.advance(entry, state=State.SKIPPED, reason=reason)
    if _over_cap(project):
        if entry.state == State.WAITING:
            outbox.advance(entry, state=State.DELAYED)
        return None
    from bot.posting import comment_on  # only a round with a new bug loads the models

    return comment_on(project, entry, issue)
