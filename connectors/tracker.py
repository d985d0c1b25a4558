"""What the bot needs from a tracker."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Protocol

from connectors.issue import Comment, Issue

Json = dict[str, Any]
# What reading a record of the wrong shape raises.
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError, RecursionError)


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

    def covers(self, issue: Issue) -> bool:
        return not self.components or not {*map(str.lower, self.components)}.isdisjoint(
            map(str.lower, issue.components)
        )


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

    account: str | None  # the bot's own, as issues name it, where the tracker tells

    def check_in(self) -> datetime:
        """Verifies the credentials and the project, and gives the tracker's own time."""

    def projects(self) -> dict[str, str]:
        """The key and name of each that the account sees. This alone needs no `check_in`."""

    def vocabulary(self) -> Vocabulary: ...

    def rights(self) -> Rights: ...

    def changed(self, since: datetime | None, resume: str = "") -> Iterator[Page]:
        """Whole issues that changed at or after `since`."""

    def ids(self) -> set[str]:
        """Every issue that a search finds."""

    def read(self, id: str) -> Issue | None:
        """The issue right now, not through search. None where it is deleted, hidden or outside the project."""

    def active_components(self) -> set[str]:
        """Those that an issue can be moved to. Empty where the tracker does not tell."""

    def own_comment(self, issue: Issue) -> Comment | None:
        """A comment by this account that carries the bot's marker."""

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
    return Page(issues, unreadable, resume)


def describe(error: Exception) -> str:
    return f"it has no {error} field" if isinstance(error, KeyError) else f"it is malformed ({error})"
