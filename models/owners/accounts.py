"""Says who owns a bug, and how a person may be named. This module stays light, because every command reads it."""

import re

from connectors.issue import Issue

# An account with one of these words in its name stands for nobody, or for a whole team.
NO_ONE_PERSON = frozenset({"nobody", "unassigned", "inbox", "backlog", "team", "maint", "maintainers"})
# People add a nickname or a note to their name, as in "Ann Lee [:ann] (away until May)".
ASIDE = re.compile(r"[(\[<{].*|\S*@\S*|(?<!\S):\S+")
OPAQUE_ID = re.compile(r"JIRAUSER\d+|ID\d+|[0-9a-f]{24,}|.*:.*")
LONGEST_NAME = 60


def owner_of(issue: Issue) -> str:
    """Gives the account that took the bug after it was filed, which may be its reporter's, or "" if none has.

    Without a history, only a resolved bug's assignee counts, as nothing tells since when an open one has had it.
    """
    if issue.history is None:
        was_taken = issue.state == "resolved"
    else:
        was_taken = any(first.removed != issue.assignee for first in issue.changes("assignee")[:1])
    return issue.assignee if was_taken and not is_placeholders_name(issue.assignee) else ""


def is_placeholders_name(name: str) -> bool:
    """Tells whether a login or a display name is like `nobody@example.org` or "Editor Team"."""
    return not NO_ONE_PERSON.isdisjoint(re.findall(r"[a-z]+", ASIDE.sub("", name.partition("@")[0]).lower()))


def safe_name(account: str, display_name: str = "") -> str:
    """Gives what to call a person, with no e-mail address and no mention in it.

    Without a display name, it is the part of the login before any @, which Bugzilla too shows to everyone. It is
    empty where the account is an id that would tell a reader nothing.
    """
    if name := " ".join(ASIDE.sub("", display_name[: 4 * LONGEST_NAME]).split()).strip(" ,;|-"):
        return name[:LONGEST_NAME]
    login = account.partition("@")[0]
    return "" if OPAQUE_ID.fullmatch(login) else login[:LONGEST_NAME]
