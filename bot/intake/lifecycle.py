"""The life of a comment, from queued to posted, as one state machine. `MOVES` is the whole of it.

Each move is one update of the entry's row, which only one instance can win, and an intent is on disk before its
request leaves. So whatever happens, a bug gets at most one comment.
"""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from bot.intake.attachments import AttachmentReader
from bot.intake.eligibility import TOO_OLD, why_ineligible
from bot.intake.own_work import own_edit
from bot.intake.receiving import Receiver
from bot.intake.sync import OVERLAP
from bot.mapping import translate
from bot.project import Project
from bot.store.absences import Why
from bot.store.database import explaining_failures
from bot.store.outbox import Entry, State
from bot.suggestions.comment import BotComment
from connectors.errors import BadCredentials, InputError, Refused, ServerFault, Unavailable, Unreadable
from connectors.issue import Issue, Person
from connectors.tracker import Edit

log = logging.getLogger(__name__)

IN_FLIGHT = 5  # time-outs for which an unanswered write may still arrive
GONE = "it is restricted, moved or deleted"

_ENDS = {State.POSTED, State.PREVIEWED, State.SKIPPED}
_TRIED = {State.SENDING, State.FAILED, *_ENDS}  # what an attempt can lead to
MOVES: dict[str, set[State]] = {
    State.WAITING: {State.DELAYED, State.EDITING, *_TRIED},  # delayed by the hourly cap
    State.DELAYED: {State.EDITING, *_TRIED},
    State.EDITING: _TRIED,
    State.SENDING: {State.DELAYED, *_TRIED},  # delayed if the tracker turned the request away unread
    State.FAILED: {State.EDITING, *_TRIED},
    State.SKIPPED: {State.WAITING, State.SENDING},  # only if a wrong clock made it seem too old
    State.PREVIEWED: set(),
    State.POSTED: set(),
}
UNFINISHED = [state for state in State if state not in _ENDS]


class Overtaken(Exception):
    """Another instance has moved the entry, or a person has changed the bug. A later round starts from there."""


class Lifecycle:
    """Moves one project's comments on, during one round."""

    def __init__(self, project: Project, receiver: Receiver) -> None:
        self._project, self._receiver, self._now = project, receiver, receiver.now
        self._config, self._store, self._tracker = project.config, project.store, project.feed.tracker
        self._attachments = AttachmentReader(receiver)
        self._oldest = self._now.timestamp() - project.config.max_age_days * 86_400  # a bug filed earlier is too old

    def unfinished(self) -> list[Entry]:
        """Gives the entries that may still get a comment, in the order of filing."""
        # A bug that was too old a moment ago and is young now was judged by a clock that has since been put back.
        for entry in self._store.outbox.skipped(TOO_OLD, filed_since=self._oldest + OVERLAP):
            with suppress(Overtaken):
                self._move(entry, State.SENDING if entry.sent else State.WAITING)  # what was sent is first read back
        return self._store.outbox.entries(*UNFINISHED)

    def is_settling(self, entry: Entry) -> bool:
        """Tells whether the bug is so new that its reporter may still be adding to it."""
        settle = self._config.settle_minutes * 60
        # A bug from far in the future was stamped by a clock that has since been put back, and does not wait for it.
        return bool(settle) and -OVERLAP < self._now.timestamp() - entry.filed < settle

    def waits_out_of_sight(self, entry: Entry) -> bool:
        """Tells whether the bug is hidden. Its comment waits while it is young enough, and is otherwise skipped."""
        if not (absence := self._store.absences.get(entry.issue_id)):
            return False
        if not absence.may_return or entry.filed < self._oldest:
            with suppress(Overtaken):
                self._skip(entry, TOO_OLD if absence.may_return else GONE)
        return True

    def is_over_cap(self) -> bool:
        config = self._config
        return config.post and self._store.outbox.sent_since(time.time() - 3600) >= config.comments_per_hour

    def attempt(self, entry: Entry) -> tuple[str, Entry] | None:
        """Takes a comment as far as it can go now. If that is to its end, it gives the issue's key and the entry.

        A fault of this issue alone is recorded, and does not stop the round.
        """
        try:
            with explaining_failures():
                issue = self._receiver.look_up(entry.issue_id)
                moved = self._advance(entry, issue) if issue else self._give_up_if_gone(entry)
            return (issue.key if issue else entry.issue_id, moved) if moved.state in _ENDS else None
        except Overtaken:
            pass
        except Unreadable as error:
            self._receiver.set_aside({entry.issue_id: str(error)})
        except Refused:
            if entry.state != State.FAILED:  # the first refusal is reported, and then `bot status` lists it
                raise
        except InputError, OSError, MemoryError:  # not this issue's fault
            raise
        except Exception as error:
            if entry.state != State.FAILED:
                log.exception("%s: triage of issue %s failed", self._project.name, entry.issue_id)
            with suppress(Overtaken):
                self._fail(entry, f"triage raised {type(error).__name__}")
        return None

    def _advance(self, entry: Entry, issue: Issue) -> Entry:
        """Asks, in turn, each question that can settle or hold up a comment, and otherwise writes it."""
        if own := self._tracker.own_comment(issue):
            return self._move(entry, State.POSTED, comment_id=own.id)
        if self._may_be_in_flight(entry):
            return entry
        # A change that the bot has made must be stated, even on a bug that is no longer eligible.
        unstated = entry.state != State.FAILED and self._edit_made(entry, issue)
        if (reason := self._why_ineligible(entry, issue)) and not unstated:
            return self._skip(entry, reason)
        if self.is_over_cap():
            return self._move(entry, State.DELAYED) if entry.state == State.WAITING else entry
        return self._deliver(*self._write(entry, issue), issue)

    def _write(self, entry: Entry, issue: Issue) -> tuple[Entry, BotComment]:
        """Triages the bug, gives the `apply` rules their one try, and words the comment to match."""
        from bot.triage import triage_all  # only a round with a new bug loads the models

        with_logs = self._attachments.with_logs(issue)
        as_people_left_it = translate(self._receiver.as_people_left_them([with_logs])[0], self._config)
        (triage,) = triage_all(self._project.memory, [as_people_left_it], up_to_date=True)
        self._check_unchanged(issue)
        commenter = replace(
            self._project.commenter(),
            read=cache(self._receiver.look_up),
            anyone_may_read=cache(self._tracker.anyone_may_read),
            person=cache(partial(self._person, issue)),
            default_assignee=self._tracker.default_assignee,
        )
        comment = commenter.comment(triage, as_people_left_it, self._edit_made(entry, issue))
        if self._config.post and comment.edit and not entry.sent:
            self._check_unchanged(issue)
            entry = self._move(entry, State.EDITING, sent=time.time())
            comment = commenter.comment(triage, as_people_left_it, self._apply(issue, comment.edit))
        return entry, comment

    def _person(self, issue: Issue, account: str) -> Person | None:
        """Gives the record of someone whom the comment would name, or None if it must leave them out."""
        try:
            return self._tracker.assignable(issue, account)
        except Refused:  # the bot may not ask, so the comment goes by what the stored issues say
            return Person(account)
        except ServerFault:  # one damaged record must not hold up the rest of the comment
            return None

    def _deliver(self, entry: Entry, comment: BotComment, issue: Issue) -> Entry:
        """Posts the comment, previews it, or records that there is none."""
        if not comment.text and comment.triage.lacks_code:  # there may be something to say once the code is back
            return self._fail(entry, "a repository cannot be read")
        if not comment.text:
            entry = self._skip(entry, "there is nothing useful to say")
        elif not self._config.post:
            entry = self._move(entry, State.PREVIEWED, text=comment.text)
        else:
            entry = self._move(entry, State.SENDING, sent=time.time(), text=comment.text)
        self._record(issue.id, comment)  # only the instance that won the move gets here
        return self._send(entry, issue, comment.text) if comment.text and self._config.post else entry

    def _send(self, entry: Entry, issue: Issue, text: str) -> Entry:
        """Sends the one request. After an unclear outcome the entry stays SENDING, until the bug is read back."""
        try:
            comment_id = self._tracker.post(issue, text)
        except Refused as error:
            with suppress(Overtaken):
                self._fail(entry, str(error))
            self._store.suggestions.record(issue.id, ())
            raise Refused(f"the comment on {issue.key} was refused: {error}", "token_env") from None
        except (BadCredentials, Unavailable) as error:
            if isinstance(error, BadCredentials) or error.turned_away:
                with suppress(Overtaken):
                    self._move(entry, State.DELAYED)
            raise
        return self._move(entry, State.POSTED, comment_id=comment_id)

    def _apply(self, issue: Issue, edit: Edit) -> Edit:
        """Makes the edit, and gives what was changed. After an unclear outcome the entry stays EDITING."""
        made = Edit({}, ())
        for step in edit.steps():
            try:
                self._tracker.edit(issue, step)
            except Refused as error:
                undone = "assigned" if "assignee" in step.fields else "changed"
                log.warning("projects.%s.apply: %s was not %s: %s", self._project.name, issue.key, undone, error)
            else:
                made = Edit(made.fields | step.fields, made.tags + step.tags)
        return made

    def _record(self, issue_id: str, comment: BotComment) -> None:
        filled = comment.edit.fields if self._config.post else {}
        self._store.predictions.record(issue_id, comment.triage.model_version, comment.as_json())
        self._store.suggestions.record(issue_id, comment.suggestions(time.time(), filled))
        self._store.citations.record(issue_id, comment.citations)

    def _give_up_if_gone(self, entry: Entry) -> Entry:
        """Skips a bug that the tracker did not give, unless it is only hidden or unreadable, and so may return."""
        id = entry.issue_id
        may_return = self._store.issues.stamps([id]) or id in self._store.absences.all(Why.UNREADABLE)
        return entry if may_return else self._skip(entry, GONE)

    def _may_be_in_flight(self, entry: Entry) -> bool:
        patience = IN_FLIGHT * self._project.feed.tracker_config.timeout_seconds
        return entry.state in (State.EDITING, State.SENDING) and time.time() - (entry.sent or 0) < patience

    def _why_ineligible(self, entry: Entry, issue: Issue) -> str | None:
        now = None if entry.state == State.DELAYED else self._now  # a comment that was held up does not age out
        issue = translate(issue, self._config)
        return why_ineligible(issue, self._config, self._store.issues, self._tracker.account, now)

    def _edit_made(self, entry: Entry, issue: Issue) -> Edit | None:
        """Gives what an earlier attempt changed, by the issue's history, or None if nothing has been sent yet."""
        return own_edit(issue, self._tracker.account if self._config.apply else None) if entry.sent else None

    def _check_unchanged(self, issue: Issue) -> None:
        """Makes sure that nobody has got to the bug while the bot was at work on it."""
        if self._config.post and self._tracker.read(issue.id) != issue:
            raise Overtaken

    def _skip(self, entry: Entry, reason: str) -> Entry:
        return self._move(entry, State.SKIPPED, reason, text=None)

    def _fail(self, entry: Entry, reason: str) -> Entry:
        return self._move(entry, State.FAILED, reason, failures=entry.failures + 1)

    def _move(self, entry: Entry, state: State, reason: str = "", **changes: Any) -> Entry:
        if state not in MOVES[entry.state]:
            raise ValueError(f"a comment cannot go from {entry.state} to {state}")
        if not (moved := self._store.outbox.advance(entry, state=state, reason=reason, **changes)):
            raise Overtaken
        return moved
