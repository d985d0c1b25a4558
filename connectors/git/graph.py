"""Works out from commits' parents and dates when each reached the main line or a release branch."""

import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from math import inf
from typing import NamedTuple


class Landing(NamedTuple):
    """A record of when a commit reached a line, which is the chain of first parents from HEAD or from a branch's tip.

    `time` is the date of the line's earliest commit that reaches it, in epoch seconds. `branch` is empty for HEAD's
    line, the main line.
    """

    id: str
    time: int
    is_merge: bool
    branch: str = ""


class CommitGraph:
    """The parents and dates of a repository's commits, with its main line."""

    def __init__(self) -> None:
        self.landings: list[Landing] = []  # on the main line, oldest first
        self._parents: dict[str, list[str]] = {}
        self._times: dict[str, int] = {}
        self._main_line: list[str] = []
        self._main_times: list[int] = []

    def __contains__(self, id: str) -> bool:
        return id in self._parents

    def add(self, listing: str) -> None:
        """Records the commits in the output of `git rev-list --timestamp --parents`."""
        for line in listing.splitlines():
            date, id, *parents = line.split()
            self._parents[id], self._times[id] = parents, int(date)

    def move_main_line(self, head: str) -> None:
        before = self._dated_main_line()
        self._follow_main_line(head)
        now = self._dated_main_line()
        if now[: len(before)] != before:  # history was rewritten, or a new commit is dated before older ones
            before, self.landings = [], []
        self._add_landings(now[len(before) :])

    def commit_at(self, time: float) -> str:
        position = bisect_right(self._main_times, time)
        return self._main_line[position - 1] if position else ""

    def branch_landings(self, tips: Sequence[tuple[str, str]]) -> list[Landing]:
        """Lands the commits that some branch had before the main line did, if it ever did, each on the earliest one.

        `tips` are the branches' names and commits. A commit that several had at once goes to the first of them.
        """
        if not tips:
            return []
        main_line = dict(self._dated_main_line())
        dated = dict(main_line)
        earliest = {landing.id: landing.time for landing in self.landings}
        landings: dict[str, Landing] = {}
        for branch, tip in tips:
            for step, date in self._date_branch(tip, dated):

                def is_new(id: str, date: int = date) -> bool:
                    return id not in main_line and date < earliest.get(id, inf)

                for id in self._brought_by(step, is_new):
                    earliest[id], landings[id] = date, Landing(id, date, len(self._parents[id]) > 1, branch)
        return list(landings.values())

    def _follow_main_line(self, head: str) -> None:
        """Walks back from `head` through first parents, and dates each commit on the way."""
        newest_first = [head] if head else []
        while newest_first and (parents := self._parents[newest_first[-1]]):
            newest_first.append(parents[0])
        self._main_line = newest_first[::-1]
        # Dates can run backwards. A commit is there as soon as any descendant on the main line is.
        self._main_times = list(accumulate((self._times[id] for id in newest_first), min))[::-1]

    def _dated_main_line(self) -> list[tuple[str, int]]:
        return list(zip(self._main_line, self._main_times, strict=True))

    def _add_landings(self, new_on_main_line: Sequence[tuple[str, int]]) -> None:
        """Lands each commit with the first main-line commit that reaches it, as a side branch lands with its merge."""
        landed = {landing.id for landing in self.landings}
        for step, date in new_on_main_line:
            brought = self._brought_by(step, lambda id: id not in landed)
            landed.update(brought)
            self.landings += [Landing(id, date, len(self._parents[id]) > 1) for id in brought]

    def _date_branch(self, tip: str, dated: dict[str, int]) -> list[tuple[str, int]]:
        """Dates a branch's first parents, oldest first, back to one that is in `dated`, and adds them to that.

        A backport may keep its original's date, so no commit counts as older than its parent. A parent that a wrong
        clock put in the future holds nothing back.
        """
        newest_first, id = [], tip
        while id in self._parents and id not in dated:
            newest_first.append(id)
            id = next(iter(self._parents[id]), "")
        latest, now = dated.get(id, 0), time.time()
        for id in reversed(newest_first):
            latest = dated[id] = max(self._times[id], latest if latest <= now else 0)
        return [(id, dated[id]) for id in reversed(newest_first)]

    def _brought_by(self, step: str, is_new: Callable[[str], bool]) -> list[str]:
        """Lists a commit and its ancestors, oldest first, as far back as they are new."""
        brought: dict[str, None] = {}
        pending = [step]
        while pending:
            if (id := pending.pop()) in self._parents and id not in brought and is_new(id):
                brought[id] = None
                pending += self._parents[id]
        parents_first = reversed(brought)  # which matters where dates tie
        return sorted(parents_first, key=self._times.__getitem__)
