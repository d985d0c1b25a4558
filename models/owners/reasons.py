"""Says why someone might take a bug, in facts that a reader can check."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from connectors.issue import Issue
from models.owners.deeds import DAY, NOBODY
from models.owners.scene import Scene
from models.owners.signals import in_component

SIMILAR = 0.25  # the least cosine of an earlier bug that is cited
LEADING_FILES, LEAST_BELIEF = 3, 0.1
LATEST = 20  # assigned issues, of which a person's are counted
FEWEST, LEAST_SHARE = 2, 0.15


@dataclass(frozen=True)
class Reason:
    """A reason's `text` has a {} where its issue, its file or its component goes, if it has one."""

    text: str
    issue: Issue | None = None
    path: str = ""
    component: str = ""

    @property
    def subject(self) -> str:
        """What goes in the text, unless it is an issue: the file's name without its folder, or the component."""
        return self.path.rpartition("/")[2] or self.component


def reasons(scene: Scene, number: int) -> tuple[Reason, ...]:
    """Gives the reasons for naming an account, with the most telling first."""
    return tuple(chain(*(islice(kind(scene, number), 1) for kind in (_similar_bugs, _changed_files, _recent_bugs))))


def _similar_bugs(scene: Scene, number: int) -> Iterator[Reason]:
    fixed = set(scene.fixes.on[scene.fixes.who == number].tolist())
    taken = np.flatnonzero(scene.takers == number).tolist()
    alike = (position for position in {*fixed, *taken} if scene.cosines[position] >= SIMILAR)
    for position in sorted(alike, key=lambda position: (-scene.cosines[position], -position)):
        issue = scene.archive.as_seen(position, scene.report)
        if position in fixed and issue.is_fixed:
            yield Reason("fixed {}", issue)
        elif position in taken and not issue.is_invalid:
            yield Reason("took {}", issue)


def _changed_files(scene: Scene, number: int) -> Iterator[Reason]:
    """An author whose account is unknown counts with all other such authors, so "most" is never too generous."""
    for path, belief in islice(scene.files.items(), LEADING_FILES):
        commits = scene.commits_to(path)
        counts = np.bincount(commits.who[commits.times > scene.report.time - 365 * DAY], minlength=scene.size)
        if belief >= LEAST_BELIEF and counts[number] >= FEWEST and (counts >= counts[number]).sum() == 1:
            yield Reason("changed {} most in the last year", path=path)


def _recent_bugs(scene: Scene, number: int) -> Iterator[Reason]:
    is_taken, component = scene.takers != NOBODY, scene.activity.names[scene.component]
    for among, where in ((is_taken & in_component(scene), component), (is_taken, "")):
        latest = scene.takers[among][-LATEST:]
        if (count := int((latest == number).sum())) >= max(FEWEST, LEAST_SHARE * len(latest)):
            text = f"took {count} of the last {len(latest)} assigned issues"
            yield Reason(f"{text} in {{}}" if where else text, component=where)
