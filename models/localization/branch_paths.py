"""Gives the files of a fix on a release branch the paths that they have on the main line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from connectors.git.links import Link
from models.archive import Archive
from models.localization.history import ChangeLog


def with_main_line_paths(links: Sequence[Link], archive: Archive, changes: ChangeLog) -> list[Link]:
    """Follows each file of a branch's fix through the moves that the main line had made when the bug was filed.

    Files are ranked as they lie on the main line, so under its old path the right file would look like a wrong one.
    """
    moves = _Moves(changes, {edit.path for link in links if link.commit.branch for edit in link.commit.edits})

    def moved(link: Link) -> Link:
        filed = archive.issues[archive.position[link.issue_id]].created.timestamp()
        edits = tuple(edit._replace(path=moves.path_at(edit.path, filed)) for edit in link.commit.edits)
        return replace(link, commit=link.commit._replace(edits=edits))

    return [moved(link) if link.commit.branch else link for link in links]


class _Moves:
    """Knows every path that some files have had on the main line, and when each path was in use."""

    def __init__(self, changes: ChangeLog, paths: set[str]) -> None:
        self._columns = {path: changes.identities[path][0] for path in paths if path in changes.identities}
        self._paths: dict[int, list[str]] = {column: [] for column in self._columns.values()}
        for path, (column, _) in changes.identities.items():
            if column in self._paths:
                self._paths[column].append(path)
        moved = {path for aliases in self._paths.values() if len(aliases) > 1 for path in aliases}
        # These are each edit's time, and whether it left a file.
        self._states: dict[str, list[tuple[int, bool]]] = defaultdict(list)
        for commit in changes.history if moved else ():
            for path, _, new in commit.edits:
                if path in moved:
                    self._states[path].append((commit.landed, bool(new)))

    def path_at(self, path: str, time: float) -> str:
        """Gives the file's path at that time. Of several, it is the one that is most like the given path."""
        if path not in self._columns or not self._states_until(path, time):
            return path
        in_use = [alias for alias in self._paths[self._columns[path]] if any(self._states_until(alias, time)[-1:])]
        if path in in_use:
            return path
        return max(in_use, key=lambda alias: SequenceMatcher(None, alias, path).ratio(), default=path)

    def _states_until(self, path: str, time: float) -> list[bool]:
        return [exists for landed, exists in self._states[path] if landed <= time]
