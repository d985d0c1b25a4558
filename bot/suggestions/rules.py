"""The opt-in `apply` rules: what they would change, what the bot has changed, and keeping that out of learning."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.config import Rule
from connectors.issue import Change, Issue
from connectors.note import MARKER
from connectors.tracker import Edit

FILLED = {"component": "components", "severity": "severity", "priority": "priority"}
CHANGED = "Changed by this bot: "
OWN_FORM = re.compile(rf"(?s)Triage suggestions \(automated.*\n\({MARKER}\)\s*")


@dataclass(frozen=True)
class Finding:
    """Something that a comment says. `values` are a class, issues' keys or paths; `name` is the tracker's word."""

    chance: float
    values: tuple[str, ...] = ()
    name: str = ""


def planned(rules: Sequence[Rule], findings: Mapping[str, Finding], now: Issue) -> Edit:
    """A field or tag that anyone has ever set or taken away is left alone."""
    fired = [rule for rule in rules if rule.on in findings and findings[rule.on].chance >= rule.above]
    blank = {name for name, field in FILLED.items() if not getattr(now, field) and not now.changes(field)}
    changed = (side for change in now.changes("keywords", "whiteboard") for side in (change.removed, change.added))
    seen = set(re.findall(r"[\w.:-]+", " ".join([*now.keywords, now.whiteboard, *changed]).lower()))
    return Edit(
        {FILLED[rule.on]: findings[rule.on].name for rule in fired if not rule.tag and rule.on in blank},
        tuple(dict.fromkeys(rule.tag for rule in fired if rule.tag and rule.tag.lower() not in seen)),
    )


def made(issue: Issue, account: str | None) -> Edit:
    """What the issue's history shows the account to have filled in or added."""
    own = [change for change in issue.history or () if account and change.who.lower() == account.lower()]
    tags = [change.added for change in own if change.field == "keywords" and change.added]
    for change in own:
        if change.field == "whiteboard":
            tags += re.findall(r"\[([^]]+)]", change.added.removeprefix(change.removed))
    return Edit({change.field: change.added for change in own if _fills(change)}, tuple(tags))


def without_own_work(issue: Issue, accounts: Collection[str], applies: bool = False, sure: bool = True) -> Issue:
    """The issue as if the bot had neither commented nor filled anything in.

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
    standing: dict[str, str] = {}  # the bot's values that nobody has changed yet
    history = []
    for change in issue.history:
        if change.who.lower() in bots and _fills(change):
            standing[change.field] = change.added
        elif change.removed and standing.get(change.field) == change.removed:
            del standing[change.field]
            history.append(replace(change, removed=""))
        else:
            history.append(change)
    return replace(
        issue,
        history=tuple(history),
        severity="" if "severity" in standing else issue.severity,
        priority="" if "priority" in standing else issue.priority,
        components=tuple(name for name in issue.components if name != standing.get("components")),
    )


def _fills(change: Change) -> bool:
    return change.field in FILLED.values() and not change.removed
