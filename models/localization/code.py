"""States what localization needs from version control."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from connectors.git.codebase import LandedCommit, Revision
from connectors.git.repository import FileEdit


class Code(Protocol):
    history: list[LandedCommit]

    def revision_at(self, time: float) -> Revision: ...

    def difference(self, old: Revision | None, new: Revision) -> Iterator[FileEdit]: ...

    def read(self, blobs: Sequence[str]) -> Iterator[tuple[str, str]]: ...
