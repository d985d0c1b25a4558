"""One bug as the page shows it, and how much it needs a person's attention."""

from dataclasses import dataclass
from typing import Any

from bot.store.outbox import Entry
from bot.store.predictions import StoredTriage
from bot.suggestions.comment import BotComment
from bot.suggestions.registry import KINDS
from connectors.issue import Issue
from models.labels.target import Ordinal

GRAVE_WEIGHT = 2


@dataclass(frozen=True)
class Case:
    issue: Issue
    comment: BotComment  # as the live model would write it today
    entry: Entry | None  # what became of its real comment, if it was ever new to the bot
    written: StoredTriage | None  # and the triage behind that

    @property
    def concerns(self) -> dict[str, float]:
        """The words of each flag, with its weight. The heaviest comes first."""
        labels = self.comment.triage.labels
        weights = {
            f"likely {labels[name].target.watched} {name}": GRAVE_WEIGHT * chance
            for name, chance in self._chances_of_being_grave.items()
            if chance >= 0.5 and labels[name].skill.proven
        }
        for name, finding in self.comment.noticed.items():
            if concern := KINDS[name].concern:
                weights[concern.words] = concern.weight * finding.chance
        return dict(sorted(weights.items(), key=lambda pair: -pair[1]))

    @property
    def attention(self) -> float:
        """What the list is ordered by. Where nothing stands out, the chance of being grave still decides."""
        return sum(self.concerns.values()) + sum(self._chances_of_being_grave.values()) / 10

    def as_json(self) -> dict[str, Any]:
        own = {"summary": self.issue.summary, "attention": round(self.attention, 3), "concerns": list(self.concerns)}
        return self.comment.as_json() | own | {"state": self.entry and self.entry.state}

    @property
    def _chances_of_being_grave(self) -> dict[str, float]:
        """For each field with a scale, the chance that it ends in the highest class."""
        return {
            name: prediction.chances.get(prediction.target.watched, 0)
            for name, prediction in self.comment.triage.labels.items()
            if isinstance(prediction.target, Ordinal)
        }
