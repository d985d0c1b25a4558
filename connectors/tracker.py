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

    def changed(self, since: datetime | None, resume: str = "") -> Iterator[Page]:
        """Whole issues that changed at or after `since`."""

    def ids(self) -> set[str]:
        """Every issue that a search finds."""

    def read(self, id: str) -> Issue | None:
        """The issue right now, not through search. None where it is deleted, hidden or in another project."""

    def active_components(self) -> set[str]:
        """Those that an issue can be moved to. Empty where the tracker does not tell."""

    def own_comment(self, issue: Issue) -> Comment | None:
        """A comment by this account that carries the bot's marker."""

    def post(self, issue: Issue, text: str) -> str:
        """Sends one request, never repeated, and gives the comment's id."""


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
