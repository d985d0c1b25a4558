"""The claim that the fix will change one function of a file that is named: "StepHandler.cs, StepOver at line 212"."""

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.kind import Claim, Finding, Json, Question
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import Line
from models.triage import Triage


class FunctionToRead(Claim):
    """Its finding holds the file's path and the function's name. It is worded on its file's line."""

    name = "function"
    placeholder = "$code"
    right_when = "A function to start in, which the fix changed"
    needs_fix = True
    part_of = "files"

    def find(self, situation: Situation) -> Finding | None:
        start = situation.triage.start
        if not start or not start.function:
            return None
        return Finding(start.function_chance, (start.function.path, start.function.name))

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        return []

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        best = [
            {
                "path": triage.places[function.path].path,
                "repository": triage.places[function.path].repository,
                "name": function.name,
                "lines": [function.first_line, function.last_line],
                "score": round(function.score, 4),
            }
            for function in triage.functions
        ]
        return {"functions": best, "said": {"function": said and said.values[1]}}

    def judge(self, suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Verdict:
        if not hindsight.functions or not hindsight.fixed_files(issue):
            return Verdict.UNDECIDED
        path, name = suggestion.values
        return Verdict.FOLLOWED if name in hindsight.fixed_functions(issue, path) else Verdict.OVERRULED

    def questions(self) -> dict[str, Question]:
        return {
            "functions_top1": Question("The fix changed the first function", "the most often fixed"),
            "functions_top5": Question("The fix changed one of the first 5 functions", "the most often fixed"),
        }
