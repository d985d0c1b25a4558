"""Says why someone might take a bug, in facts that a reader can check."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from connectors.issue import Issue
from models.arrays import best_first
from models.owners.deeds import DAY, NOBODY, Verb
from models.owners.scene import Scene
from models.owners.signals import in_component

# The least cosines of an earlier bug that is cited. Its summary must be alike too, as pasted logs often are anyway.
SIMILAR, SIMILAR_SUMMARY = 0.25, 0.2
LEADING_FILES, LEAST_BELIEF = 3, 0.2
LATEST = 20  # assigned issues, of which a person's are counted
FEWEST, LEAST_SHARE = 2, 0.2
NEAREST, FEWEST_NEAREST = 10, 3
STANDS_OUT = 1.5  # times a person's share of the latest issues, for that of the nearest ones to say more


@dataclass(frozen=True)
class Reason:
    """A reason's `text` has a {} where its issue, its file or its component goes, if it has one."""

    text: str
    issue: Issue | None = None
    path: str = ""
    component: str = ""
    is_specific: bool = True  # it has to do with this bug, and not only with how busy someone is

    @property
    def subject(self) -> str:
        """What goes in the text, unless it is an issue: the file's name without its folder, or the component."""
        return self.path.rpartition("/")[2] or self.component


def reasons(scene: Scene, number: int) -> tuple[Reason, ...]:
    """Gives the reasons for naming an account, with the most telling first."""
    return tuple(chain(*(islice(kind(scene, number), 1) for kind in (_similar_bugs, _changed_files, _recent_bugs))))


def _similar_bugs(scene: Scene, number: int) -> Iterator[Reason]:
    """Someone fixed a bug if they made a commit for it, or if they both held it and closed it as fixed."""
    committed, closed = (
        set(deeds.on[deeds.who == number].tolist()) for deeds in (scene.linked_fixes, scene.deeds(Verb.CLOSED_AS_FIXED))
    )
    taken = set(np.flatnonzero(scene.takers == number).tolist())
    is_alike = (scene.cosines >= SIMILAR) & (scene.summary_cosines >= SIMILAR_SUMMARY)
    alike = (position for position in committed | closed | taken if is_alike[position])
    for position in sorted(alike, key=lambda position: (-scene.cosines[position], -position)):
        issue = scene.archive.as_seen(position, scene.report)
        held = issue.assignee == scene.activity.names[number]
        if issue.is_fixed and (position in committed or (held and position in closed)):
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
    """Counts a person's issues among the component's latest, the report's nearest, or else the project's latest."""
    taken = np.flatnonzero(scene.takers != NOBODY)
    is_theirs = scene.takers[taken] == number
    latest, in_same = is_theirs[-LATEST:], is_theirs[in_component(scene)[taken]][-LATEST:]
    nearest = is_theirs[best_first(scene.cosines[taken], NEAREST)]

    if in_same.sum() >= max(FEWEST, LEAST_SHARE * len(in_same)):
        component = scene.activity.names[scene.component]
        yield Reason(f"took {in_same.sum()} of the last {len(in_same)} assigned issues in {{}}", component=component)
    if nearest.sum() >= FEWEST_NEAREST and nearest.mean() >= STANDS_OUT * latest.mean():
        yield Reason(f"took {nearest.sum()} of the {len(nearest)} most similar assigned issues")
    if latest.sum() >= max(FEWEST, LEAST_SHARE * len(latest)):
        yield Reason(f"took {latest.sum()} of the last {len(latest)} assigned issues", is_specific=False)


def is_grounded(found: Iterable[Reason]) -> bool:
    """Tells whether the reasons are worth a notification. That the busiest person may take a bug is no news."""
    return any(reason.is_specific for reason in found)
