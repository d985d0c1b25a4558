"""What the bot needs from a tracker."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Protocol

from connectors.errors import Refused, ServerFault, Unreadable
from connectors.issue import Comment, Issue

Json = dict[str, Any]
# What reading a record of the wrong shape raises.
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError, RecursionError)
# The `Issue` attributes that an `Edit` can fill.
FILLABLE = ("components", "severity", "priority")


@dataclass(frozen=True)
class Site:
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
        """Whether an issue in these components is among those that are read."""
        return not self.components or not {*map(str.lower, self.components)}.isdisjoint(map(str.lower, components))


@dataclass(frozen=True)
class Vocabulary:
    """A project's values, in the tracker's order but for Jira's severities. What is kept from the account is empty."""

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
    """None where the tracker does not tell."""

    comment: bool | None
    edit: bool | None


@dataclass(frozen=True)
class Edit:
    """Values for blank fields, by `Issue` attribute, and Jira labels or Bugzilla whiteboard tags to add."""

    fields: dict[str, str]
    tags: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.fields or self.tags)


@dataclass(frozen=True)
class Page:
    issues: list[Issue]
    unreadable: dict[str, str]  # id to the reason
    resume: str  # continues an interrupted scan after this page


class Tracker(Protocol):
    """One project on one tracker."""

    signed_in: bool  # whether the site has a token; without one the client is anonymous and can only read
    account: str | None  # the bot's own, as issues name it, where the tracker tells
    keys: tuple[str, ...]  # the project's present key or name, then any earlier ones that the tracker remembers

    def check_in(self) -> datetime:
        """Verifies the credentials and the project, and gives the tracker's own time."""

    def projects(self) -> dict[str, str]:
        """The key and name of each that the account sees. This alone needs no `check_in`."""

    def vocabulary(self) -> Vocabulary: ...

    def rights(self) -> Rights: ...

    def changed(self, since: datetime | None, resume: str = "") -> Iterator[Page]:
        """Whole issues that changed at or after `since`."""

    def listing(self, dated: bool = False) -> dict[str, datetime | None]:
        """The id of every issue that a search finds, with when it last changed if that is cheap, or `dated`."""

    def read(self, id: str) -> Issue | None:
        """The issue right now, not through search. None where it is deleted, hidden or outside the project.

        It raises `Unreadable` for a fault of this issue alone.
        """

    def has_left(self, id: str) -> bool:
        """Whether the tracker says outright that the issue is deleted, or outside the project or its `components`."""

    def anyone_may_read(self, id: str) -> bool:
        """Whether the issue can be read without signing in."""

    def choices(self) -> Choices: ...

    def is_own(self, account: str) -> bool:
        """Whether it is the account that the bot is signed in as."""

    def own_comment(self, issue: Issue) -> Comment | None:
        """A comment by this account that carries the bot's marker."""

    def reword(self, issue: Issue, comment: Comment, text: str) -> None:
        """Replaces the text of the bot's own comment. It raises `Refused` where the tracker does not allow that."""

    def post(self, issue: Issue, text: str) -> str:
        """Sends one request, never repeated, and gives the comment's id."""

    def edit(self, issue: Issue, edit: Edit) -> None:
        """Sends one request, never repeated."""


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def page_of(records: Iterable[Json], parse: Callable[[Json], Issue | None], resume: str) -> Page:
    """One malformed record does not stop the others. `parse` gives None for an issue that has vanished."""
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
    """Reads one issue, and tells its own fault from an outage: `probe` is a request that only an outage fails."""
    try:
        return read()
    except MALFORMED as error:
        reason = describe(error)
    except (Refused, ServerFault) as error:
        reason = str(error)
    probe()
    raise Unreadable(reason)


def describe(error: Exception) -> str:
    return f"it has no {error} field" if isinstance(error, KeyError) else f"it is malformed ({error})"
