"""A configuration with its data folder open."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from filelock import FileLock, Timeout

from bot.config import Config
from bot.feed import Feed
from bot.mapping import translate
from bot.project import Project
from bot.store.cache import FileCache
from bot.store.database import explaining_failures, open_database
from bot.store.pauses import PauseStore
from bot.store.project_store import ProjectStore
from bot.store.sources import Source, assign_sources
from connectors.errors import InputError, nearest

log = logging.getLogger(__name__)


class Workspace:
    """The database and the cache that all projects share, and the projects themselves."""

    def __init__(self, config: Config) -> None:
        self.config = config
        try:
            config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"data_dir: cannot use {config.data_dir}: {error.strerror}") from None
        with explaining_failures():
            self.engine = open_database(config.data_dir, config.database_url)
            self.cache = FileCache(config.data_dir / "cache.db")
            self._feeds = {name: Feed(config, name, PauseStore(self.engine)) for name in config.projects}
            self._projects = {name: self._open(source) for name, source in self.assign_sources().items()}

    def assign_sources(self) -> dict[str, Source]:
        """Finds which rows are each configured project's, and gives their source by the project's name."""
        found = assign_sources(self.engine, [feed.as_source() for feed in self._feeds.values()])
        return {name: found[name] for name in self._feeds}

    def project(self, name: str) -> Project:
        if name not in self._projects:
            known = nearest(name, self._projects) or f" (it has {', '.join(self._projects)})"
            raise InputError(f"the configuration has no [projects.{name}]{known}")
        return self._projects[name]

    def projects(self, name: str | None = None) -> list[Project]:
        """Gives the named project, or all of them."""
        return [self.project(name)] if name else list(self._projects.values())

    @contextmanager
    def retraining(self) -> Iterator[None]:
        """Goes around whatever writes or copies models. Another process waits its turn."""
        lock = FileLock(self.config.data_dir / "retrain.lock")
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            log.warning("waiting for a retrain or a backup to finish")
            held = lock.acquire()
        with held:
            yield

    def close(self) -> None:
        self.engine.dispose()
        self.cache.close()

    def _open(self, source: Source) -> Project:
        feed = self._feeds[source.name]
        store = ProjectStore(
            self.engine, self.cache, self.config.models, source, partial(translate, config=feed.config)
        )
        return Project(feed, store, self.config)
