"""Reads one git repository: its history, its tree at any moment and its files' contents."""

import re
import subprocess
import weakref
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from connectors.errors import RepositoryError
from connectors.git.command import Process, git, read_only, start_read_only
from connectors.git.partial import complete, promisor_of

__all__ = ["Commit", "FileEdit", "Landing", "Repository", "git"]

REGULAR_FILE = "100"  # the mode of neither a symbolic link nor a submodule


class Landing(NamedTuple):
    """A record of when a commit reached the main line, which is the chain of first parents from HEAD.

    `time` is the date of the earliest main-line commit that reaches it, in epoch seconds.
    """

    id: str
    time: int
    is_merge: bool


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
    """A local git repository, bare or not, read at the branch that its HEAD names.

    What cannot be read raises a `RepositoryError`, and is never passed off as empty.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.head = ""
        self.landings: list[Landing] = []  # oldest first
        self._parents: dict[str, list[str]] = {}
        self._times: dict[str, int] = {}
        self._main_line: list[str] = []
        self._main_times: list[int] = []
        self._reader: Process | None = None  # one for all reads, which keeps git's delta cache warm

    def refresh(self) -> str:
        """Follows HEAD, wherever it has moved, and gives its commit."""
        head = self._read_head()
        if head != self.head:
            self._read_new_commits(head)
            before = self._dated_main_line()
            self._follow_main_line(head)
            self.head = head
            now = self._dated_main_line()
            if now[: len(before)] != before:  # history was rewritten, or a new commit is dated before older ones
                before, self.landings = [], []
            self._add_landings(now[len(before) :])
        return head

    def commit_at(self, time: float) -> str:
        """Finds the commit that the main line was at, at a time. It is empty if there was none yet."""
        position = bisect_right(self._main_times, time)
        return self._main_line[position - 1] if position else ""

    def difference(self, old: str, new: str) -> list[FileEdit]:
        """Lists the files that differ between two commits. An empty id stands for a commit with no files."""
        old, new = (id or self._text("hash-object", "-t", "tree", "--stdin").strip() for id in (old, new))
        return list(_edits(self._text("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")))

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
            complete(self.folder, remote, blobs)

    def _read_new_commits(self, head: str) -> None:
        """Records the parents and the time of each commit that `head` reaches and the last head did not."""
        if not head:
            return
        known = [f"^{self.head}"] if self.head else []
        listing = self._text("rev-list", "--timestamp", "--parents", "--ignore-missing", head, *known, "--")
        for line in listing.splitlines():
            time, id, *parents = line.split()
            self._parents[id], self._times[id] = parents, int(time)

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
        """Lands each commit with the first main-line commit that reaches it, as a branch lands with its merge."""
        landed = {landing.id for landing in self.landings}
        for tip, time in new_on_main_line:
            brought, pending = [], [tip]
            while pending:
                if (id := pending.pop()) in self._parents and id not in landed:
                    landed.add(id)
                    brought.append(Landing(id, time, is_merge=len(self._parents[id]) > 1))
                    pending += self._parents[id]
            brought.reverse()  # parents first, where dates tie
            self.landings += sorted(brought, key=lambda landing: self._times[landing.id])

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
