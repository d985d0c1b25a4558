"""The claim that a report is too vague to lead to the code, with what its reporter could add."""

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.kind import Claim, Concern, Finding, Json, Question
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import Line
from models.triage import Triage

MOST_REQUESTS = 2


class VagueReport(Claim):
    """Its finding holds the files that were ranked first, and it is right if the fix changes none of them."""

    name = "warning"
    placeholder = "$code"
    concern = Concern("too vague", 0.5)
    right_when = "The warning, where no fixed file was in the first 20"
    compared_with = "missed_otherwise"
    needs_fix = True
    can_go_quiet = False

    def find(self, situation: Situation) -> Finding | None:
        from models.quality.completeness import still_lacking

        triage, quality = situation.triage, situation.triage.quality
        if not quality or not quality.warn or not quality.lacking:
            return None
        # Once the reporter has followed up with something that was lacking, the estimate is out of date.
        if still_lacking(quality.lacking, situation.now) != list(quality.lacking):
            return None
        return Finding(1 - quality.chance, tuple(file.path for file in triage.files))

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        from models.quality.completeness import ITEMS

        quality = situation.triage.quality
        assert quality
        requests = "; ".join(ITEMS[name].request for name in quality.lacking[:MOST_REQUESTS])
        return [
            (f"This report may not be enough to find the code{_odds(quality.chance)}.",),
            (f"It would help to add: {requests}.",),
        ]

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        return {"query_quality": triage.quality and round(triage.quality.chance, 4), "said": {"warning": bool(said)}}

    def judge(self, suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Verdict:
        if not (fixed := hindsight.fixed_files(issue)):
            return Verdict.UNDECIDED
        return Verdict.FOLLOWED if fixed.isdisjoint(suggestion.values) else Verdict.OVERRULED

    def questions(self) -> dict[str, Question]:
        return {"quality_auc": Question("Telling which reports lead to the code (AUC)", "chance")}


def _odds(chance: float) -> str:
    """Words the chance of finding the code. Odds above even would only puzzle the reader of a warning."""
    if chance < 0.1:
        return " (less than a 1 in 10 chance)"
    return f" (about a 1 in {round(1 / chance)} chance)" if chance < 0.55 else ""
