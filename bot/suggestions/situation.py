"""The plain facts from which a comment is written."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from connectors.issue import Issue, Person
from models.labels.spellings import values
from models.settings import Settings
from models.triage import Triage

if TYPE_CHECKING:
    from models.duplicates.model import Duplicate


class KindSettings(Settings):
    """The project's settings that the kinds themselves read. The configuration adds their checks."""

    hide_lines: tuple[str, ...] = ()
    show_files: bool = False
    file_urls: dict[str, str] = {}


@dataclass(frozen=True)
class OtherIssues:
    """What is known so far of the other issues that a comment may name, by their ids."""

    withheld: frozenset[str] = frozenset()  # these must not be named
    unquotable: frozenset[str] = frozenset()  # these may be named by their key alone
    fresh: Mapping[str, Issue] = field(default_factory=dict)  # as the tracker has just given them

    def latest(self, issue: Issue) -> Issue:
        return self.fresh.get(issue.id, issue)

    def may_name(self, issue: Issue) -> bool:
        return issue.id not in self.withheld

    def may_quote(self, issue: Issue) -> bool:
        return issue.id not in self.unquotable and not issue.is_invalid


@dataclass(frozen=True)
class People:
    """What the tracker has just said of people. It is asked only for a comment that will be posted."""

    records: Mapping[str, Person | None] = field(default_factory=dict)  # None for an account that cannot take the bug
    default_assignee: str = ""  # the account that stands for nobody on the bug

    @property
    def gone(self) -> set[str]:
        return {account for account, record in self.records.items() if not record or not record.active}


@dataclass(frozen=True)
class Situation:
    triage: Triage
    now: Issue  # the bug as it stands, which people may have changed since it was filed
    settings: KindSettings
    others: OtherIssues = field(default_factory=OtherIssues)
    people: People = field(default_factory=People)
    speaking: Collection[str] = ()  # the kinds that the comment has, once that is decided

    def is_decided(self, name: str) -> bool:
        """Tells whether anyone has touched a field since filing. It is then theirs, even if they put its value back."""
        return bool(self.now.changes(name)) or values(self.now, name) != values(self.triage.report.filed, name)

    def similar_issue(self, key: str) -> Duplicate:
        """Gives one of the issues that the triage found to be like this one."""
        return next(found for found in self.triage.duplicates if found.issue.key == key)
