"""Telling the bot's own comments and changes from people's, so that it never learns from itself."""

import re
from collections.abc import Collection
from dataclasses import replace

from bot.suggestions.comment import CHANGED, TITLE
from connectors.issue import Change, Issue
from connectors.note import MARKER
from connectors.tracker import FILLABLE, Edit

OWN_FORM = re.compile(rf"(?s){re.escape(TITLE)} \(automated.*\n\({MARKER}\)\s*")


def own_edit(issue: Issue, account: str | None) -> Edit:
    """Gives what the issue's history shows the account to have filled in or added."""
    own = [change for change in issue.history or () if account and change.who.lower() == account.lower()]
    tags = [change.added for change in own if change.field == "keywords" and change.added]
    for change in own:
        if change.field == "whiteboard":
            tags += re.findall(r"\[([^]]+)]", change.added.removeprefix(change.removed))
    return Edit({change.field: change.added for change in own if _fills(change)}, tuple(tags))


def without_own_work(issue: Issue, accounts: Collection[str], applies: bool = False, sure: bool = True) -> Issue:
    """Gives the issue as if the bot had neither commented nor filled anything in.

    `accounts` are the bot's. Unless it is `sure` of them, as it cannot be of an export or without a token, a comment
    also counts as its own if it has exactly the form of one. `applies` tells that the project has `apply` rules.
    """
    known = {account.lower() for account in accounts}
    marked = [comment for comment in issue.comments if MARKER in comment.text]
    own = [comment for comment in marked if comment.author.lower() in known]
    if not own and not sure:
        own = [comment for comment in marked if OWN_FORM.fullmatch(comment.text)][:1]
    # An account that a person also uses keeps that person's changes, unless the bot has made some too.
    editors = {comment.author.lower() for comment in own if CHANGED in comment.text} | (known if applies else set())
    if own:
        issue = replace(issue, comments=tuple(comment for comment in issue.comments if comment not in own))
    return _without_changes_by(editors, issue)


def _without_changes_by(bots: Collection[str], issue: Issue) -> Issue:
    if not bots or not issue.history:
        return issue
    standing: dict[str, Change] = {}  # the bot's changes whose values nobody has changed yet
    history = []
    for change in issue.history:
        if change.who.lower() in bots and _fills(change):
            standing[change.field] = change
        elif change.removed and change.field in standing and standing[change.field].added == change.removed:
            history.append(replace(change, removed=standing.pop(change.field).removed))
        else:
            history.append(change)
    added_component = standing["components"].added if "components" in standing else None
    return replace(
        issue,
        history=tuple(history),
        severity="" if "severity" in standing else issue.severity,
        priority="" if "priority" in standing else issue.priority,
        components=tuple(name for name in issue.components if name != added_component),
        assignee=standing["assignee"].removed if "assignee" in standing else issue.assignee,
    )


def _fills(change: Change) -> bool:
    """Tells whether it is a change that the bot could make. On Bugzilla an assignment replaces the default assignee."""
    return change.field in FILLABLE and (not change.removed or change.field == "assignee")
