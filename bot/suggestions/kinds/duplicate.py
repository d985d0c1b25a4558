"""The claim that an earlier issue is the same bug: "Possible duplicate: bug 5120, Debugger hangs (open)"."""

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.kind import Claim, Concern, Finding, Json, Question
from bot.suggestions.phrases import introduce
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import Line
from models.triage import Triage


class PossibleDuplicate(Claim):
    name = "duplicate"
    concern = Concern("possible duplicate", 0.7)
    right_when = "A possible duplicate, which people then marked as one"

    def find(self, situation: Situation) -> Finding | None:
        for found in situation.triage.duplicates:
            if found.likely and situation.others.may_name(found.issue):
                return Finding(found.score, (found.issue.key,))
        return None

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        original = situation.similar_issue(finding.values[0]).issue
        return [("Possible duplicate: ", *introduce(original, situation.others))]

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        best = [{"issue": found.issue.key, "score": round(found.score, 4)} for found in triage.duplicates]
        return {"duplicates": best, "said": {"duplicate": said and said.values[0]}}

    def judge(self, suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Verdict:
        if hindsight.overlap(suggestion.values, hindsight.twins(issue)):
            return Verdict.FOLLOWED
        if issue.duplicate_of:
            return Verdict.OVERRULED
        if issue.resolution.lower() == "duplicate":  # Jira does not make people say of which issue
            return Verdict.UNCLEAR
        return Verdict.LEFT if issue.state == "resolved" else Verdict.UNDECIDED

    def questions(self) -> dict[str, Question]:
        return {"duplicate_top5": Question("A duplicate's original is in the first 5", "the 5 latest issues")}
