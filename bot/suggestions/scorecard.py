"""What people did about the bot's claims, and which kinds have lost the right to speak.

`judged` and `was_right` are the one judgement of whether a claim was right. `evaluate` and `report` use them too.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from bot.store.suggestions import Suggestion, SuggestionStore, Verdict
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.registry import CLAIMS
from connectors.issue import Issue
from models.labels.target import SETTLED

DECIDED = (Verdict.FOLLOWED, Verdict.OVERRULED, Verdict.LEFT)
LATEST, FEWEST = 50, 20  # decided suggestions by which a kind is judged
SHORTFALL = 0.15


def judged(suggestion: Suggestion, issue: Issue, hindsight: Hindsight) -> Suggestion:
    """Gives the suggestion with its kind's verdict on what people have done so far."""
    claim = CLAIMS[suggestion.kind]
    verdict = claim.judge(suggestion, issue, hindsight)
    if claim.needs_fix and verdict == Verdict.UNDECIDED:  # the fixes may only be out of this hindsight's reach
        return suggestion
    return replace(suggestion, verdict=verdict)


def outcome(suggestion: Suggestion, now: float) -> Verdict:
    """Gives how a suggestion counts by now: as followed, overruled, left or undecided."""
    verdict = suggestion.verdict
    expired = now - suggestion.made > SETTLED.total_seconds() and not CLAIMS[suggestion.kind].needs_fix
    if verdict == Verdict.LEFT or (verdict == Verdict.UNDECIDED and expired):
        return Verdict.FOLLOWED if suggestion.applied else Verdict.LEFT  # to keep what the bot filled in is to agree
    return verdict if verdict in DECIDED else Verdict.UNDECIDED


def was_right(suggestion: Suggestion, now: float) -> bool | None:
    """Tells whether people followed a suggestion, or gives None while that is undecided."""
    counted = outcome(suggestion, now)
    return counted == Verdict.FOLLOWED if counted in DECIDED else None


def settle(store: SuggestionStore, issues: Iterable[Issue], hindsight: Hindsight) -> None:
    """Judges the stored suggestions about these issues, which must be without the bot's own changes."""
    by_id = {issue.id: issue for issue in issues}
    for suggestion in _of_claims(store.all(by_id.keys())):
        store.settle(suggestion, judged(suggestion, by_id[suggestion.issue_id], hindsight).verdict)


def scorecard(suggestions: Sequence[Suggestion]) -> list[dict[str, Any]]:
    """Counts the suggestions that were shown, in a row for each kind and month, and one for each kind's total."""
    counts: dict[tuple[str, str], Counter[Verdict]] = defaultdict(Counter)
    for suggestion in _of_claims(suggestions):
        for month in (f"{datetime.fromtimestamp(suggestion.made, UTC):%Y-%m}", "all") if suggestion.shown else ():
            counts[suggestion.kind, month][outcome(suggestion, time.time())] += 1
    rows = []
    for (kind, month), found in sorted(counts.items()):
        decided = found.total() - found[Verdict.UNDECIDED]
        row = {"kind": kind, "month": month, "made": found.total()}
        row |= {verdict.name.lower(): found[verdict] for verdict in (*DECIDED, Verdict.UNDECIDED)}
        rows.append(row | {"precision": found[Verdict.FOLLOWED] / decided if decided else None})
    return rows


def quiet_kinds(suggestions: Sequence[Suggestion], precision: float) -> dict[str, str]:
    """Gives the kinds that people follow too seldom, each with the reason.

    A quiet kind is still scored on what it would have said, so it can come back.
    """
    results, quiet = defaultdict(list), {}
    for suggestion in _of_claims(suggestions):
        if (right := was_right(suggestion, time.time())) is not None:
            results[suggestion.kind].append(right)
    for kind, found in results.items():
        followed, count = sum(found[-LATEST:]), len(found[-LATEST:])
        noise = 1.96 * (precision * (1 - precision) / count) ** 0.5
        if count >= FEWEST and followed / count < precision - max(SHORTFALL, noise):
            quiet[kind] = (
                f"people followed {followed} of its last {count} suggestions, and the target is {precision:.0%}"
            )
    return quiet


def _of_claims(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    """Leaves out the rows of any kind that has since been taken out of the registry."""
    return [suggestion for suggestion in suggestions if suggestion.kind in CLAIMS]
