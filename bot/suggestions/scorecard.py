"""What people did about the bot's suggestions, and which kinds have lost the right to speak."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from bot.project import Project
from bot.store.sources import Source
from bot.store.suggestions import Suggestion
from connectors.git.codebase import LandedCommit
from connectors.issue import Issue
from models.labels.scales import scales
from models.labels.targets import SETTLED, TARGETS

OUTCOMES = FOLLOWED, OVERRULED, LEFT, UNDECIDED = "followed", "overruled", "left", "undecided"
LATEST, FEWEST = 50, 20  # decided suggestions by which a kind is judged
SHORTFALL = 0.15


def settle(project: Project, issues: Sequence[Issue]) -> None:
    """The issues must be without the bot's own changes."""
    by_id = {issue.id: issue for issue in issues}
    source = project.source.get()
    for suggestion in project.suggestions.all(by_id.keys()):
        issue = by_id[suggestion.issue_id]
        if suggestion.kind == "duplicate":
            unnamed = suggestion.values if issue.resolution.lower() == "duplicate" else ()  # Jira needs no link
            chosen, touched = issue.duplicate_of or unnamed, bool(issue.duplicate_of)
        elif target := TARGETS.get(suggestion.kind):
            chosen, touched = target.value(issue, scales(project.config)), bool(issue.changes(target.field))
        else:
            continue
        untouched = LEFT if issue.state == "resolved" else ""
        followed = not _present_names(source, chosen).isdisjoint(_present_names(source, suggestion.values))
        project.suggestions.settle(suggestion, FOLLOWED if followed else OVERRULED if touched else untouched)


def _present_names(source: Source, values: Sequence[str]) -> set[str]:
    """A suggestion still counts after its component or the project's key has been renamed."""
    return {source.present_key(source.renamed_components.get(value, value)) for value in values}


def settle_files(project: Project, fixes: Mapping[str, Sequence[LandedCommit]]) -> None:
    for suggestion in project.suggestions.all():
        if suggestion.kind == "files" and suggestion.issue_id in fixes:
            changed = {edit.path for commit in fixes[suggestion.issue_id] for edit in commit.edits}
            project.suggestions.settle(suggestion, OVERRULED if changed.isdisjoint(suggestion.values) else FOLLOWED)


def scorecard(project: Project) -> list[dict[str, Any]]:
    """A row for each kind and month, and one for each kind's total."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for suggestion in project.suggestions.all():
        for month in (f"{datetime.fromtimestamp(suggestion.made, UTC):%Y-%m}", "all") if suggestion.shown else ():
            counts[suggestion.kind, month][_outcome(suggestion)] += 1
    rows = []
    for (kind, month), found in sorted(counts.items()):
        decided = found.total() - found[UNDECIDED]
        row = {"kind": kind, "month": month, "made": found.total()} | {name: found[name] for name in OUTCOMES}
        rows.append(row | {"precision": found[FOLLOWED] / decided if decided else None})
    return rows


def quiet_kinds(project: Project) -> dict[str, str]:
    """Each with the reason. A quiet kind is still scored on what it would have said, so it can come back."""
    decided, quiet, target = defaultdict(list), {}, project.config.precision
    for suggestion in project.suggestions.all():
        if suggestion.kind != "files" and (outcome := _outcome(suggestion)) != UNDECIDED:
            decided[suggestion.kind].append(outcome == FOLLOWED)
    for kind, results in decided.items():
        right, count = sum(results[-LATEST:]), len(results[-LATEST:])
        noise = 1.96 * (target * (1 - target) / count) ** 0.5
        if count >= FEWEST and right / count < target - max(SHORTFALL, noise):
            quiet[kind] = f"people followed {right} of its last {count} suggestions, and the target is {target:.0%}"
    return quiet


def _outcome(suggestion: Suggestion) -> str:
    """To leave a value that the bot filled in is to follow it."""
    aged = suggestion.kind != "files" and time.time() - suggestion.made > SETTLED.total_seconds()
    outcome = suggestion.outcome or (LEFT if aged else UNDECIDED)
    return FOLLOWED if outcome == LEFT and suggestion.applied else outcome
