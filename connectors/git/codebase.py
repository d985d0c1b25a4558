"""Presents a project's repositories as one body of handwritten files with one history."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import lru_cache, partial
from typing import NamedTuple
from zlib import crc32

from pydantic_core import from_json

from connectors.cache import Cache, cached
from connectors.errors import RepositoryError
from connectors.git.branches import together_or_each
from connectors.git.repository import FileEdit, Landing, Repository
from connectors.git.sources import LARGEST_BYTES, is_handwritten, is_indexed, main_files

log = logging.getLogger(__name__)

Revision = tuple[str, ...]  # a commit for each repository


class LandedCommit(NamedTuple):
    """A commit other than a merge, with its edits of handwritten files.

    `time` is its commit date, and `landed` is when it reached the main line, or else the release branch that `branch`
    names, from which moment the bot may use it. Both are in epoch seconds.
    """

    id: str
    time: int
    landed: int
    author: str
    message: str
    edits: tuple[FileEdit, ...]
    branch: str = ""

    @property
    def main_edits(self) -> list[FileEdit]:
        """The edits of the files that the commit is about, without those that only follow a change of code."""
        paths = main_files([edit.path for edit in self.edits])
        return [edit for edit in self.edits if edit.path in paths]


class Codebase:
    """The handwritten files and commits of a project's repositories, apart from the paths that match `excludes`.

    With several repositories, each path starts with its repository's name.
    """

    def __init__(self, repositories: Mapping[str, Repository], cache: Cache, excludes: Sequence[str] = ()) -> None:
        self.repositories, self._cache = repositories, cache
        self._excludes = excludes
        self._wanted = lru_cache(maxsize=None)(partial(_is_wanted, excludes))
        self._commits: dict[tuple[str, str], LandedCommit] = {}
        self._heads: list[str] = []
        self._tips: list[list[tuple[str, str]]] = []
        self.history: list[LandedCommit] = []  # of the main line, in the order of landing
        self.branch_history: list[LandedCommit] = []  # what release branches had first, in the same order

    def refresh(self) -> None:
        """Reads the commits that are new. A history becomes a new list only if it may have changed."""
        heads = [repository.refresh() for repository in self.repositories.values()]
        tips = [repository.tips for repository in self.repositories.values()]
        if heads != self._heads:
            self.history = _by_landing(map(self._history, self.repositories))
        if (heads, tips) != (self._heads, self._tips):
            self.branch_history = _by_landing(map(self._branch_history, self.repositories))
        self._heads, self._tips = heads, tips

    def revision_at(self, time: float) -> Revision:
        """Finds the commit that each repository's main line was at, at a time in epoch seconds."""
        return tuple(repository.commit_at(time) for repository in self.repositories.values())

    def difference(self, old: Revision | None, new: Revision) -> Iterator[FileEdit]:
        """Gives the handwritten files that differ between two revisions. With no `old`, that is every file of `new`."""
        pairs = zip(self.repositories.items(), old or [""] * len(new), new, strict=True)
        for (name, repository), before, after in pairs:
            if before != after:
                yield from self._sources(name, repository.difference(before, after))

    def read(self, blobs: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Gives each blob's text, leaving out what is huge, binary or generated.

        A blob that is lost is an error, unless only a release branch has it.
        """
        pending = dict.fromkeys(blobs)
        try:
            yield from self._read_all(pending)
        except RepositoryError as error:
            on_branches = _blobs(self.branch_history) - _blobs(self.history)
            if on_branches.isdisjoint(pending):
                raise
            yield from self._read_all({blob: None for blob in pending if blob not in on_branches})
            log.warning("some files on release branches are left out: %s", error)

    def split(self, path: str) -> tuple[str, str]:
        """Splits a path into its repository's name and the path within that repository."""
        if len(self.repositories) == 1:
            return next(iter(self.repositories)), path
        name, _, rest = path.partition("/")
        return name, rest

    def _read_all(self, pending: dict[str, None]) -> Iterator[tuple[str, str]]:
        for repository in self.repositories.values():
            with suppress(RepositoryError):
                yield from _take(repository, pending)
        for repository in self.repositories.values():
            if pending:
                repository.repair({*pending, *_blobs(self.history), *_blobs(self.branch_history)})
                yield from _take(repository, pending)
        if pending:
            folders = ", ".join(str(repository.folder) for repository in self.repositories.values())
            raise RepositoryError(f"blob {next(iter(pending))} is missing from {folders}")

    def _prefix(self, name: str) -> str:
        return f"{name}/" if len(self.repositories) > 1 else ""

    def _sources(self, name: str, edits: Sequence[Sequence[str]]) -> tuple[FileEdit, ...]:
        prefix = self._prefix(name)
        return tuple(FileEdit(prefix + path, old, new) for path, old, new in edits if self._wanted(path))

    def _history(self, name: str) -> list[LandedCommit]:
        return list(self._landed(name, self.repositories[name].landings))

    def _branch_history(self, name: str) -> list[LandedCommit]:
        """Gives the commits of one repository's release branches, apart from any branch that cannot be read."""
        repository, commits = self.repositories[name], []
        landings = defaultdict(list)
        for landing in repository.branch_landings:
            landings[landing.branch].append(landing)

        def read(branches: Sequence[str]) -> None:
            commits.extend(list(self._landed(name, [landing for branch in branches for landing in landings[branch]])))

        for branch, error in together_or_each(landings, read).items():
            repository.report_broken(branch, error)
        return commits

    def _landed(self, name: str, landings: Sequence[Landing]) -> Iterator[LandedCommit]:
        """Gives one repository's commits other than merges, and reads from git only those that are not cached."""
        repository = self.repositories[name]
        landings = [landing for landing in landings if not landing.is_merge]

        def read(ids: list[str]) -> Iterator[tuple[str, bytes]]:
            for commit in repository.commits(ids):
                yield commit.id, json.dumps(commit._replace(edits=self._sources(name, commit.edits))).encode()

        unseen = (landing.id for landing in landings if (name, landing.id) not in self._commits)
        kind = f"commit-2-{crc32(repr((self._prefix(name), self._excludes)).encode())}"
        records = cached(self._cache, kind, unseen, read)
        for id, landed, _, branch in landings:
            if id in records:
                _, time, author, message, edits = from_json(records[id])
                self._commits[name, id] = LandedCommit(
                    id, time, landed, author, message, tuple(map(FileEdit._make, edits)), branch
                )
            commit = self._commits[name, id]
            is_as_held = commit.landed == landed and commit.branch == branch
            yield commit if is_as_held else commit._replace(landed=landed, branch=branch)


def _by_landing(histories: Iterable[list[LandedCommit]]) -> list[LandedCommit]:
    return sorted((commit for history in histories for commit in history), key=lambda commit: commit.landed)


def _blobs(history: Sequence[LandedCommit]) -> set[str]:
    return {blob for commit in history for edit in commit.edits for blob in (edit.old, edit.new)}


def _is_wanted(excludes: Sequence[str], path: str) -> bool:
    return is_indexed(path) and not any(fnmatch(path, glob) for glob in excludes)


def _take(repository: Repository, pending: dict[str, None]) -> Iterator[tuple[str, str]]:
    """Takes the blobs that the repository has out of `pending`, and gives the text of the handwritten ones."""
    for blob, content in repository.read(list(pending), LARGEST_BYTES):
        del pending[blob]
        if content is not None and is_handwritten(content):
            yield blob, content.decode(errors="replace")
