"""A local copy of a remote repository's default branch."""

import re
from pathlib import Path

from connectors.git.repository import git

FIRST_FETCH, LATER_FETCH = 3600, 120  # seconds; triage waits for it


def is_url(source: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+:", source))


def update_mirror(url: str, folder: Path) -> None:
    """The URL may hold a credential, so it is passed each time and written nowhere."""
    if not (folder / "HEAD").exists():
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main")
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow")
    git(
        folder,
        "fetch",
        *options,
        "--",
        url,
        "+HEAD:refs/heads/main",
        timeout=LATER_FETCH if git(folder, "for-each-ref") else FIRST_FETCH,
    )
