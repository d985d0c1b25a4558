"""Defines an issue with its history, the same for every tracker, and rewinds it to an earlier moment."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

Markup = Literal["plain", "wiki", "adf"]

# The fields that people change during triage. Their final values must not pass for the values as filed.
TEXT_FIELDS = ("kind", "severity", "priority", "op_sys", "platform", "assignee", "whiteboard")
LIST_FIELDS = ("components", "versions", "keywords")
# Teams make up all kinds of types for planned work, so a type counts as a bug only if its name says so.
BUG_TYPE = re.compile(
    r"(?i)\b(?:bug|defect|fault|failure|error|crash|regression|incident|outage|problem|vulnerability|security"
    r"|issue|ticket|fehler|bogue|anomalie|errore|erro|defecto|defeito|fout|fejl|feil|bugg|virhe|błąd|chyba"
    r"|hiba|hata|ошибка|баг|バグ|버그|缺陷|故障)s?(?:[ -]?(?:report|fix|sub-?task)| ?\(.{1,40}\))?$"  # noqa: RUF001
)
WISH_SEVERITIES = frozenset({"enhancement", "improvement", "feature", "new feature", "wish", "task", "question"})
INVALID = frozenset({"invalid", "spam", "not a bug", "notabug"})
FIXED = frozenset({"fixed", "done", "resolved", "implemented", "complete", "completed", "errata"})
# How a bug that only gathers other bugs is marked: by a keyword, in its summary, or in its first sentence.
TRACKING_KEYWORDS = frozenset({"meta", "metabug", "tracking", "tracker", "trackingbug", "umbrella", "epic"})
_TRACKING = r"(?:meta|tracking|tracker|umbrella)"
_ISSUE = r"(?:bug|issue|ticket|jira)"
TRACKING_SUMMARY = re.compile(
    rf"(?i)[\[(]\s?(?:{_TRACKING}|epic)(?:[ -]?{_ISSUE})?\s?[\])]"
    rf"|^\W{{0,3}}(?:(?:meta|tracking|umbrella)\s?(?::|\s-\s)|{_TRACKING}[ -]?{_ISSUE}\s?(?::|-|for\b|to\b))"
    rf"|(?:[:-]|\d)\s{_TRACKING}[ -]?{_ISSUE}\W?$"
)
TRACKING_OPENING = re.compile(rf"(?i)\W{{0,3}}(?:this is (?:an?|the) )?{_TRACKING}[ -]?{_ISSUE}(?: for\b| to\b|[.:])")
# The statuses in which an issue waits for its reporter to say more.
WAITING_STATUS = re.compile(
    r"(?i)\b(?:needs?|more|awaiting|waiting|pending)[ _-]?(?:(?:for|on|more)[ _-])?"
    r"(?:info|feedback|reporter|customer|user|details|clarification)(?! ?(?:accept|approv|test|stor))"
    r"|\binfo\w*[ _-](?:needed|requested|required)"
    r"|^(?:feedback|incomplete)$"
)


@dataclass(frozen=True, slots=True)
class Change:
    """A record of one edit of an `Issue` attribute. On a list field it removes one item, adds one, or both."""

    when: datetime
    who: str
    field: str
    removed: str
    added: str


@dataclass(frozen=True, slots=True)
class Comment:
    """A comment as it stands on an issue in the tracker. What the bot is about to say is a `Note`."""

    id: str
    author: str
    created: datetime
    text: str
    private: bool = False


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file on an issue, as the tracker lists it, with what the bot has kept of its text."""

    name: str
    content_type: str
    created: datetime
    id: str = ""
    size: int = 0  # in bytes
    readable: bool = False  # it is not obsolete, and all who can read the issue are known to be allowed to read it
    excerpt: str | None = None  # its stack traces and error lines, once it has been read
    failures: int = 0  # of attempts to download it

    def with_reading_of(self, other: Attachment) -> Attachment:
        """Takes over what came of reading `other`, if that is the same file and it may still be read."""
        is_same = self.readable and (self.id, self.size) == (other.id, other.size)
        return replace(self, excerpt=other.excerpt, failures=other.failures) if is_same else self


@dataclass(frozen=True, slots=True)
class Person:
    """What a tracker's user record says of an account."""

    account: str  # as issues name it: a Bugzilla login, a Data Center user key or a Cloud account id
    name: str = ""  # the display name, which is empty if it is unknown
    active: bool = True  # unless the tracker says that the account is disabled


@dataclass(frozen=True, slots=True)
class Issue:
    """A bug report or other issue, as a tracker or an export file last showed it.

    A field that is not set is empty. `history` is oldest first, and None where the source did not give all of it.
    """

    id: str  # survives moves and renames
    key: str  # what people call it
    project: str
    created: datetime
    updated: datetime
    summary: str
    description: str = ""
    markup: Markup = "plain"
    reporter: str = ""
    assignee: str = ""
    kind: str = ""  # its type, such as Bug or Task
    state: Literal["open", "resolved"] = "open"
    resolution: str = ""
    resolved_at: datetime | None = None  # as the tracker states it; see `resolved`
    severity: str = ""
    priority: str = ""
    op_sys: str = ""
    platform: str = ""
    components: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    whiteboard: str = ""
    duplicate_of: tuple[str, ...] = ()  # keys
    restricted: bool = False
    comments: tuple[Comment, ...] = ()  # those after the description
    attachments: tuple[Attachment, ...] = ()
    history: tuple[Change, ...] | None = None
    programs: tuple[str, ...] = ()  # the accounts on it that the tracker's user records show not to be people
    asked_reporter: datetime | None = None  # when a needinfo status or flag first asked its reporter for more
    people: tuple[Person, ...] = ()  # those on it whose user records came with it, as they stood when it was read

    @property
    def is_bug(self) -> bool:
        return is_bug_type(self.kind)

    @property
    def is_bug_report(self) -> bool:
        """Tells whether it reports a fault. A bug by type may still be a wish, or only gather other bugs."""
        is_tracking = (
            not TRACKING_KEYWORDS.isdisjoint(map(str.lower, self.keywords))
            or TRACKING_SUMMARY.search(self.summary[:300].strip())
            or TRACKING_OPENING.match(self.description)
        )
        return self.is_bug and self.severity.lower() not in WISH_SEVERITIES and not is_tracking

    @property
    def is_fixed(self) -> bool:
        """Tells whether it was resolved as fixed. A blank resolution counts, as some Jira workflows never set one."""
        return self.state == "resolved" and (not self.resolution or self.resolution.lower() in FIXED)

    @property
    def is_invalid(self) -> bool:
        return self.resolution.lower() in INVALID

    @property
    def resolved(self) -> datetime | None:
        """The time at which it was last resolved, or None while it is open.

        Where nothing records that time, the time of its last change stands in.
        """
        if self.state == "open":
            return None
        return max((change.when for change in self.changes("state")), default=self.resolved_at or self.updated)

    def changes(self, *fields: str) -> list[Change]:
        """Lists the edits of these attributes, oldest first. It is empty where the history is unknown."""
        return [change for change in self.history or () if change.field in fields]


def is_bug_type(name: str) -> bool:
    """Tells whether issues of this type are bugs. Where a tracker has no types, all are."""
    return not name or bool(BUG_TYPE.search(name))


def people_of(records: Iterable[Person]) -> tuple[Person, ...]:
    """Gives the value for `Issue.people`: one record for each account, and none that only repeats the account."""
    telling = {each.account: each for each in records if each.account and (each.name or not each.active)}
    return tuple(telling[account] for account in sorted(telling))


def rewind(issue: Issue, moment: datetime | None = None) -> Issue:
    """Gives the issue as it stood at `moment` or, without one, as it was filed.

    Where the history is unknown, final values stand at any later moment, since they are the only labels there
    are. As filed they are blank, so that they never become features.
    """
    history = issue.history or ()
    kept = tuple(change for change in history if moment and change.when <= moment)
    comments = tuple(comment for comment in issue.comments if moment and comment.created <= moment)
    attachments = tuple(each for each in issue.attachments if each.created <= (moment or issue.created))
    if issue.history is None and moment is None:
        values: dict[str, Any] = dict.fromkeys(TEXT_FIELDS, "") | dict.fromkeys(LIST_FIELDS, ())
    else:
        values = _values_before(issue, history[len(kept) :])
    values |= _outcome_at(issue, moment, values.get("state", issue.state))
    if issue.asked_reporter and (moment is None or issue.asked_reporter > moment):
        values["asked_reporter"] = None
    if moment is None or issue.updated > moment:
        values["updated"] = max([issue.created, *(c.when for c in kept), *(c.created for c in comments)])
    if issue.people:  # or they would show who came to the issue later
        present = {issue.reporter, values.get("assignee", issue.assignee), *(comment.author for comment in comments)}
        present.update(change.who for change in kept)
        values["people"] = tuple(person for person in issue.people if person.account in present)
    return replace(
        issue, **values, comments=comments, attachments=attachments, history=None if issue.history is None else kept
    )


def as_reported(issue: Issue, until: datetime) -> Issue:
    """Gives the issue with its text, its reporter's follow-ups and its attachments as they stood at a moment.

    Its other fields are as filed. Anyone's edit of the text counts, as Jira keeps the first reporter on a clone.
    """
    text = rewind(issue, until) if issue.changes("summary", "description") else issue
    follow_ups = (c for c in issue.comments if c.created <= until and c.author == issue.reporter and not c.private)
    return replace(
        rewind(issue),
        summary=text.summary,
        description=text.description,
        comments=tuple(follow_ups) if issue.reporter else (),
        attachments=tuple(each for each in issue.attachments if each.created <= until),
    )


def with_excerpts(issue: Issue, read: Iterable[Attachment]) -> Issue:
    """Gives the issue with what came of reading these files. Nothing is kept of one that is gone or has been hidden."""
    by_id = {each.id: each for each in read}
    attachments = tuple(each.with_reading_of(by_id.get(each.id, each)) for each in issue.attachments)
    return replace(issue, attachments=attachments)


def same_issue(one: Issue, other: Issue) -> bool:
    """Tells whether two records with one id are of the same report, rather than from different trackers."""
    summaries = ({issue.summary, rewind(issue).summary} for issue in (one, other))
    return one.created == other.created or bool(set.intersection(*summaries))


def _values_before(issue: Issue, changes: Sequence[Change]) -> dict[str, Any]:
    """Undoes the issue's latest changes, newest first, and gives the earlier value of each field that they touched."""
    values: dict[str, Any] = {}
    for change in reversed(changes):
        values[change.field] = _undo(values.get(change.field, getattr(issue, change.field)), change)
    return values


def _outcome_at(issue: Issue, moment: datetime | None, state_by_history: str) -> dict[str, Any]:
    """Gives the fields to overwrite so that a rewound issue shows nothing of a resolution that came later."""
    resolved_later = moment is not None and issue.resolved is not None and issue.resolved > moment
    if moment is None or state_by_history == "open" or (resolved_later and not issue.changes("state")):
        return {"state": "open", "resolution": "", "resolved_at": None, "duplicate_of": ()}
    if resolved_later:  # it stood under an earlier resolution, whose duplicate target no tracker records
        return {"resolved_at": None, "duplicate_of": ()}
    return {}


def _undo(value: str | tuple[str, ...], change: Change) -> str | tuple[str, ...]:
    """Gives a field's value before a change. A list's only item may have been renamed since the change added it."""
    if isinstance(value, str):
        return change.removed
    renamed = change.added and change.added not in value and len(value) == 1 and change.field != "keywords"
    items = set() if renamed else set(value) - {change.added}
    return tuple(sorted(items | ({change.removed} - {""})))
