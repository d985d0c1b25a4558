"""From an eligible bug to its comment on the tracker, and the changes that the project's rules allow."""

import logging
import time
from datetime import datetime
from functools import cache, partial

from bot.intake.receiving import as_people_left_them, look_up
from bot.mapping import translate
from bot.project import Project
from bot.store.outbox import Entry, State
from bot.store.suggestions import Suggestion
from bot.suggestions.comment import Comment, as_json, write_comment
from bot.suggestions.rules import FILLED, made
from bot.suggestions.scorecard import quiet_kinds
from bot.triage import Triage, triage_all
from connectors.errors import BadCredentials, Refused, Unavailable
from connectors.issue import Issue, same_issue
from connectors.tracker import Edit

log = logging.getLogger(__name__)


def comment_on(project: Project, entry: Entry, issue: Issue, now: datetime) -> Entry | None:
    """The finished entry, or None where it waits for a later round or another instance took it."""
    config, outbox = project.config, project.outbox
    as_people_left_it = translate(as_people_left_them(project, [issue])[0], config)
    with project.workspace.thinking:
        (triage,) = triage_all(project, [as_people_left_it])
    if config.post and project.tracker.read(issue.id) != issue:
        return None  # someone got there while the models loaded; the next round starts from their change
    current, public = cache(partial(look_up, project, now=now)), cache(project.tracker.anyone_may_read)

    def citable(cited: Issue) -> Issue | None:
        fresh = current(cited.id)
        return fresh if fresh and same_issue(fresh, cited) else None

    quiet = quiet_kinds(project)
    write = partial(write_comment, project, triage, as_people_left_it, citable, public, quiet)
    comment = write(made(issue, project.tracker.account if config.apply else None) if entry.sent else None)
    if config.post and comment.edit and not entry.sent:  # the rules get one try
        if project.tracker.read(issue.id) != issue:
            return None
        if not (claimed := outbox.advance(entry, state=State.EDITING, sent=time.time())):
            return None
        entry, comment = claimed, write(_apply(project, issue, comment.edit))
    if not comment.text and triage.lacks_code:  # there may be something to say once the code is back
        outbox.advance(entry, state=State.FAILED, failures=entry.failures + 1, reason="a repository cannot be read")
        return None
    if not comment.text:
        claimed = outbox.advance(entry, state=State.SKIPPED, reason="there is nothing useful to say")
    elif not config.post:
        claimed = outbox.advance(entry, state=State.PREVIEWED, text=comment.text, reason="")
    else:  # the intent is on disk before the request leaves
        claimed = outbox.advance(entry, state=State.SENDING, sent=time.time(), text=comment.text, reason="")
    if not claimed:  # the scorecard is for the instance that won it to write
        return None
    _record(project, triage, comment, set(quiet))
    return _send(project, claimed, issue, comment.text) if comment.text and config.post else claimed


def _apply(project: Project, issue: Issue, edit: Edit) -> Edit:
    """What was changed. An unclear outcome leaves the entry EDITING, and a later round reads the history."""
    try:
        project.tracker.edit(issue, edit)
    except Refused as error:
        log.warning("projects.%s.apply: %s was not changed: %s", project.name, issue.key, error)
        return Edit({}, ())
    return edit


def _record(project: Project, triage: Triage, comment: Comment, quiet: set[str]) -> None:
    id, filled = triage.report.filed.id, comment.edit.fields if project.config.post else {}
    project.outbox.record_prediction(
        id, project.memory.model()[0], as_json(project, triage, comment) | {"comment": None}
    )
    suggestions = (
        Suggestion(id, kind, finding.values, time.time(), kind not in quiet, FILLED.get(kind) in filled)
        for kind, finding in comment.findings.items()
        if finding.values
    )
    project.suggestions.record(id, suggestions)
    project.citations.record(id, comment.citations)


def _send(project: Project, intent: Entry, issue: Issue, text: str) -> Entry | None:
    """Posts the comment. An unclear outcome stays SENDING until it is read back."""
    try:
        comment_id = project.tracker.post(issue, text)
    except Refused as error:
        project.outbox.advance(intent, state=State.FAILED, failures=intent.failures + 1, reason=str(error))
        project.suggestions.record(issue.id, ())
        raise Refused(f"the comment on {issue.key} was refused: {error}", "token_env") from None
    except (BadCredentials, Unavailable) as error:
        if isinstance(error, BadCredentials) or error.turned_away:
            project.outbox.advance(intent, state=State.DELAYED)
        raise
    return project.outbox.advance(intent, state=State.POSTED, comment_id=comment_id)
