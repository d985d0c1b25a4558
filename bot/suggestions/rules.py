"""What a project's opt-in `apply` rules would change on a bug."""

import re
from collections.abc import Mapping, Sequence

from bot.suggestions.kind import Finding
from bot.suggestions.registry import CLAIMS
from bot.suggestions.settings import Rule
from bot.suggestions.situation import Situation
from connectors.issue import Issue
from connectors.tracker import Edit


def planned_edit(rules: Sequence[Rule], said: Mapping[str, Finding], situation: Situation) -> Edit:
    """Gives the changes that the rules call for. A field or tag that anyone has ever set or removed is left alone."""
    now, fields, tags = situation.now, {}, []
    for rule in rules:
        if rule.on not in said or said[rule.on].chance < rule.above:
            continue
        if rule.tag:
            tags += [rule.tag] if rule.tag.lower() not in _tags_ever_used(now) else []
            continue
        claim, finding = CLAIMS[rule.on], said[rule.on]
        is_sure = claim.chance_to_fill(finding, situation.triage) >= rule.above
        if is_sure and claim.may_fill(situation) and not now.changes(claim.fills):
            fields[claim.fills] = claim.value_to_fill(finding, situation.triage)
    return Edit(fields, tuple(dict.fromkeys(tags)))


def _tags_ever_used(issue: Issue) -> set[str]:
    changed = (side for change in issue.changes("keywords", "whiteboard") for side in (change.removed, change.added))
    return set(re.findall(r"[\w.:-]+", " ".join([*issue.keywords, issue.whiteboard, *changed]).lower()))
