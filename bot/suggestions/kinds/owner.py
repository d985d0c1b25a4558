"""The claim that one of two people will take the bug: "Possible owner: Ann Lee (fixed bug 4121)"."""

from typing import TYPE_CHECKING

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.kind import Claim, Finding, Json, Kind, Question
from bot.suggestions.kinds.warning import VagueReport
from bot.suggestions.phrases import cite, joined
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.note import Line, Quote, Span
from models.owners.accounts import owner_of, safe_name
from models.triage import Triage

if TYPE_CHECKING:
    from models.owners.reasons import Reason

MOST_REASONS = 2


class PossibleOwner(Claim):
    """Its finding holds the accounts of those named, the likelier first. Only that one is ever assigned."""

    name = "owner"
    right_when = "One or two possible owners, one of whom then took the bug"
    fills = "assignee"

    def find(self, situation: Situation) -> Finding | None:
        ownership = situation.triage.ownership
        if not ownership or not situation.triage.has_substance or not _wants_owner(situation):
            return None
        named = ownership.leading(without=situation.people.gone)
        if not named or (chance := ownership.chance(named)) < ownership.claim.threshold:
            return None
        return Finding(chance, tuple(owner.account for owner in named))

    def gives_way_to(self, other: Kind) -> bool:
        return isinstance(other, VagueReport)

    def accounts(self, finding: Finding) -> tuple[str, ...]:
        return finding.values

    def word(self, finding: Finding, situation: Situation) -> list[Line]:
        owners = (owner for owner in situation.triage.owners if owner.account in finding.values)
        people = [[Quote(self.word_value(each.account, situation)), *_why(each.reasons, situation)] for each in owners]
        return [("Possible owner: ", *joined(people, " or "))]

    def word_value(self, value: str, situation: Situation) -> str:
        """Gives the person's present display name, or else the one that was last stored."""
        stored = next((owner.name for owner in situation.triage.owners if owner.account == value), "")
        present = situation.people.records.get(value)
        return safe_name(value, present.name if present and present.name else stored) or stored or "its likely owner"

    def as_json(self, triage: Triage, said: Finding | None) -> Json:
        best = [{"account": owner.account, "score": round(owner.score, 4)} for owner in triage.owners]
        return {"owners": best, "said": {"owners": list(said.values) if said else []}}

    def judge(self, suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Verdict:
        if owner := owner_of(issue):
            return Verdict.FOLLOWED if owner in suggestion.values else Verdict.OVERRULED
        if not suggestion.applied:  # many bugs are fixed without ever being assigned, so that is no answer
            return Verdict.UNCLEAR
        if issue.changes("assignee"):  # someone has undone the bot's assignment
            return Verdict.OVERRULED
        return Verdict.LEFT if issue.state == "resolved" else Verdict.UNDECIDED

    def may_fill(self, situation: Situation) -> bool:
        """Only a default is replaced: the one that the tracker states, or else a placeholder that bugs usually get."""
        assignee, default = situation.now.assignee, situation.people.default_assignee
        if not assignee or default:
            return assignee in ("", default)
        ownership = situation.triage.ownership
        return bool(ownership and ownership.opening.is_unassigned and ownership.opening.is_with_default)

    def chance_to_fill(self, finding: Finding, triage: Triage) -> float:
        """Gives the first person's part of the chance that either takes the bug."""
        scores = [owner.score for owner in triage.owners if owner.account in finding.values]
        return finding.chance * scores[0] / sum(scores)

    def questions(self) -> dict[str, Question]:
        return {
            "owner_top1": Question("The first person took the bug", "who takes most lately"),
            "owner_top3": Question("One of the first 3 took the bug", "who takes most lately"),
        }


def _wants_owner(situation: Situation) -> bool:
    """Tells whether nobody has been chosen yet, and the choice is worth a suggestion.

    The tracker's word on who is the default assignee, where it gives one, outweighs what the history shows.
    """
    assert situation.triage.ownership
    opening, default = situation.triage.ownership.opening, situation.people.default_assignee
    is_with_default = situation.now.assignee == default if default else opening.is_with_default
    is_open = (opening.is_unassigned or is_with_default) and not situation.is_decided("assignee")
    return is_open and opening.is_worth_naming


def _why(reasons: tuple[Reason, ...], situation: Situation) -> list[Span]:
    """Words the best reasons that name neither a withheld issue nor a file that may not be shown."""
    worded: list[list[Span]] = []
    for reason in reasons:
        before, _, after = reason.text.partition("{}")
        if reason.issue and situation.others.may_name(reason.issue):
            worded.append([before, cite(reason.issue, situation.others), after])
        elif not reason.issue and (situation.settings.show_files or not reason.path):
            worded.append([before, Quote(reason.subject), after])
    return [" (", *joined(worded[:MOST_REASONS], ", and "), ")"] if worded else []
