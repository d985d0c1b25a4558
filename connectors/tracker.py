"""Defines what the bot needs from a tracker's client, and the steps that all clients share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Protocol

from connectors.errors import Refused, ServerFault, Unreadable
from connectors.issue import Attachment, Comment, Issue, Person

Json = dict[str, Any]
# What reading a record of the wrong shape raises.
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError, RecursionError)
# The `Issue` attributes that an `Edit` can fill.
FILLABLE = ("components", "severity", "priority", "assignee")


@dataclass(frozen=True)
class Site:
    """The settings that a client needs: where the tracker is, how to sign in, and what to read."""

    url: str
    token: str = field(default="", repr=False)
    user: str = ""
    auth: Literal["auto", "parameter", "header", "bearer"] = "auto"
    timeout: float = 60
    severity_field: str = ""
    components: tuple[str, ...] = ()  # with `jql`, the part of the project that is read
    jql: str = ""
    visibility: str = ""  # of the bot's comments: "private", "role:NAME" or "group:NAME"

    def covers(self, components: Iterable[str]) -> bool:
        """Tells whether an issue in these components is among those that are read."""
        return not self.components or not {*map(str.lower, self.components)}.isdisjoint(map(str.lower, components))


@dataclass(frozen=True)
class Vocabulary:
    """The values that a project's fields can have, which `bot init` and `bot doctor` check the mappings against.

    They come in the tracker's order, except for Jira's severities. A list that the account may not read is empty.
    """

    severities: list[str]
    priorities: list[str]
    statuses: dict[str, bool]  # to whether it ends an issue
    resolutions: list[str]
    kinds: list[str]
    components: list[str]
    custom_fields: dict[str, str]  # id to name


@dataclass(frozen=True)
class Choices:
    """The values that an issue can be given today. A field is empty where the tracker does not tell."""

    components: tuple[str, ...] = ()
    severity: tuple[str, ...] = ()
    priority: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rights:
    """What the bot's account may do in a project. A right is None where the tracker does not tell."""

    comment: bool | None
    edit: bool | None
    assign: bool | None


@dataclass(frozen=True)
class Edit:
    """A change that the bot makes to an issue.

    `fields` maps blank `FILLABLE` attributes to their new values; that of "assignee" is an account. `tags` are added
    as Jira labels or Bugzilla whiteboard tags.
    """

    fields: dict[str, str]
    tags: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.fields or self.tags)

    def steps(self) -> list[Edit]:
        """Splits it into edits that a tracker makes or refuses as a whole. An assignment is one by itself, and last."""
        others = {name: value for name, value in self.fields.items() if name != "assignee"}
        assignment = {name: value for name, value in self.fields.items() if name == "assignee"}
        return [step for step in (Edit(others, self.tags), Edit(assignment, ())) if step]


@dataclass(frozen=True)
class Page:
    """One batch of the issues that `Tracker.changed` finds."""

    issues: list[Issue]
    unreadable: dict[str, str]  # id to the reason
    resume: str  # continues an interrupted scan after this page


class Tracker(Protocol):
    """A client for one project on one tracker. Its methods raise a `TrackerError` when a request fails."""

    signed_in: bool  # whether the site has a token; without one the client is anonymous and can only read
    account: str | None  # the bot's own, as issues name it, where the tracker tells
    keys: tuple[str, ...]  # the project's present key or name, then any earlier ones that the tracker remembers

    def check_in(self) -> datetime:
        """Verifies the credentials and the project, and gives the tracker's own time. Call it before the others."""

    def projects(self) -> dict[str, str]:
        """Maps the key of each project that the account sees to its name. This alone needs no `check_in`."""

    def vocabulary(self) -> Vocabulary: ...

    def rights(self) -> Rights: ...

    def changed(self, since: datetime | None, resume: str = "") -> Iterator[Page]:
        """Gives the issues that changed at or after `since`, each with its comments and history.

        Without `since` it gives all of them. `resume` is that of the last page of an interrupted scan.
        """

    def listing(self, dated: bool = False) -> dict[str, datetime | None]:
        """Lists the id of every issue that a search finds, to show which ones have appeared or gone.

        Each id maps to the time of the issue's last change. Where that is costly it is None, unless `dated` is set.
        """

    def read(self, id: str) -> Issue | None:
        """Fetches one issue as it is right now, whereas a search may lag.

        It gives None where the issue is deleted, hidden or outside the project, and raises `Unreadable` for a fault of
        this issue alone.
        """

    def has_left(self, id: str) -> bool:
        """Tells whether the tracker says that the issue is deleted, or outside the project or its `components`."""

    def anyone_may_read(self, id: str) -> bool:
        """Tells whether the issue can be read without signing in."""

    def download(self, attachment: Attachment) -> bytes:
        """Fetches a `readable` attachment, in one request to the tracker's own address that follows no redirect.

        It raises `Refused` where another try would not help: the file is gone, hidden or not of its stated size.
        """

    def choices(self) -> Choices: ...

    def assignable(self, issue: Issue, account: str) -> Person | None:
        """Gives the account's record as it is now, or None if it is gone, is disabled or cannot take the issue.

        Where the bot may not ask who can take an issue, any active account passes. Where it may not even read the
        account's record, this raises `Refused`, which says nothing about the account.
        """

    def default_assignee(self, issue: Issue) -> str:
        """Gives the assignee that stands for nobody on this issue: on Bugzilla its component's default, or else ""."""

    def is_own(self, account: str) -> bool:
        """Tells whether `account` is the one that the bot is signed in as."""

    def own_comment(self, issue: Issue) -> Comment | None:
        """Finds the bot's comment on an issue: one by its account that carries its marker."""

    def reword(self, issue: Issue, comment: Comment, text: str) -> None:
        """Replaces the text of the bot's own comment. It raises `Refused` where the tracker does not allow that."""

    def post(self, issue: Issue, text: str) -> str:
        """Adds a comment to an issue, and gives the comment's id. It sends one request, which is never repeated."""

    def edit(self, issue: Issue, step: Edit) -> None:
        """Makes one of an edit's `steps`, with one write that is never repeated."""


def moment(text: str) -> datetime:
    """Parses an ISO 8601 time into UTC. A time that states no zone is taken as UTC."""
    parsed = datetime.fromisoformat(text)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def attachment_id(record: Json) -> str:
    """Reads an attachment's id, which goes into an address and so must be a number. It is empty if there is none."""
    id = str(record.get("id", ""))
    return id if id.isdecimal() else ""


def page_of(records: Iterable[Json], parse: Callable[[Json], Issue | None], resume: str) -> Page:
    """Parses a search's records into a page, so that a malformed one is reported and does not stop the others.

    `parse` gives None for an issue that has vanished.
    """
    issues, unreadable = list[Issue](), {}
    for record in records:
        try:
            issues += filter(None, [parse(record)])
        except MALFORMED as error:
            unreadable[str(record.get("id"))] = describe(error)
        except Unreadable as error:
            unreadable[str(record.get("id"))] = str(error)
    return Page(issues, unreadable, resume)


def read_alone(read: Callable[[], Issue | None], probe: Callable[[], object]) -> Issue | None:
    """Reads one issue, and raises `Unreadable` if the fault is that issue's alone.

    `probe` sends a request that only an outage fails, which tells the two apart.
    """
    try:
        return read()
    except MALFORMED as error:
        reason = describe(error)
    except (Refused, ServerFault) as error:
        reason = str(error)
    probe()
    raise Unreadable(reason)


def describe(error: Exception) -> str:
    """Says what is wrong with a record whose parsing raised one of the `MALFORMED` errors."""
    return f"it has no {error} field" if isinstance(error, KeyError) else f"it is malformed ({error})"
