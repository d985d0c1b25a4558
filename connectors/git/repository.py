"""One repository: its history, its tree at any moment and its files' contents."""

import os
import re
import subprocess
import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from connectors.errors import RepositoryError

REGULAR_FILE = "100"  # the mode of neither a symbolic link nor a submodule


class Landing(NamedTuple):
    """`time` is the first moment at which the main line, as it is now dated, reaches the commit."""

    id: str
    time: int
    is_merge: bool


class Edit(NamedTuple):
    """`old` and `new` are blob ids, empty where there is no file."""

    path: str
    old: str
    new: str


class Commit(NamedTuple):
    id: str
    time: int
    author: str
    message: str
    edits: tuple[Edit, ...]


def git(folder: Path, *arguments: str, stdin: str = "", timeout: float | None = None) -> bytes:
    # The ceiling stops git from taking an ordinary folder for the repository around it.
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_CEILING_DIRECTORIES": str(folder.resolve().parent)}
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, env=environment, timeout=timeout)
    except FileNotFoundError:
        raise RepositoryError("git is not installed") from None
    except subprocess.TimeoutExpired:
        done = subprocess.CompletedProcess(command, 1, b"", b"it took too long")
    if done.returncode:
        reason = without_credentials(" ".join(done.stderr.decode(errors="replace").split()))
        raise RepositoryError(f"git {arguments[0]} failed in {folder}: {reason}")
    return done.stdout


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.head = ""
        self.landings: list[Landing] = []  # oldest first
        self._parents: dict[str, list[str]] = {}
        self._times: dict[str, int] = {}
        self._main_line: list[str] = []
        self._main_times: list[int] = []

    def refresh(self) -> str:
        """Follows HEAD, wherever it has moved, and gives its commit."""
        head = self._text("rev-list", "-1", "--ignore-missing", "HEAD", "--").strip()
        if head == self.head:
            return head
        unread = [head, f"^{self.head}", "--"] if self.head else [head, "--"]
        for line in (
            self._text("rev-list", "--timestamp", "--parents", "--ignore-missing", *unread).splitlines() if head else ()
        ):
            time, id, *rest = line.split()
            self._parents[id], self._times[id] = rest, int(time)
        parents, times = dict(self._parents), self._times
        line_back = [head] if head else []
        while line_back and parents[line_back[-1]]:
            line_back.append(parents[line_back[-1]][0])
        before = list(zip(self._main_line, self._main_times, strict=True))
        self.head, self._main_line = head, line_back[::-1]
        # Dates can run backwards. A commit is there as soon as any descendant on the main line is.
        self._main_times = list(accumulate((times[id] for id in line_back), min))[::-1]
        tips = list(zip(self._main_line, self._main_times, strict=True))
        if tips[: len(before)] != before:  # otherwise the main line has only grown
            before, self.landings = [], []
        for landing in self.landings:
            del parents[landing.id]
        for tip, landed in tips[len(before) :]:
            brought, pending = [], [tip]
            while pending:
                if (above := parents.pop(id := pending.pop(), None)) is not None:
                    brought.append(Landing(id, landed, len(above) > 1))
                    pending += above
            brought.reverse()  # parents first, where dates tie
            self.landings += sorted(brought, key=lambda landing: times[landing.id])
        return head

    def commit_at(self, time: float) -> str:
        """The last first-parent commit by then; empty where there was none."""
        position = bisect_right(self._main_times, time)
        return self._main_line[position - 1] if position else ""

    def difference(self, old: str, new: str) -> list[Edit]:
        """Either commit may be empty, which stands for no files."""
        old, new = (id or self._text("hash-object", "-t", "tree", "--stdin").strip() for id in (old, new))
        return list(_edits(self._text("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")))

    def commits(self, ids: Sequence[str]) -> Iterator[Commit]:
        options = "-r -z --root --always --no-renames --encoding=UTF-8 --format=%x00%x00%x00%H%x00%ct%x00%ae%x00%B"
        output = self._text("diff-tree", "--stdin", *options.split(), stdin="".join(f"{id}\n" for id in ids))
        parts = re.split(r"\0\0\0([0-9a-f]{40,64})\0", output)
        for id, entry in zip(parts[1::2], parts[2::2], strict=True):
            time, author, message, *raw = entry.split("\0")
            yield Commit(id, int(time or 0), author, message.strip(), tuple(_edits(raw)))

    def read(self, blobs: Sequence[str], largest: int) -> Iterator[tuple[str, bytes]]:
        """Leaves out the blobs that are missing, or larger than `largest` bytes."""
        for blob in blobs:
            if (size := self._ask(f"info {blob}")) is not None and size <= largest and self._reader.stdout:
                self._ask(f"contents {blob}")
                yield blob, self._reader.stdout.read(size + 1)[:-1]

    def _ask(self, command: str) -> int | None:
        """The size of the blob, or None where it is missing."""
        if self._reader.poll() is not None:
            del self._reader
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{command}\n".encode())
        self._reader.stdin.flush()
        if not (answer := self._reader.stdout.readline().split()):
            raise RepositoryError(f"git cat-file failed in {self.folder} (it takes git 2.36 or later)")
        return int(answer[2]) if answer[1] == b"blob" else None

    @cached_property
    def _reader(self) -> subprocess.Popen[bytes]:
        """One process for all reads, which keeps git's delta cache warm. It ends with this object."""
        command = ["git", "-C", str(self.folder), "cat-file", "--batch-command"]
        reader = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        weakref.finalize(self, reader.communicate)
        return reader

    def _text(self, *arguments: str, stdin: str = "") -> str:
        return git(self.folder, *arguments, stdin=stdin).decode(errors="replace")


def _edits(raw: Iterable[str]) -> Iterator[Edit]:
    parts = iter(raw)
    for header, path in zip(parts, parts, strict=False):
        old_mode, new_mode, old, new, _status = header.lstrip("\n:").split()
        edit = Edit(
            path, old if old_mode.startswith(REGULAR_FILE) else "", new if new_mode.startswith(REGULAR_FILE) else ""
        )
        if edit.old != edit.new:
            yield edit
