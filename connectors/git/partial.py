"""Fetches what a partial clone lacks in bulk. Left to itself, git would make one request for each file."""

from collections.abc import Collection, Sequence
from pathlib import Path

from connectors.errors import RepositoryError
from connectors.git.command import read_only, with_remote

LONGEST_FETCH = 3600  # seconds
# A remote that is told of our commits would leave out all that they reach.
NO_NEGOTIATION = ("-c", "fetch.negotiationAlgorithm=noop")


def promisor_of(folder: Path) -> str:
    """Gives the name of the remote that holds what a partial clone lacks, and nothing for any other folder."""
    try:
        found = read_only(folder, "config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$", "true")
    except RepositoryError:
        return ""
    return found.decode(errors="replace").splitlines()[0].removeprefix("remote.").removesuffix(".promisor")


def complete(folder: Path, remote: str, blobs: Collection[str], history: Sequence[str]) -> None:
    """Fetches the trees that a history lacks, and then those of `blobs` that it lacks, in one request each.

    `history` is given as to `git rev-list`.
    """
    _fetch(folder, remote, _missing(folder, "--filter=blob:none", *history))
    if blobs:
        _fetch(folder, remote, [id for id in _missing(folder, *history) if id in blobs])


def _missing(folder: Path, *arguments: str) -> list[str]:
    listing = read_only(folder, "rev-list", "--objects", "--quiet", "--missing=print", *arguments, "--")
    return [line.removeprefix("?") for line in listing.decode().split()]


def _fetch(folder: Path, remote: str, ids: list[str]) -> None:
    """Fetches objects by id, in one request.

    Fetching obeys the clone's configuration, so here git is left to refuse a clone that another user owns.
    """
    if not ids:
        return
    command = "fetch --quiet --no-tags --no-write-fetch-head --recurse-submodules=no --no-auto-gc --filter=blob:none"
    wanted = "".join(f"{id}\n" for id in ids)
    try:
        with_remote(
            folder,
            *command.split(),
            "--stdin",
            "--",
            remote,
            stdin=wanted,
            timeout=LONGEST_FETCH,
            options=NO_NEGOTIATION,
        )
    except RepositoryError as error:
        raise RepositoryError(
            f"{folder} is a partial clone that cannot be completed, so name its URL or a full clone ({error})"
        ) from None
