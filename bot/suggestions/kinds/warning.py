"""The claim that nobody can act on a report as it stands, with what its reporter could add."""

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.kind import Claim, Concern, Finding, Json, Kind, Question
from bot.suggestions.kinds.duplicate import PossibleDuplicate
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import Line
from models.labels.standard import INCOMPLETE, needed_warning
from models.triage import Triage

MOST_REQUESTS = 2


class VagueReport(Claim):
    """Its finding holds the files that were ranked first, because it is also right if the fix changes none of them."""

    name = "warning"
    target = INCOMPLETE
    placeholder = "$code"
    concern = Concern("too vague", 0.5)
    right_when = "The warning, where the report proved incomplete or did not lead to the code"
    needs_fix = True

    def find(self, situation: Situation) -> Finding | None:
        triage = situation.triage
        if not triage.vagueness.warn or triage.repeats_invalid:
            return None
        return Finding(triage.vagueness.chance, tuple(file.path for file in triage.files))

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        requests = "; ".join(situation.triage.vagueness.requests[:MOST_REQUESTS])
        return [("This report may not be enough to find the problem.",), (f"It would help to add: {requests}.",)]

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, PossibleDuplicate)  # the original has the details

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        chances = {"query_quality": triage.query_quality, "incomplete": triage.chance_of(INCOMPLETE)}
        return {name: chance and round(chance, 4) for name, chance in chances.items()} | {
            "said": {"warning": bool(said)}
        }

    def judge(self, suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Verdict:
        needed = needed_warning(issue, suggestion.values, hindsight.fixed_files(issue))
        if needed is None:
            return Verdict.UNCLEAR if issue.state == "resolved" else Verdict.UNDECIDED
        if not needed and issue.is_fixed and hindsight.fixing_commits is None:
            return Verdict.UNDECIDED  # until the next retrain has looked for its fix
        return Verdict.FOLLOWED if needed else Verdict.OVERRULED

    def questions(self) -> dict[str, Question]:
        return {
            "incomplete_auc": Question("Telling which reports prove incomplete (AUC)", "chance"),
            "quality_auc": Question("Telling which reports lead to the code (AUC)", "chance"),
        }
