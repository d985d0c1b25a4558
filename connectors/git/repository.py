"""Reads one git repository: its history, its tree at any moment and its files' contents."""

import logging
import re
import subprocess
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from connectors.errors import RepositoryError
from connectors.git.branches import release_tips, together_or_each
from connectors.git.command import Process, git, read_only, start_read_only
from connectors.git.graph import CommitGraph, Landing
from connectors.git.partial import complete, promisor_of

__all__ = ["Commit", "FileEdit", "Landing", "Repository", "git"]

log = logging.getLogger(__name__)

REGULAR_FILE = "100"  # the mode of neither a symbolic link nor a submodule
DIFFERENCES_HELD = 2000  # a training steps through the same commits several times


class FileEdit(NamedTuple):
    """One file's change between two commits. `old` and `new` are blob ids, and empty where there is no file."""

    path: str
    old: str
    new: str


class Commit(NamedTuple):
    id: str
    time: int
    author: str
    message: str
    edits: tuple[FileEdit, ...]


class Repository:
    """A local git repository, bare or not. Its main line is the branch that its HEAD names.

    What cannot be read there raises a `RepositoryError`, and is never passed off as empty. A release branch that cannot
    be read is logged and left out. `product` is a name that release branches may start with.
    """

    def __init__(self, folder: Path, product: str = "") -> None:
        self.folder, self.product = folder, product
        self.head = ""
        self.tips: list[tuple[str, str]] = []  # each release branch's name and commit
        self.branch_landings: list[Landing] = []
        self._graph = CommitGraph()
        self._incomplete: set[str] = set()  # tips for which a partial clone could not be completed
        self._reader: Process | None = None  # one for all reads, which keeps git's delta cache warm
        self.difference = lru_cache(DIFFERENCES_HELD)(self._difference)

    @property
    def landings(self) -> list[Landing]:
        """The commits that the main line reaches, in the order in which they landed."""
        return self._graph.landings

    def refresh(self) -> str:
        """Follows HEAD and the release branches, wherever they have moved, and gives HEAD's commit."""
        head, tips = self._read_head(), self._read_tips()
        if (head, tips) != (self.head, self.tips):
            self._read_new_commits(head, tips)
            if head != self.head:
                self._graph.move_main_line(head)
            self.branch_landings = self._graph.branch_landings(tips)
            self.head, self.tips, self._incomplete = head, tips, set()
        return head

    def commit_at(self, time: float) -> str:
        """Finds the commit that the main line was at, at a time. It is empty if there was none yet."""
        return self._graph.commit_at(time)

    def commits(self, ids: Sequence[str]) -> Iterator[Commit]:
        parts = self._describe(ids)
        if len(parts) // 2 < len(ids):  # git passes over a commit that it cannot read
            self.repair()
            parts = self._describe(ids)
        if len(parts) // 2 < len(ids):
            raise RepositoryError(f"some commits cannot be read in {self.folder}")
        for id, entry in zip(parts[::2], parts[1::2], strict=True):
            time, author, message, *raw = entry.split("\0")
            yield Commit(id, int(time or 0), author, message.strip(), tuple(_edits(raw)))

    def read(self, blobs: Sequence[str], largest: int) -> Iterator[tuple[str, bytes | None]]:
        """Gives each blob's content, or None where it is larger than `largest` bytes. Missing blobs are left out."""
        for blob in blobs:
            if (size := self._ask_reader(f"info {blob}")) is not None:
                yield blob, self._content(blob, size) if size <= largest else None

    def repair(self, blobs: Collection[str] = ()) -> None:
        """Tries to make the repository readable after a read has failed. `blobs` are all that may be asked for."""
        self._stop_reader()  # it may be looking at a folder that has been replaced
        if remote := promisor_of(self.folder):
            complete(self.folder, remote, blobs, ["HEAD"])
            tips = {id for _, id in self.tips if id in self._graph} - self._incomplete
            failed = together_or_each(tips, lambda some: complete(self.folder, remote, blobs, [*some, "^HEAD"]))
            self._incomplete.update(failed)

    def report_broken(self, branch: str, error: RepositoryError) -> None:
        log.warning("fixes on the branch %s are left out: %s", branch, error)

    def _difference(self, old: str, new: str) -> list[FileEdit]:
        """Lists the files that differ between two commits. An empty id stands for a commit with no files."""
        old, new = (id or self._text("hash-object", "-t", "tree", "--stdin").strip() for id in (old, new))
        return list(_edits(self._text("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")))

    def _read_new_commits(self, head: str, tips: Sequence[tuple[str, str]]) -> None:
        """Adds to the graph what `head` and the branches' tips reach. One walk does for all, unless it fails."""
        known = [id for id in (self.head, *(id for _, id in self.tips)) if id in self._graph]
        try:
            self._walk([head, *(id for _, id in tips)], known, "--ignore-missing")
        except RepositoryError:
            self._walk([head], [self.head], "--ignore-missing")
        for branch, id in tips:  # only those that the first walk did not reach cost anything
            try:
                self._walk([id], [head])
            except RepositoryError as error:
                self.report_broken(branch, error)

    def _walk(self, starts: Sequence[str], known: Sequence[str], *options: str) -> None:
        if new := [id for id in starts if id and id not in self._graph]:
            stops = [f"^{id}" for id in known if id]
            self._graph.add(self._text("rev-list", "--timestamp", "--parents", *options, *new, *stops, "--"))

    def _read_tips(self) -> list[tuple[str, str]]:
        try:
            return release_tips(list_references(self.folder, "refs/heads", "refs/remotes"), self.product)
        except RepositoryError as error:
            log.warning("fixes on release branches are left out: %s", error)
            return []

    def _read_head(self) -> str:
        """Gives the id of HEAD's commit, which is empty where the branch has no commit yet."""
        head = self._text("rev-list", "-1", "--ignore-missing", "HEAD", "--").strip()
        if not head:
            self._text("rev-list", "-1", "--all", "--")  # fails if a branch is broken, rather than not yet begun
        return head

    def _describe(self, ids: Sequence[str]) -> list[str]:
        """Asks git about commits, and gives a list in which each id is followed by that commit's raw record."""
        options = "-r -z --root --always --no-renames --encoding=UTF-8 --format=%x00%x00%x00%H%x00%ct%x00%ae%x00%B"
        output = self._text("diff-tree", "--stdin", *options.split(), stdin="".join(f"{id}\n" for id in ids))
        return re.split(r"\0\0\0([0-9a-f]{40,64})\0", output)[1:]

    def _content(self, blob: str, size: int) -> bytes:
        found = self._ask_reader(f"contents {blob}") == size
        assert self._reader and self._reader.stdout
        if not found or len(content := self._reader.stdout.read(size + 1)) <= size:
            self._stop_reader()
            raise RepositoryError(f"blob {blob} is damaged in {self.folder}")
        return content[:-1]

    def _ask_reader(self, command: str) -> int | None:
        """Sends a command about a blob to `git cat-file`, and gives the blob's size, or None if it is missing."""
        if not self._reader:
            self._reader = start_read_only(self.folder, "cat-file", "--batch-command", stderr=subprocess.DEVNULL)
            self._end_reader = weakref.finalize(self, self._reader.communicate)
        assert self._reader.stdin and self._reader.stdout
        with suppress(BrokenPipeError):
            self._reader.stdin.write(f"{command}\n".encode())
            self._reader.stdin.flush()
        if len(answer := self._reader.stdout.readline().split()) < 2:
            self._stop_reader()
            raise RepositoryError(f"git cat-file failed in {self.folder}: it is damaged, or git is older than 2.36")
        return int(answer[2]) if answer[1] == b"blob" else None

    def _stop_reader(self) -> None:
        if self._reader:
            self._end_reader()
            self._reader = None

    def _text(self, *arguments: str, stdin: str = "") -> str:
        """Runs a git command and gives its output. After a failure, it repairs the repository and tries once more."""
        try:
            output = read_only(self.folder, *arguments, stdin=stdin)
        except RepositoryError:
            self.repair()
            output = read_only(self.folder, *arguments, stdin=stdin)
        return output.decode(errors="replace")


def list_references(folder: Path, *prefixes: str) -> str:
    """Lists references, each as an id and a name on a line. No object is opened, so a lost one does no harm."""
    return read_only(folder, "for-each-ref", "--format=%(objectname) %(refname)", *prefixes).decode(errors="replace")


def _edits(raw: Iterable[str]) -> Iterator[FileEdit]:
    """Parses the fields of git's raw diff format. A symbolic link or a submodule counts as no file."""
    parts = iter(raw)
    for header, path in zip(parts, parts, strict=False):
        old_mode, new_mode, old, new, _status = header.lstrip("\n:").split()
        edit = FileEdit(
            path, old if old_mode.startswith(REGULAR_FILE) else "", new if new_mode.startswith(REGULAR_FILE) else ""
        )
        if edit.old != edit.new:
            yield edit
