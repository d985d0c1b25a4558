"""Mass changes, such as a clean-up of old bugs, which are nobody's judgement of any one issue."""

from collections import defaultdict
from collections.abc import Sequence

from connectors.issue import Change, Issue

FEWEST_ISSUES = 25
WINDOW = 120  # seconds


def bulk_edited(issues: Sequence[Issue]) -> dict[str, set[str]]:
    """Finds, for each issue's id, the fields that one account set to one value on many issues at once."""
    batches: dict[tuple[object, ...], set[str]] = defaultdict(set)

    def batch(change: Change) -> tuple[object, ...]:
        return change.who, change.field, change.added, change.when.timestamp() // WINDOW

    for issue in issues:
        for change in issue.history or ():
            batches[batch(change)].add(issue.id)
    return {
        issue.id: {change.field for change in issue.history or () if len(batches[batch(change)]) >= FEWEST_ISSUES}
        for issue in issues
    }
