"""The claim that the fix will change one of a few files: "Start looking in:"."""

from typing import TYPE_CHECKING
from urllib.parse import quote

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.kind import Claim, Finding, Json, Kind, Question
from bot.suggestions.kinds.function import FunctionToRead
from bot.suggestions.kinds.warning import VagueReport
from bot.suggestions.phrases import cite, in_quotes
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import FileName, Line, Quote, Span
from models.triage import Triage

if TYPE_CHECKING:
    from models.localization.ranking import LocatedFile
    from models.localization.reasons import Reason


class FilesToOpen(Claim):
    name = "files"
    placeholder = "$code"
    right_when = "Files to start in, one of which the fix changed"
    needs_fix = True

    def find(self, situation: Situation) -> Finding | None:
        triage, start = situation.triage, situation.triage.start
        if not situation.settings.show_files or not start or not triage.has_substance:
            return None
        return Finding(start.chance, tuple(file.path for file in start.files))

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        files = (file for file in situation.triage.files if file.path in finding.values)
        lines = [("  ", *_where(file, situation), *_why(file, situation)) for file in files]
        return [("Start looking in:",), *lines]

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, VagueReport)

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
            "other_files_top5": Question("The same, for a fix that changed no code", "the most often fixed"),
        }


def _reason(file: LocatedFile, situation: Situation) -> Reason | None:
    """Gives the file's strongest reason that names no withheld issue, if it has one."""
    return next((each for each in file.reasons if not each.issue or situation.others.may_name(each.issue)), None)


def _why(file: LocatedFile, situation: Situation) -> list[Span]:
    if not (reason := _reason(file, situation)):
        return []
    detail: list[Span] = [cite(reason.issue, situation.others)] if reason.issue else in_quotes(reason.words)
    return [f" ({reason.text}", *([" ", *detail] if detail else []), ")"]


def _where(file: LocatedFile, situation: Situation) -> list[Span]:
    """Names a file, and the function in it if the comment claims one."""
    start = situation.triage.start
    function = start.function if start and FunctionToRead.name in situation.speaking else None
    if not function or function.path != file.path:
        return [FileName(file.path, _url(file, situation))]
    line = function.first_line
    return [FileName(file.path, _url(file, situation, line)), ", ", Quote(function.name), f" at line {line}"]


def _url(file: LocatedFile, situation: Situation, line: int | None = None) -> str:
    """Fills in the repository's pattern. Where that has no place for the line, it is added as most code hosts want."""
    place = situation.triage.places[file.path]
    pattern = situation.settings.file_urls.get(place.repository, "")
    if line and pattern and "{line}" not in pattern and "#" not in pattern:
        pattern += "#L{line}"
    pattern = pattern.replace("{line}", str(line or 1)).replace("{commit}", place.commit)
    return pattern.replace("{path}", quote(place.path))
