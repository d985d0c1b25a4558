"""The rider that says how fields will probably end, where no change is proposed: "Likely priority P3 (91%)"."""

from bot.suggestions.kind import Finding, Kind, Rider
from bot.suggestions.kinds.label_change import LabelChange
from bot.suggestions.phrases import joined, percent
from bot.suggestions.situation import Situation
from connectors.note import Line, Quote, Span
from models.labels.target import Ordinal


class Likely(Rider):
    name = "likely"

    def find(self, situation: Situation) -> Finding | None:
        chances = {
            name: prediction.chances[prediction.likely]
            for name, prediction in situation.triage.labels.items()
            if isinstance(prediction.target, Ordinal)
            and prediction.likely
            and name not in situation.settings.hide_lines
            and not situation.is_decided(prediction.target.field)
        }
        return Finding(min(chances.values()), tuple(chances)) if chances else None

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        parts: list[list[Span]] = [
            [f"{name} ", Quote(prediction.wording[value]), f" ({percent(prediction.chances[value])})"]
            for name, prediction in situation.triage.labels.items()
            if name in finding.values and (value := prediction.likely)
        ]
        return [("Likely ", *joined(parts, ", "))]

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, LabelChange)
