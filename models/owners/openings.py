"""Tells whether a new bug is still looking for an owner."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from models.owners.accounts import is_placeholders_name
from models.owners.deeds import DAY, NOBODY, Verb
from models.owners.scene import Scene

LATEST = 20  # issues that show a habit
FEWEST = 3
MOSTLY_KEPT = 0.75
FEWEST_TAKEN = 10  # issues, before anyone is named
LONGEST_QUIET = 365  # days


@dataclass(frozen=True)
class Opening:
    """What speaks for and against naming an owner at all."""

    is_unassigned: bool  # it was filed to nobody, or to a placeholder
    is_with_default: bool  # it was filed to the account that its component's bugs usually are
    is_worth_naming: bool  # enough is known, and neither its reporter nor its assignee usually sees to such bugs

    @property
    def wants_owner(self) -> bool:
        return (self.is_unassigned or self.is_with_default) and self.is_worth_naming


def opening(scene: Scene) -> Opening:
    assignee = scene.report.filed.assignee
    is_known = scene.filed_to != NOBODY
    is_unassigned = (
        not assignee or is_placeholders_name(assignee) or (is_known and scene.is_placeholder(scene.filed_to))
    )
    is_with_default = is_known and _is_default(scene)
    is_foregone = _reporter_keeps(scene) or (not is_unassigned and _assignee_keeps(scene))
    quiet_days = (scene.report.time - scene.last_news) / DAY
    is_informed = len(scene.deeds(Verb.TOOK)) >= FEWEST_TAKEN and quiet_days <= LONGEST_QUIET
    return Opening(is_unassigned, is_with_default, is_informed and not is_foregone)


def _is_default(scene: Scene) -> bool:
    """Tells whether most of the component's latest reporters filed to this assignee. One alone may have a favourite."""
    latest = np.flatnonzero(scene.by_issue(Verb.WAS_FILED_IN) == scene.component)[-LATEST:]
    choices = dict(zip(scene.by_issue(Verb.FILED)[latest], scene.by_issue(Verb.WAS_FILED_TO)[latest], strict=True))
    return Counter(choices.values())[scene.filed_to] > max(len(choices) / 2, 1)


def _assignee_keeps(scene: Scene) -> bool:
    """Tells whether the assignee has fixed most of the component's latest bugs that were fixed or passed on."""
    in_same = scene.by_issue(Verb.WAS_FILED_IN) == scene.component
    alike = in_same & (scene.by_issue(Verb.WAS_FILED_TO) == scene.filed_to)
    passed_on = ~np.isin(scene.takers, (NOBODY, scene.filed_to))
    fixed = np.isin(np.arange(scene.earlier), scene.fixes.on[scene.fixes.who == scene.filed_to])
    kept = ~passed_on[alike & (passed_on | fixed)][-LATEST:]
    return len(kept) >= FEWEST and bool(kept.mean() >= MOSTLY_KEPT)


def _reporter_keeps(scene: Scene) -> bool:
    """Tells whether the reporter took most of their own latest bugs that anyone took."""
    if scene.reporter == NOBODY:
        return False
    takers = scene.takers[(scene.by_issue(Verb.FILED) == scene.reporter) & (scene.takers != NOBODY)][-LATEST:]
    return int((takers == scene.reporter).sum()) > max(len(takers) / 2, 1)
