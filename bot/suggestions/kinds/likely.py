"""The rider that hints at a change too unsure to propose: "Perhaps severity major (40%, usually 6%)"."""

from bot.suggestions.kind import Finding, Kind, Rider
from bot.suggestions.kinds.warning import VagueReport
from bot.suggestions.phrases import percent, reason_for
from bot.suggestions.situation import Situation
from connectors.note import Line, Quote
from models.labels.target import FieldTarget


class Likely(Rider):
    """It gives one hint at most, the likeliest. Its finding holds the name of that label."""

    name = "likely"

    def find(self, situation: Situation) -> Finding | None:
        hints = [
            Finding(prediction.chances[prediction.hint], (name,))
            for name, prediction in situation.triage.labels.items()
            if isinstance(prediction.target, FieldTarget)
            and prediction.hint
            and name not in situation.settings.hide_lines
            and not situation.is_decided(prediction.target.field)
        ]
        return max(hints, key=lambda hint: hint.chance) if hints and situation.triage.has_substance else None

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        (name,) = finding.values
        prediction = situation.triage.labels[name]
        value = prediction.hint or ""
        chances = f" ({percent(finding.chance)}, usually {percent(prediction.usual[value])})"
        wording = Quote(prediction.wording.get(value, value))
        return [(f"Perhaps {name} ", wording, chances, *reason_for(prediction, situation.others))]

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, VagueReport)
