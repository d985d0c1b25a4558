"""The remark that people may close a report as invalid. A comment would be rude to say so, so only the page does."""

from bot.suggestions.kind import Concern, Finding, Json, Question, Remark
from bot.suggestions.situation import Situation
from models.labels.standard import NOT_A_BUG
from models.triage import Triage


class NotABug(Remark):
    name = NOT_A_BUG.name
    target = NOT_A_BUG
    concern = Concern("may not be a bug", 0.3)

    def find(self, situation: Situation) -> Finding | None:
        triage = situation.triage
        return Finding(triage.chance_of(NOT_A_BUG) or 0.5) if triage.is_doubtful else None

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        chance = triage.chance_of(NOT_A_BUG)
        return {self.name: chance and round(chance, 4)}

    def questions(self) -> dict[str, Question]:
        return {"not_a_bug_auc": Question("Telling which are closed as no bug (AUC)", "chance")}
