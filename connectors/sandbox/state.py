"""Holds the sandbox's issues and settings, whichever tracker it imitates."""

import threading
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Any, Literal

from connectors.issue import Attachment, Change, Comment, Issue, Person

Dialect = Literal["bugzilla", "jira-cloud", "jira-dc"]


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, list[str]]
    headers: dict[str, str]  # names in lower case
    body: Any

    def get(self, name: str, default: str = "") -> str:
        return self.query.get(name, [default])[0]


@dataclass(frozen=True)
class Reply:
    body: Any  # sent as JSON, unless it is bytes
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class File:
    """What the sandbox knows of an attachment beyond its place on an issue. Only Bugzilla has the two flags."""

    data: bytes = b""
    author: str = ""
    private: bool = False
    obsolete: bool = False


@dataclass
class Ban:
    """A simulation of the rate limit on Mozilla's Bugzilla.

    Five wrong keys in a minute earn an hour's ban, and each request during the ban starts the hour again.
    """

    enforced: bool = False
    until: datetime | None = None
    wrong_keys: list[datetime] = field(default_factory=list)

    def turns_away(self, now: datetime, wrong_key: bool) -> bool:
        self.wrong_keys = [when for when in self.wrong_keys if now - when < timedelta(minutes=1)] + [now] * wrong_key
        if banned := self.enforced and (len(self.wrong_keys) >= 5 or (self.until is not None and now < self.until)):
            self.until = now + timedelta(hours=1)
        return banned


class Sandbox:
    """The state of a stand-in tracker with one project. Tests set its attributes to choose how it behaves.

    The bot's account sees restricted issues and private comments, but not the `hidden` issues.
    """

    def __init__(self, dialect: Dialect, project: str, issues: Iterable[Issue] = ()) -> None:
        self.dialect, self.project = dialect, project
        self.account, self.token = "triage-bot@example.org", "sandbox-token-5f1c"
        self.issues: dict[str, Issue] = {}
        self.files: dict[str, File] = {}  # by attachment id
        self.hidden: set[str] = set()
        self.archived: set[str] = set()  # readable, but in no search
        self.broken: dict[str, int] = {}  # the HTTP status of every request for the issue's details
        self.retired: set[str] = set()  # components, severities and priorities that are disabled
        self.former_keys: list[str] = []
        self.apps: dict[str, str] = {}  # Jira's automated accounts, with their display names
        self.people: dict[str, Person] = {}  # by account; any other account on an issue is active and has no name
        self.unassignable: set[str] = set()  # accounts that are active, but may not take the project's issues
        self.usernames: dict[str, str] = {}  # by key, of Data Center's users whose name is not their key
        self.default_assignee = ""  # of every component on Bugzilla
        self.public = True  # whether anything can be read without signing in
        self.has_access = True  # whether the bot's account sees the project
        self.team_managed = False
        self.omitted: set[str] = set()  # fields that replies leave out
        self.translations: dict[str, str] = {}  # of Jira's names, into the account's language
        self.rewrites_urls = True  # otherwise Bugzilla answers only under rest.cgi
        self.comments_are_editable = dialect != "bugzilla"
        self.ban = Ban()
        self.page_size = 100
        self.service_desk = False
        self.denied: set[str] = set()  # of "comment", "edit", "assign" and "browse users"
        self.clock_offset = timedelta()
        self.search_lag = timedelta()
        self.lock = threading.RLock()
        self._comments = self._last_id = 0
        for issue in issues:
            self.add(issue)

    def now(self) -> datetime:
        now = datetime.now(UTC) + self.clock_offset
        return now.replace(microsecond=0 if self.dialect == "bugzilla" else now.microsecond // 1000 * 1000)

    def add(self, issue: Issue) -> Issue:
        """Stores an issue in the project. Its keys are respelt, since it may come from another kind of tracker."""
        prefix = "" if self.dialect == "bugzilla" else f"{self.project}-"
        key, *originals = (prefix + key.rpartition("-")[2] for key in (issue.key, *issue.duplicate_of))
        with self.lock:
            self.people |= {person.account: person for person in issue.people}
            self._last_id = max(self._last_id, int(issue.id))
            self.issues[issue.id] = replace(
                issue, key=key, project=self.project, duplicate_of=tuple(originals), history=issue.history or ()
            )
            return self.issues[issue.id]

    def file(self, summary: str, description: str = "", **fields: Any) -> Issue:
        """Files a new issue under the next free id, at the present time unless `fields` give another."""
        with self.lock:
            id, now = str(self._last_id + 1), self.now()
            usual: dict[str, Any] = {"created": now, "updated": now, "reporter": "reporter@example.org"}
            usual["assignee"] = self.default_assignee
            return self.add(Issue(id, id, self.project, summary=summary, description=description, **usual | fields))

    def edit(self, id: str, who: str = "triager@example.org", **fields: Any) -> Issue:
        with self.lock:
            self.issues[id] = edited(self.issues[id], self.now(), who, **fields)
            return self.issues[id]

    def comment(self, id: str, text: str, author: str = "reporter@example.org", private: bool = False) -> Comment:
        with self.lock:
            self._comments += 1
            comment = Comment(str(10**9 + self._comments), author, self.now(), text, private)
            self.issues[id] = replace(
                self.issues[id], comments=(*self.issues[id].comments, comment), updated=comment.created
            )
            return comment

    def attach(self, id: str, name: str, file: File, content_type: str = "text/plain", **fields: Any) -> Attachment:
        """Adds an attachment, at the present time and by the reporter unless `fields` and `file` say otherwise."""
        with self.lock:
            issue, number = self.issues[id], str(10**9 + len(self.files))
            self.files[number] = replace(file, author=file.author or issue.reporter)
            attachment = replace(Attachment(name, content_type, self.now(), number, len(file.data)), **fields)
            self.edit(id, attachments=(*issue.attachments, attachment))
            return attachment

    def attached(self, id: str, signed_in: bool) -> Attachment | None:
        """Finds an attachment by its id, if it has data and the caller may see its issue."""
        seen = (each for issue in self.issues.values() if self.sees(issue, signed_in) for each in issue.attachments)
        return next((each for each in seen if each.id == id and id in self.files), None)

    def reword(self, id: str, comment_id: str, text: str) -> Comment:
        with self.lock:
            comments = {comment.id: comment for comment in self.issues[id].comments}
            comments[comment_id] = replace(comments[comment_id], text=text)
            self.issues[id] = replace(self.issues[id], comments=tuple(comments.values()), updated=self.now())
            return comments[comment_id]

    def rename_project(self, name: str) -> None:
        """Renames the project, which marks no issue as changed. Only Jira goes on answering to the old key."""
        with self.lock:
            ours = [issue for issue in self.issues.values() if issue.project == self.project]
            self.former_keys.append(self.project)
            self.project = name
            for issue in ours:
                self.add(issue)

    def rename_component(self, old: str, new: str) -> None:
        """Renames a component. That marks no issue as changed, and leaves the old name in their histories."""
        with self.lock:
            for id, issue in self.issues.items():
                self.issues[id] = replace(issue, components=tuple(new if c == old else c for c in issue.components))

    def bot_comments(self, id: str) -> list[str]:
        return [comment.text for comment in self.issues[id].comments if comment.author == self.account]

    def person(self, account: str) -> Person | None:
        """Gives an account's record, or None if the tracker has never heard of it."""
        if account in self.people:
            return self.people[account]
        known = (account in (issue.reporter, issue.assignee) for issue in self.issues.values())
        return Person(account) if account == self.account or (account and any(known)) else None

    def can_take_issues(self, account: str) -> bool:
        person = self.person(account)
        return person is not None and person.active and account not in self.unassignable

    def components(self) -> list[str]:
        return sorted({name for issue in self.issues.values() for name in issue.components})

    def values(self, field: str) -> list[str]:
        """Lists the values that a field has on any issue, in the order in which they first appear."""
        return list(dict.fromkeys(filter(None, (getattr(issue, field) for issue in self.issues.values()))))

    def offered(self, field: str) -> list[str]:
        return [value for value in self.values(field) if value not in self.retired]

    def admits(self, signed_in: bool) -> bool:
        return self.has_access if signed_in else self.public and self.has_access

    def sees(self, issue: Issue, signed_in: bool) -> bool:
        return self.admits(signed_in) and issue.id not in self.hidden and (signed_in or not issue.restricted)

    def search(self, project: str, signed_in: bool, reconciled: Collection[str] = ()) -> list[Issue]:
        """Lists the issues that a search finds. It lags behind new ones, unless their ids are among `reconciled`."""
        indexed = self.now() - self.search_lag
        return [
            issue
            for issue in self.issues.values()
            if self.sees(issue, signed_in)
            and issue.id not in self.archived
            and issue.project.lower() == project.lower()
            and (not self.search_lag or issue.created <= indexed or issue.id in reconciled)
        ]


def edited(issue: Issue, when: datetime, who: str, **fields: Any) -> Issue:
    """Gives a copy of an issue with new values for some fields, and with those changes added to its history."""
    changes = []
    for name, new in fields.items():
        old = getattr(issue, name)
        if name in ("restricted", "duplicate_of", "key", "attachments", "comments", "asked_reporter") or old == new:
            continue
        if isinstance(new, str):
            changes.append(Change(when, who, name, old, new))
        else:
            removed, added = sorted(set(old) - set(new)), sorted(set(new) - set(old))
            changes += [Change(when, who, name, *pair) for pair in zip_longest(removed, added, fillvalue="")]
    return replace(issue, **fields, updated=when, history=(*(issue.history or ()), *changes))
