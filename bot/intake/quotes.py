"""When a comment may quote another issue, and taking the quote back when it no longer may."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress

from bot.project import Project
from bot.store.absences import Why
from bot.store.citations import Cited, Quoting
from bot.store.outbox import State
from connectors.errors import Refused, ServerFault, Unreadable
from connectors.issue import Issue

log = logging.getLogger(__name__)

MOST_CHECKS = 100  # in one round


def may_quote(project: Project, issue: Issue, anyone_may_read: Callable[[str], bool] | None = None) -> bool:
    """Whether the issue's summary may be quoted. Without a way to ask the tracker, its last answer stands."""
    if issue.is_invalid or (project.issues.get(issue.id) or issue).is_invalid:
        return False
    if project.config.quote_summaries:
        return True
    return anyone_may_read(issue.id) if anyone_may_read else project.source.get().public


def take_back_quotes(project: Project, also_the_old: bool) -> None:
    """Cuts each quote that has come into doubt out of its posted comment, where the tracker allows that."""
    states = (Quoting.DOUBTED, Quoting.WATCHED, Quoting.EXPOSED) if also_the_old else (Quoting.DOUBTED,)
    for cited in project.citations.quotes(*states)[:MOST_CHECKS]:
        try:
            project.citations.settle(cited, _review(project, cited))
        except (Unreadable, ServerFault):
            project.citations.settle(cited, Quoting.WATCHED if cited.quote == Quoting.DOUBTED else cited.quote)


def exposed_quotes(project: Project) -> list[dict[str, str]]:
    """The posted comments that an admin has to hide, unless the next poll can edit them."""
    return [
        {"issue": issue.key, "quotes": cited.cited_key, "state": cited.quote}
        for cited in project.citations.quotes(Quoting.DOUBTED, Quoting.EXPOSED)
        if _posted(project, cited) and (issue := project.issues.get(cited.issue_id))
    ]


def _posted(project: Project, cited: Cited) -> bool:
    entry = project.outbox.entry(cited.issue_id)
    return entry is not None and entry.sent is not None and entry.state not in (State.FAILED, State.DELAYED)


def _review(project: Project, cited: Cited) -> Quoting:
    if not _posted(project, cited):
        return Quoting.NONE
    if not project.issues.get(cited.issue_id):  # the comment itself is out of reach for now
        return Quoting.WATCHED
    if _harmless(project, cited.cited_id):
        return Quoting.STANDING if project.issues.get(cited.cited_id) else Quoting.WATCHED
    project.outbox.blank(cited.issue_id)
    return _cut_out(project, cited)


def _harmless(project: Project, id: str) -> bool:
    if (absence := project.absences.get(id)) and absence.kind == Why.FORGOTTEN:
        return False
    public = project.tracker.anyone_may_read(id)
    with suppress(Unreadable):
        if issue := project.tracker.read(id):
            return (public or project.config.quote_summaries) and not issue.restricted and not issue.is_invalid
    return public


def _cut_out(project: Project, cited: Cited) -> Quoting:
    if not project.tracker_config.token_env:
        return Quoting.EXPOSED
    if not (issue := project.tracker.read(cited.issue_id)):
        return Quoting.WATCHED
    if not (comment := project.tracker.own_comment(issue)):
        return Quoting.NONE
    text = re.sub(rf"(?m)(?<![\w-])({re.escape(cited.cited_key)}), .*$", r"\1", comment.text)
    try:
        if text != comment.text:
            project.tracker.reword(issue, comment, text)
    except Refused:
        if not comment.private:
            if cited.quote != Quoting.EXPOSED:
                log.warning("%s: the comment on %s needs hiding: see `bot status`", project.name, issue.key)
            return Quoting.EXPOSED
    return Quoting.NONE
