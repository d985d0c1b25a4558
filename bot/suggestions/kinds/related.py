"""The rider that a fixed bug was much like this one: "Related: bug 3977, Stepping hangs (fixed)"."""

from bot.suggestions.kind import Finding, Json, Kind, Rider
from bot.suggestions.kinds.duplicate import PossibleDuplicate
from bot.suggestions.phrases import introduce
from bot.suggestions.situation import Situation
from connectors.note import Line
from models.triage import Triage


class Related(Rider):
    name = "related"

    def find(self, situation: Situation) -> Finding | None:
        for found in situation.triage.duplicates:
            if found.related and found.issue.is_fixed and situation.others.may_name(found.issue):
                return Finding(found.score, (found.issue.key,))
        return None

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        return [("Related: ", *introduce(situation.similar_issue(finding.values[0]), situation.others))]

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        return {"said": {"similar": list(said.values) if said else []}}

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, PossibleDuplicate)
