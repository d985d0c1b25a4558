"""A project's repositories, with the mirrors of those that are remote."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from bot.config import ProjectConfig
from connectors.cache import Cache
from connectors.errors import RepositoryError
from connectors.git.codebase import Codebase
from connectors.git.command import without_credentials
from connectors.git.mirror import Mirror, is_url
from connectors.git.repository import Repository
from models.triage import Place

log = logging.getLogger(__name__)


class ProjectCode:
    def __init__(self, name: str, config: ProjectConfig, mirrors: Path, cache: Cache) -> None:
        self.name, self._mirrors = name, mirrors
        self.sources = _by_folder_name(config.repositories)
        repositories = {
            name: Mirror(source, self._folder(source), name) if is_url(source) else Repository(Path(source), name)
            for name, source in self.sources.items()
        }
        self.codebase = Codebase(repositories, cache, config.exclude_paths)

    @property
    def mirrors(self) -> set[Path]:
        """The folders that hold the remote repositories."""
        return {self._folder(source) for source in self.sources.values() if is_url(source)}

    def fetch(self) -> list[RepositoryError]:
        """Updates the mirrors. An unreachable remote leaves its mirror as it was; its error is logged and returned."""
        errors = []
        for repository in self.codebase.repositories.values():
            try:
                if isinstance(repository, Mirror):
                    repository.update()
            except RepositoryError as error:
                log.warning("projects.%s.repositories: %s", self.name, error)
                errors.append(error)
        return errors

    def place(self, path: str, time: float) -> Place:
        """Gives the repository and the commit in which a file of the codebase was found at that time."""
        repository, within = self.codebase.split(path)
        return Place(repository, within, self.codebase.repositories[repository].commit_at(time))

    def _folder(self, source: str) -> Path:
        return self._mirrors / hashlib.sha256(without_credentials(source).encode()).hexdigest()[:16]


def _by_folder_name(repositories: Sequence[str]) -> dict[str, str]:
    """Gives each repository's path or URL, by the name of its folder."""
    sources: dict[str, str] = {}
    for source in dict.fromkeys(repositories):
        path = without_credentials(source).rstrip("/").removesuffix(".git").rstrip("/")
        name = path.replace(":", "/").rpartition("/")[2]
        sources[f"{name}-{len(sources) + 1}" if name in sources else name] = source
    return sources
