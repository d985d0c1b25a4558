"""Records who changed which file, when and why, as far as could be seen at a given moment."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.sparse import coo_array, csr_array

from connectors.cache import Cache, Memo
from connectors.git.codebase import LandedCommit
from connectors.git.links import TRAILER, Link
from connectors.git.repository import FileEdit
from models.archive import Archive
from models.arrays import Array
from models.localization.paths import Paths
from models.text.series import TextSeries, pack
from models.text.tokens import count_terms

DAY = 86_400
SWEEPING = 100  # a commit of more files than this says nothing about any one of them


class ChangeLog:
    """A change log holds the history as a matrix of commits by files. A file keeps its column through renames."""

    def __init__(self, history: Sequence[LandedCommit], cache: Cache, previous: ChangeLog | None = None) -> None:
        """Builds the matrix. A `previous` log lends its work, if the history has only grown since."""
        self.history = history
        self.identities: dict[str, tuple[int, int]] = {}  # path to its column and when the path first landed
        self.width = 1  # column 0 stands for a file that no commit shows
        self.commits: list[LandedCommit] = []
        self._rows: list[list[int]] = []
        self._says_fix: list[bool] = []
        self._packed: Memo[LandedCommit] = previous._packed if previous else Memo(cache, "message-1", _message)
        if previous and history[: len(previous.history)] == previous.history:
            self.identities, self.width = dict(previous.identities), previous.width
            self.commits, self._rows, self._says_fix = previous.commits[:], previous._rows[:], previous._says_fix[:]
            history = history[len(previous.history) :]
        for commit in history:
            self._identify(commit)
            if 0 < len(commit.edits) <= SWEEPING:
                self.commits.append(commit)
                self._rows.append(sorted({self.identities[edit.path][0] for edit in commit.main_edits}))
                self._says_fix.append("fix" in (said := commit.message.lower()) or "bug" in said)
        self.sizes = np.array([len(row) for row in self._rows], int)
        self.edits = self._edit_matrix()
        self.times = np.array([commit.time for commit in self.commits], float)
        self.says_fix = np.array(self._says_fix, bool)
        self._looked_up: tuple[Paths | None, Array] = None, np.zeros(0)
        self._landed = [commit.landed for commit in self.commits]

    @cached_property
    def messages(self) -> TextSeries:
        return TextSeries(self._packed.of([commit.id for commit in self.commits], self.commits))

    def seen_by(self, time: float) -> int:
        """Counts the commits that had landed by that time."""
        return bisect_right(self._landed, time)

    def look_up(self, paths: Paths, time: float) -> tuple[Array, Array]:
        """Returns each path's column and when it first landed. Both are 0 if that was after the given time."""
        if self._looked_up[0] is not paths:
            self._looked_up = paths, np.array([self.identities.get(path, (0, 0)) for path in paths.all])
        columns, landed = self._looked_up[1].T
        return np.where(landed <= time, columns, 0), np.where(landed <= time, landed, 0)

    def _edit_matrix(self) -> csr_array:
        columns = np.fromiter(chain.from_iterable(self._rows), np.int32)
        starts = np.cumsum([0, *self.sizes], dtype=np.int32)
        return csr_array((np.ones(len(columns)), columns, starts), (len(self._rows), self.width))

    def _identify(self, commit: LandedCommit) -> None:
        """Gives a column to each path that the commit adds.

        It is that of a file which the same commit deletes, if their content or name is the same.
        """
        if not (new := [edit for edit in commit.edits if edit.path not in self.identities]):
            return
        gone = [edit for edit in commit.edits if not edit.new and edit.path in self.identities]
        sources = {key: edit.path for edit in gone for key in (edit.old, edit.path.rpartition("/")[2])}
        for edit in new:
            source = sources.get(edit.new) or sources.get(edit.path.rpartition("/")[2])
            self.identities[edit.path] = self.identities[source][0] if source else self.width, commit.landed
            if not source:
                self.width += 1


def _message(commit: LandedCommit) -> bytes:
    return pack(count_terms(TRAILER.sub("", commit.message[:2000])))


class FixLog:
    """A fix log records which files were changed for which issues."""

    def __init__(self, links: Sequence[Link], archive: Archive, changes: ChangeLog) -> None:
        # A fix on a release branch can change a file that the main line gets only later, or never.
        identities = changes.identities
        self._entries = [(link, edit) for link in links for edit in link.commit.main_edits if edit.path in identities]
        pairs = [
            (archive.position[link.issue_id], column, max(link.known, path_landed), link.reverted)
            for link, edit in self._entries
            for column, path_landed in [identities[edit.path]]
        ]
        issues, columns, self._known, self._reverted = np.array(pairs, float).reshape(-1, 4).T
        self._issues, self._columns, self._width = issues.astype(int), columns.astype(int), changes.width

    def matrix(self, earlier: int, time: float) -> csr_array:
        """Returns a matrix of the earlier issues by files, which marks the fixes that were known at that time."""
        seen = self._seen(earlier, time)
        entries = np.ones(seen.sum()), (self._issues[seen], self._columns[seen])
        return coo_array(entries, (earlier, self._width)).tocsr().sign()

    def of_files(self, columns: Array, earlier: int, time: float) -> list[list[tuple[Link, FileEdit]]]:
        """Lists, for each file's column, the fixes of earlier issues that were known at that time."""
        seen = np.flatnonzero(self._seen(earlier, time))
        return [[self._entries[entry] for entry in seen[self._columns[seen] == column]] for column in columns]

    def _seen(self, earlier: int, time: float) -> Array:
        return (self._issues < earlier) & (self._known <= time) & (time < self._reverted)


class Past:
    """The past is the change log and the fix log at one moment, with a column for each file of a snapshot."""

    def __init__(self, changes: ChangeLog, fixes: FixLog, paths: Paths, earlier: int, time: float) -> None:
        self.log, self.seen = changes, changes.seen_by(time)
        self.columns, self.added = changes.look_up(paths, time)
        self.commits = changes.edits[: self.seen][:, self.columns]
        self.commit_sizes = changes.sizes[: self.seen]
        self.days_ago = np.maximum(time - changes.times[: self.seen], 0) / DAY
        everything = fixes.matrix(earlier, time)
        self.fixes, self.fix_sizes = everything[:, self.columns], np.maximum(np.diff(everything.indptr), 1)
