"""A project's own names for things, in the terms that the models know."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bot.config import ProjectConfig
from bot.suggestions.registry import configured_targets
from connectors.errors import nearest
from connectors.issue import FIXED, Issue
from connectors.note import one_line
from models.labels.scales import Scale
from models.labels.target import Ordinal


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


def mapped_targets(config: ProjectConfig) -> list[Ordinal]:
    """Gives the targets whose values a project can map to classes, with its own mappings."""
    return [target for target in configured_targets(config) if isinstance(target, Ordinal) and target.setting]


def unmapped(target: Ordinal, values: Iterable[str]) -> Iterator[str]:
    """Gives a sentence for each value that has no class."""
    known = [value for names in target.scale.classes.values() for value in names]
    for value in dict.fromkeys(values):
        if value and not target.scale.classify(value):
            hint = nearest(value, known)
            yield f'the {target.name} "{one_line(value)}" has no class{hint}: add it to `{target.setting}`'


def propose_classes(scale: Scale, values: Sequence[str], ordered: bool) -> dict[str, str | None]:
    """Guesses a class for each value without one: that of a word in it, as in "2 - Major", or of its neighbours.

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
