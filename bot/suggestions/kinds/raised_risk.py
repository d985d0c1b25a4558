"""The rider that a risk is well above the usual: "Reopen risk: 3 times this project's usual 8%"."""

from bot.suggestions.kind import Concern, Finding, Json, Kind, Question, Rider
from bot.suggestions.kinds.warning import VagueReport
from bot.suggestions.phrases import percent, reason_for
from bot.suggestions.situation import Situation
from connectors.note import Line
from models.labels.target import YES, Risk
from models.triage import Triage

LEAST_RATIO = 2  # to the usual rate
LEAST_RISE = 0.1  # above it


class RaisedRisk(Rider):
    def __init__(self, target: Risk, title: str, event: str, weight: float) -> None:
        """Makes the rider for one risk, which a comment calls "`title` risk" and the page "may be `event`"."""
        self.name, self.target, self._title, self._event = target.name, target, title, event
        self.concern = Concern(f"may be {event}", weight)

    def find(self, situation: Situation) -> Finding | None:
        prediction = situation.triage.labels.get(self.name)
        if not prediction or not prediction.skill.proven:
            return None
        chance, usual = prediction.chances[YES], prediction.usual[YES]
        return Finding(chance) if chance / usual >= LEAST_RATIO and chance - usual >= LEAST_RISE else None

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        prediction = situation.triage.labels[self.name]
        usual = prediction.usual[YES]
        risk = f"{self._title} risk: {round(finding.chance / usual, 1):g} times this project's usual {percent(usual)}"
        return [(risk, *reason_for(prediction, situation.others))]

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        prediction = triage.labels.get(self.name)
        chance = prediction and round(prediction.chances[YES], 4)
        return {self.name: chance, "said": {"risks": [self.name] if said else []}}

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, VagueReport)  # which speaks to the reporter, who has no use for a risk

    def questions(self) -> dict[str, Question]:
        return {f"{self.name}_auc": Question(f"Telling which are {self._event} (AUC)", "chance")}
