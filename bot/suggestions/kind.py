"""What each kind of suggestion provides, so that nothing else in the bot needs to know any kind by name.

Finding and wording are pure: they read a `Situation`, and never the store or the network. Every command imports
the kinds, so they leave NumPy and the models to be imported where they are used.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import Line
from models.labels.target import Target
from models.triage import Triage

Json = dict[str, Any]


@dataclass(frozen=True)
class Finding:
    """Something that a kind has to say about one bug."""

    chance: float  # which `thresholds` and `apply` rules go by
    values: tuple[str, ...] = ()  # what it names, such as a class, issues' keys or paths; a claim is judged by these


class Concern(NamedTuple):
    """How the page flags a finding. The bugs whose flags weigh most, each times its chance, are listed first."""

    words: str
    weight: float


class Question(NamedTuple):
    """How the report words a figure, and the trivial answer that it stands beside."""

    words: str
    trivial: str


class Kind(ABC):
    """One kind of thing that a comment can say. Subclass `Claim`, `Rider` or `Remark`, and add it to the registry."""

    name: str  # in settings, JSON and the scorecard
    placeholder: Literal["$findings", "$code"] = "$findings"  # where its lines go in `comment_template`
    part_of = ""  # the kind whose lines hold its words, and without which it is left out
    concern: Concern | None = None
    target: Target | None = None  # what a head must be trained to predict for it

    @abstractmethod
    def find(self, situation: Situation) -> Finding | None:
        """Gives what there is to say, if anything. Hidden lines, thresholds and quiet kinds are dealt with later."""

    @abstractmethod
    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        """Gives the comment's lines. Text that someone else wrote goes in a `Quote`."""

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        """Gives this kind's part of `suggest --json`. The parts' objects are merged, and their lists joined."""
        return {"said": {self.name: list(said.values) if said else []}}

    def gives_way_to(self, other: Kind) -> bool:
        """Tells whether it is left out of a comment in which that kind speaks."""
        return False

    def accounts(self, finding: Finding) -> tuple[str, ...]:
        """Gives the people that its lines name. The tracker is asked about each before the comment is posted."""
        return ()

    def questions(self) -> Mapping[str, Question]:
        """Gives the figures of `bot evaluate` that the report shows for this kind, by their names."""
        return {}


class Rider(Kind):
    """A kind that gives background. It joins a comment that has a claim, and never causes one."""


class Remark(Kind):
    """A kind that only the page shows."""

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        return []


class Claim(Kind):
    """A kind that can be right or wrong. The scorecard, `evaluate` and `report` all go by its `judge`."""

    right_when: str  # the report's words for such a claim that was right
    needs_fix = False  # the commits that fix the bug may settle it, however long they take
    fills = ""  # the field of `Issue` that an `apply` rule without a tag fills in

    @abstractmethod
    def judge(self, suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Verdict:
        """Tells what people did about a suggestion. `issue` is as it stands, without the bot's own changes."""

    def may_fill(self, situation: Situation) -> bool:
        """Tells whether the field is blank."""
        return not getattr(situation.now, self.fills)

    def chance_to_fill(self, finding: Finding, triage: Triage) -> float:
        """Gives the chance that the value to fill in is right, which a rule's `above` goes by."""
        return finding.chance

    def word_value(self, value: str, situation: Situation) -> str:
        """Gives a value that was filled in as the comment states it."""
        return value

    def value_to_fill(self, finding: Finding, triage: Triage) -> str:
        """Gives the finding as a value that the tracker accepts in the field."""
        return finding.values[0]
