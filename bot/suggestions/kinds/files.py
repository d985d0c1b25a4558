"""The claim that the fix will change one of a few files: "Start looking in:"."""

from typing import TYPE_CHECKING
from urllib.parse import quote

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.kind import Claim, Finding, Json, Question
from bot.suggestions.phrases import cite, in_quotes
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import FileName, Line
from models.triage import SHOWN_FILES, Triage

if TYPE_CHECKING:
    from models.localization.ranking import LocatedFile, Reason

LEAST_BELIEF = 0.25  # in the shown files together; below it, they are a guess


class FilesToOpen(Claim):
    name = "files"
    placeholder = "$code"
    right_when = "Files to start in, one of which the fix changed"
    needs_fix = True
    can_go_quiet = False

    def find(self, situation: Situation) -> Finding | None:
        quality, best = situation.triage.quality, situation.triage.files[:SHOWN_FILES]
        if not situation.settings.show_files or not quality or quality.warn:
            return None
        if sum(file.score for file in best) < LEAST_BELIEF:
            return None
        paths = tuple(file.path for file in best if file.score >= best[0].score / 5 and _reason(file, situation))
        return Finding(quality.chance, paths) if paths else None

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        lines: list[Line] = [("Start looking in:",)]
        for file in situation.triage.files:
            if file.path in finding.values and (reason := _reason(file, situation)):
                detail = [cite(reason.issue, situation.others)] if reason.issue else in_quotes(reason.words)
                why = f" ({reason.text}", *([" ", *detail] if detail else []), ")"
                lines.append(("  ", FileName(file.path, _url(file, situation)), *why))
        return lines

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        places = triage.places
        best = [
            {"path": places[file.path].path, "repository": places[file.path].repository, "score": round(file.score, 4)}
            for file in triage.files
        ]
        return {"files": best, "said": {"files": [places[path].path for path in said.values] if said else []}}

    def judge(self, suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Verdict:
        if not (fixed := hindsight.fixed_files(issue)):
            return Verdict.UNDECIDED
        return Verdict.OVERRULED if fixed.isdisjoint(suggestion.values) else Verdict.FOLLOWED

    def questions(self) -> dict[str, Question]:
        return {
            "files_top1": Question("The fix changed the first file", "the most often fixed"),
            "files_top5": Question("The fix changed one of the first 5", "the most often fixed"),
        }


def _reason(file: LocatedFile, situation: Situation) -> Reason | None:
    """Gives the file's strongest reason that names no withheld issue. A file without one is not shown."""
    return next((each for each in file.reasons if not each.issue or situation.others.may_name(each.issue)), None)


def _url(file: LocatedFile, situation: Situation) -> str:
    place = situation.triage.places[file.path]
    pattern = situation.settings.file_urls.get(place.repository, "")
    return pattern.replace("{path}", quote(place.path)).replace("{commit}", place.commit)
