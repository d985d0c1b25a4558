"""The claim that a field should have another value: "Component: Debugger rather than General (78%)"."""

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.kind import Claim, Concern, Finding, Json, Kind, Question
from bot.suggestions.kinds.warning import VagueReport
from bot.suggestions.phrases import percent, reason_for
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import Line, Quote, Span
from connectors.tracker import FILLABLE
from models.labels.scales import plain_value
from models.labels.spellings import values
from models.labels.target import FieldTarget
from models.triage import Triage


class LabelChange(Claim):
    target: FieldTarget

    def __init__(self, target: FieldTarget, weight: float = 1) -> None:
        self.name, self.target = target.name, target
        self.concern = Concern(f"{target.name} looks wrong", weight)
        self.right_when = f"A change of {target.name}, which people then made"
        self.fills = target.field if target.field in FILLABLE else ""

    def find(self, situation: Situation) -> Finding | None:
        prediction = situation.triage.labels.get(self.name)
        if not prediction or not prediction.proposal or situation.is_decided(self.target.field):
            return None
        finding = Finding(prediction.chances[prediction.proposal], (prediction.proposal,))
        return finding if situation.triage.has_substance else None

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, VagueReport)

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        prediction, (value,) = situation.triage.labels[self.name], finding.values
        line: list[Span] = [f"{self.name.capitalize()}: ", Quote(prediction.wording.get(value, value))]
        if filed := values(situation.triage.report.filed, self.target.field):
            line += [" rather than ", Quote(", ".join(filed))]
        return [(*line, f" ({percent(finding.chance)})", *reason_for(prediction, situation.others))]

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        prediction = triage.labels.get(self.name)
        chances = prediction and {value: round(chance, 4) for value, chance in prediction.chances.items()}
        return {self.name: chances, "advice": {self.name: said.values[0]} if said else {}}

    def judge(self, suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Verdict:
        field = self.target.field
        if hindsight.overlap(suggestion.values, self.target.configured(hindsight.settings).value(issue)):
            return Verdict.FOLLOWED
        # Without a history every field counts as filed blank, so any value was someone's choice.
        if issue.changes(field) or (issue.history is None and values(issue, field)):
            return Verdict.OVERRULED
        if not values(issue, field) and not suggestion.applied:  # a blank is no answer
            return Verdict.UNCLEAR
        return Verdict.LEFT if issue.state == "resolved" else Verdict.UNDECIDED

    def value_to_fill(self, finding: Finding, triage: Triage) -> str:
        wording, (value,) = triage.labels[self.name].wording, finding.values
        return plain_value(wording[value]) if value in wording else value

    def questions(self) -> dict[str, Question]:
        name = self.name
        return {
            f"{name}_right": Question(f"The {name} is right, following the bot", "as filed"),
            f"{name}_top1": Question(f"For a blank or misfiled {name}, the first guess is right", "the commonest"),
            f"{name}_auc": Question(f"Telling which end in the highest class of {name} (AUC)", "chance"),
        }
