"""A project's repositories, with the mirrors of those that are remote."""

import hashlib
import logging
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from bot.config import ProjectConfig
from connectors.cache import Cache
from connectors.errors import RepositoryError
from connectors.git.codebase import Codebase
from connectors.git.mirror import is_url, update_mirror
from connectors.git.repository import Repository, without_credentials

log = logging.getLogger(__name__)


class ProjectCode:
    def __init__(self, name: str, config: ProjectConfig, mirrors: Path, cache: Cache) -> None:
        self._name, self._config, self._mirrors, self._cache = name, config, mirrors, cache

    @cached_property
    def codebase(self) -> Codebase:
        repositories = {name: Repository(self._folder(source)) for name, source in self.sources.items()}
        return Codebase(repositories, self._cache, self._config.exclude_paths)

    @cached_property
    def sources(self) -> dict[str, str]:
        """Each repository's path or URL, by the name of its folder."""
        sources: dict[str, str] = {}
        for source in dict.fromkeys(self._config.repositories):
            path = without_credentials(source).rstrip("/").removesuffix(".git").rstrip("/")
            name = path.replace(":", "/").rpartition("/")[2]
            sources[f"{name}-{len(sources) + 1}" if name in sources else name] = source
        return sources

    @property
    def mirrors(self) -> set[Path]:
        """The folders that hold the remote repositories."""
        return {self._folder(source) for source in self.sources.values() if is_url(source)}

    def fetch(self) -> list[RepositoryError]:
        """An unreachable remote leaves its mirror as it was. Its error is logged, and returned."""
        errors = []
        for source in filter(is_url, self.sources.values()):
            try:
                with FileLock(self._folder(source).with_suffix(".lock")):
                    update_mirror(source, self._folder(source))
            except RepositoryError as error:
                log.warning("projects.%s.repositories: %s", self._name, error)
                errors.append(error)
        return errors

    def _folder(self, source: str) -> Path:
        if not is_url(source):
            return Path(source)
        return self._mirrors / hashlib.sha256(without_credentials(source).encode()).hexdigest()[:16]
