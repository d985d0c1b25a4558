"""Values that a tracker renamed without rewriting its history."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from connectors.issue import Issue

FIELDS = ("severity", "priority", "op_sys", "platform", "components", "versions")

Spellings = Mapping[str, Mapping[str, str]]


def values(issue: Issue, field: str) -> tuple[str, ...]:
    """Gives what a field holds, whether it takes one value or several."""
    value = getattr(issue, field)
    return tuple(filter(None, [value] if isinstance(value, str) else value))


def old_spellings(issues: Sequence[Issue]) -> dict[str, dict[str, str]]:
    """Finds, for each field, the values found only in history, with their present names.

    Left as filed, such a value would mark exactly the issues that were later changed.
    """
    spellings = {}
    for field in FIELDS:
        current = {value for issue in issues for value in values(issue, field)}
        became: dict[str, Counter[str]] = defaultdict(Counter)
        for issue in issues:
            for old, new in _renames(issue, field):
                if old not in current and new in current:
                    became[old][new] += 1
        spellings[field] = {old: names.most_common(1)[0][0] for old, names in became.items()}
    return spellings


def respell(issue: Issue, spellings: Spellings) -> Issue:
    renamed: dict[str, Any] = {}
    for field, names in spellings.items():
        value = getattr(issue, field)
        renamed[field] = names.get(value, value) if isinstance(value, str) else tuple(names.get(v, v) for v in value)
    return replace(issue, **renamed)


def _renames(issue: Issue, field: str) -> Iterator[tuple[str, str]]:
    """Pairs the name that each value was set under with the name that it was next seen under."""
    changes, final = issue.changes(field), values(issue, field)
    if changes and len(final) == 1:
        seen_next = [*(change.removed for change in changes[1:]), final[0]]
        yield from ((c.added, after) for c, after in zip(changes, seen_next, strict=True) if c.added and after)
