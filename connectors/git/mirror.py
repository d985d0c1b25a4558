"""Keeps a local copy of a remote repository's default and release branches, and makes it again if it is damaged."""

import logging
import re
import shutil
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from filelock import FileLock

from connectors.errors import RepositoryError
from connectors.git.branches import release_tips, together_or_each
from connectors.git.command import TookTooLong, git, read_only, with_remote
from connectors.git.repository import Repository, list_references

log = logging.getLogger(__name__)

FIRST_FETCH, LATER_FETCH = 3600, 120  # time-outs in seconds; triage waits for a fetch
PAUSE_AFTER_FAILURE = 300  # seconds in which a failed read does not try the remote again
HEAD = "+HEAD:refs/heads/main"
RELEASES = "refs/remotes/origin/"
SHA256_DIGITS = 64


def is_url(source: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+:", source))


class Mirror(Repository):
    """A remote repository that is read from a local copy, which several processes may share."""

    def __init__(self, url: str, folder: Path, product: str = "") -> None:
        super().__init__(folder, product)
        self._url = url
        self._failure, self._paused_until = "", 0.0

    def update(self) -> None:
        """Fetches what is new. If that fails, the copy stays as it was."""
        self._change(update_mirror)

    def repair(self, blobs: Collection[str] = ()) -> None:
        self._stop_reader()
        if time.monotonic() >= self._paused_until:
            self._change(_replace_if_damaged)
        elif not self.folder.exists():
            raise RepositoryError(self._failure)

    def _read_head(self) -> str:
        return self._text("rev-list", "-1", "HEAD", "--").strip()  # a sound mirror is never empty

    def _change(self, work: Callable[[str, Path, str], None]) -> None:
        """Changes the copy under a file lock. After a failure, `repair` leaves the remote alone for a while."""
        try:
            with FileLock(self.folder.with_suffix(".lock")):
                work(self._url, self.folder, self.product)
        except (RepositoryError, OSError) as error:
            self._failure, self._paused_until = str(error), time.monotonic() + PAUSE_AFTER_FAILURE
            raise RepositoryError(self._failure) from None
        self._paused_until = 0


def update_mirror(url: str, folder: Path, product: str = "") -> None:
    """Brings a mirror up to date, or makes it. The URL may hold a credential, so it is written nowhere."""
    if not _has_branch(folder):
        _replace(url, folder, product)
        return
    for lock in (*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")):  # a fetch that was killed leaves its locks
        lock.unlink(missing_ok=True)
    try:
        _fetch(url, folder, [HEAD], LATER_FETCH)
    except TookTooLong:
        raise
    except RepositoryError:
        if _object_format(url, folder.parent) == _own_object_format(folder) and _is_sound(folder):
            raise
        _replace(url, folder, product)
    else:
        _follow_releases(url, folder, product)


def _replace_if_damaged(url: str, folder: Path, product: str) -> None:
    if not _is_sound(folder):
        _replace(url, folder, product)


def _replace(url: str, folder: Path, product: str) -> None:
    """Fetches a fresh copy beside the folder, and then moves it into place.

    The folder appears only when it is whole, so a remote that is down never looks like one without commits.
    """
    unfinished = folder.with_suffix(".new")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    try:
        object_format = f"--object-format={_object_format(url, unfinished)}"
        git(unfinished, "init", "--quiet", "--bare", "--initial-branch=main", object_format)
        _fetch(url, unfinished, [HEAD], FIRST_FETCH)
        _follow_releases(url, unfinished, product)
        shutil.rmtree(folder, ignore_errors=True)
        unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _follow_releases(url: str, folder: Path, product: str) -> None:
    """Makes the copy's release branches those of the remote. A failure is only logged, as the main line can go on."""
    try:
        listing = with_remote(folder, "ls-remote", "--heads", *_remote_arguments(url), timeout=LATER_FETCH)
        wanted = dict(release_tips(listing.decode(errors="replace"), product))
        lines = list_references(folder, RELEASES).splitlines()
        held = {ref.removeprefix(RELEASES): id for id, ref in map(str.split, lines)}
        if gone := held.keys() - wanted.keys():
            git(folder, "update-ref", "--stdin", stdin="".join(f"delete {RELEASES}{name}\n" for name in gone))
    except RepositoryError as error:
        log.warning("release branches could not be updated: %s", error)
        return
    deadline = time.monotonic() + (LATER_FETCH if held else FIRST_FETCH)

    def fetch(names: Sequence[str]) -> None:
        refspecs = [f"+refs/heads/{name}:{RELEASES}{name}" for name in names]
        _fetch(url, folder, refspecs, max(deadline - time.monotonic(), 0))

    moved = [name for name, id in wanted.items() if held.get(name) != id]
    for name, failure in together_or_each(moved, fetch).items():
        log.warning("the branch %s could not be updated: %s", name, failure)


def _fetch(url: str, folder: Path, refspecs: Sequence[str], timeout: float) -> None:
    options = "--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow"
    with_remote(folder, "fetch", *options, *_remote_arguments(url), *refspecs, timeout=timeout)


def _object_format(url: str, folder: Path) -> str:
    """Asks the remote which hash names its objects."""
    head = with_remote(folder, "ls-remote", *_remote_arguments(url), "HEAD", timeout=LATER_FETCH).partition(b"\t")[0]
    return "sha256" if len(head) == SHA256_DIGITS else "sha1"


def _own_object_format(folder: Path) -> str:
    return read_only(folder, "rev-parse", "--show-object-format").decode().strip()


def _remote_arguments(url: str) -> list[str]:
    """Gives the arguments that name the remote to a git command.

    A `file://` URL may name another user's repository. It can be trusted, as serving it opens no other repository and
    runs no command that it names.
    """
    trust = ["--upload-pack=git -c 'safe.directory=*' upload-pack"] if url.startswith("file://") else []
    return [*trust, "--", url]


def _has_branch(folder: Path) -> bool:
    return _succeeds(folder, "rev-list", "-1", "HEAD", "--")


def _is_sound(folder: Path) -> bool:
    """Tells whether the copy is undamaged. This reads every object, so ask it only after a failure."""
    return _has_branch(folder) and _succeeds(folder, "fsck", "--no-dangling")


def _succeeds(folder: Path, *arguments: str) -> bool:
    try:
        read_only(folder, *arguments)
    except RepositoryError:
        return False
    return True
