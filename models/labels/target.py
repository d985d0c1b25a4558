"""The three types of thing that a label head can predict: a place on a scale, a category, or a risk.

This module stays light, because every command reads it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Self

from connectors.issue import Issue
from models.labels.scales import Scale
from models.labels.spellings import values
from models.settings import ModelSettings

SETTLED = timedelta(days=90)  # by then an open issue's fields are as people want them
YES, NO = "yes", "no"

Classes = tuple[str, ...]  # usually one; none where it is blank or unknown; several where an issue has many components


@dataclass(frozen=True)
class Target(ABC):
    """What one head predicts, and which issues can teach it."""

    name: str
    _: KW_ONLY
    spoilt_by: tuple[str, ...] = ()  # the fields whose bulk edit makes an issue's label meaningless

    @abstractmethod
    def label(self, issue: Issue, now: datetime) -> Classes:
        """Gives the answer to learn from, which is empty while it is not yet known."""

    @abstractmethod
    def why_unknown(self, issue: Issue) -> str:
        """Says why an issue has no label, in words that can follow a count of such issues."""

    @abstractmethod
    def so_far(self, issue: Issue) -> Classes:
        """Gives what an earlier issue shows until now, as a precedent for a new one."""

    @abstractmethod
    def ended_as(self, issue: Issue) -> Classes:
        """Gives the answer that a prediction is scored against."""

    def value(self, issue: Issue) -> Classes:
        """Gives the classes that the issue's own field holds."""
        return ()

    def configured(self, settings: ModelSettings) -> Self:
        """Gives the target with a project's own names for its values."""
        return self

    def as_trained(self, scales: Mapping[str, Scale]) -> Self:
        """Gives the target with the names that a model knew when it was trained."""
        return self

    def can_propose(self, value: str, wording: Mapping[str, str], retired: Collection[str]) -> bool:
        """Tells whether a comment could ask for this class."""
        return False

    def to_explain(self, proposal: str | None) -> str | None:
        """Gives the class for which a prediction needs reasons."""
        return proposal

    def words_for(self, value: str) -> str:
        """Gives the words whose use in a report points to this class."""
        return ""

    @property
    def routine(self) -> str | None:
        """The class that is not worth proposing for a blank field."""
        return None

    @property
    def watched(self) -> str | None:
        """The class that people most need to hear of, whose chance is scored by AUC."""
        return None


@dataclass(frozen=True)
class FieldTarget(Target):
    """The value that one of an issue's fields will end with. `field` is the attribute of `Issue`."""

    field: str

    def label(self, issue: Issue, now: datetime) -> Classes:
        was_filled_in = any(not change.removed for change in issue.changes(self.field)[:1])
        is_settled = issue.state == "resolved" or now - issue.created >= SETTLED
        return self.value(issue) if is_settled or was_filled_in else ()

    def why_unknown(self, issue: Issue) -> str:
        if not getattr(issue, self.field):
            return f"have no {self.name} set"
        if not self.value(issue):
            return f"have a {self.name} that is mapped to no class"
        return f"are open and under {SETTLED.days} days old"

    def ended_as(self, issue: Issue) -> Classes:
        return self.value(issue)


@dataclass(frozen=True)
class Categorical(FieldTarget):
    """A field whose values have no order, such as the component. Each value is a class."""

    def value(self, issue: Issue) -> Classes:
        return values(issue, self.field)

    def so_far(self, issue: Issue) -> Classes:
        # Without a history its values are the final ones, which only its resolution dates.
        return self.value(issue) if issue.history is not None or issue.state == "resolved" else ()

    def can_propose(self, value: str, wording: Mapping[str, str], retired: Collection[str]) -> bool:
        return value not in retired

    def words_for(self, value: str) -> str:
        return value


@dataclass(frozen=True)
class Ordinal(FieldTarget):
    """A field whose values run from high to low, such as the severity. A scale sorts them into three classes."""

    scale: Scale
    setting: str = ""  # the project's setting that adds values to the scale

    def value(self, issue: Issue) -> Classes:
        name = self.scale.classify(getattr(issue, self.field))
        return (name,) if name else ()

    def so_far(self, issue: Issue) -> Classes:
        chosen = issue.state == "resolved" or issue.changes(self.field)  # an untouched default is nobody's choice yet
        return self.value(issue) if chosen else ()

    def configured(self, settings: ModelSettings) -> Self:
        return replace(self, scale=self.scale.with_values(getattr(settings, self.setting))) if self.setting else self

    def as_trained(self, scales: Mapping[str, Scale]) -> Self:
        return replace(self, scale=scales[self.name])

    def can_propose(self, value: str, wording: Mapping[str, str], retired: Collection[str]) -> bool:
        return value in wording

    @property
    def routine(self) -> str:
        return list(self.scale.classes)[1]

    @property
    def watched(self) -> str:
        return next(iter(self.scale.classes))


@dataclass(frozen=True)
class Risk(Target):
    """Tells whether something will happen to an issue. `happened` gives None while it is too soon to tell."""

    happened: Callable[[Issue, datetime], bool | None]
    needs_history: bool = True

    def label(self, issue: Issue, now: datetime) -> Classes:
        happened = self.happened(issue, now)
        return () if happened is None else (YES if happened else NO,)

    def why_unknown(self, issue: Issue) -> str:
        lacks_history = self.needs_history and issue.history is None
        return "came without their history" if lacks_history else "were not resolved long enough ago"

    def so_far(self, issue: Issue) -> Classes:
        return self.label(issue, datetime.max.replace(tzinfo=UTC))

    def ended_as(self, issue: Issue) -> Classes:
        return self.so_far(issue)

    def to_explain(self, proposal: str | None) -> str:
        return YES

    @property
    def watched(self) -> str:
        return YES
