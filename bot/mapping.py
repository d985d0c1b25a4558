"""A project's own names for things, in the terms that the models know."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bot.config import ProjectConfig
from connectors.errors import nearest
from connectors.issue import FIXED, Issue
from connectors.note import one_line
from models.labels.scales import Scale

SETTINGS = {"severity": "severities", "priority": "priorities"}


def translate(issue: Issue, config: ProjectConfig) -> Issue:
    """Applies `issue_types` and `fixed_resolutions`. The stored record keeps the tracker's words."""
    if not config.issue_types and not config.fixed_resolutions:
        return issue

    def known(field: str, value: str) -> str:
        if field == "kind" and value and config.issue_types:
            return "Bug" if value.lower() in map(str.lower, config.issue_types) else "Task"
        if field == "resolution" and value.lower() in {*map(str.lower, config.fixed_resolutions)} - FIXED:
            return "Fixed"
        return value

    history = issue.history and tuple(
        replace(change, removed=known(change.field, change.removed), added=known(change.field, change.added))
        for change in issue.history
    )
    return replace(
        issue, kind=known("kind", issue.kind), resolution=known("resolution", issue.resolution), history=history
    )


def unmapped(field: str, scale: Scale, values: Iterable[str]) -> Iterator[str]:
    """A sentence for each value that has no class."""
    known = [value for names in scale.classes.values() for value in names]
    for value in dict.fromkeys(values):
        if value and not scale.classify(value):
            yield f'the {field} "{one_line(value)}" has no class{nearest(value, known)}: add it to `{SETTINGS[field]}`'


def propose_classes(scale: Scale, values: Sequence[str], ordered: bool) -> dict[str, str | None]:
    """For each value without a class: that of a word in it, as in "2 - Major", or else that of its neighbours.

    `ordered` tells that the values run from high to low.
    """
    by_word = [next(filter(None, map(scale.classify, [value, *re.findall(r"\w+", value)])), None) for value in values]
    classes = list(scale.classes)

    def by_place(place: int) -> str | None:
        above = next(filter(None, by_word[:place][::-1]), classes[0])
        below = next(filter(None, by_word[place + 1 :]), classes[-1])
        if any(by_word):
            return above if above == below else None
        return classes[int(3 * (place + 0.5) / len(values))] if len(values) >= 3 else None

    return {
        value: by_word[n] or (by_place(n) if ordered else None)
        for n, value in enumerate(values)
        if not scale.classify(value)
    }
