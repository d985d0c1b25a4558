"""The rider that earlier issues are much like this one: "Similar: bug 3977, Stepping hangs (fixed)"."""

from bot.suggestions.kind import Finding, Json, Kind, Rider
from bot.suggestions.kinds.duplicate import PossibleDuplicate
from bot.suggestions.phrases import introduce
from bot.suggestions.situation import Situation
from connectors.note import Line
from models.triage import Triage

MOST_ISSUES = 3


class Related(Rider):
    name = "related"

    def find(self, situation: Situation) -> Finding | None:
        similar = sorted(
            (each for each in situation.triage.duplicates if each.related), key=lambda each: not each.shares
        )
        shown = [found for found in similar if situation.others.may_name(found.issue)][:MOST_ISSUES]
        return (
            Finding(max(found.score for found in shown), tuple(found.issue.key for found in shown)) if shown else None
        )

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        lines: list[Line] = []
        for found in map(situation.similar_issue, finding.values):
            may_tell = found.shares and situation.others.may_quote(situation.others.latest(found.issue))
            shared = f", with the same {found.shares}" if may_tell else ""
            lines.append(("Similar: ", *introduce(found.issue, situation.others), shared))
        return lines

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        return {"said": {"similar": list(said.values) if said else []}}

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, PossibleDuplicate)
