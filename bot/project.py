"""One configured project, as the parts that it is made of."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bot.code import ProjectCode
from bot.config import Config
from bot.feed import Feed
from bot.store.project_store import ProjectStore
from bot.suggestions.clearance import Commenter
from bot.suggestions.comment import Writer
from bot.suggestions.scorecard import quiet_kinds
from connectors.errors import InputError, RepositoryError, TrackerError

if TYPE_CHECKING:
    from bot.memory import Memory


class Project:
    """A project's tracker, stored rows, code and models.

    A command takes the whole project, and hands each function below it only the parts that it uses.
    """

    def __init__(self, feed: Feed, store: ProjectStore, config: Config) -> None:
        self.name, self.config, self.feed, self.store = feed.name, feed.config, feed, store
        self.code = ProjectCode(self.name, self.config, config.mirrors, store.cache)
        self.data_dir, self._encoders = config.data_dir, config.encoders
        self._memory: Memory | None = None
        self._making_memory = threading.Lock()

    @property
    def memory(self) -> Memory:
        """The project's indexes and live model. The poller and the page share one, made by whichever asks first."""
        from bot.memory import Memory  # it brings NumPy and SciPy, which an idle poll does without

        with self._making_memory:
            if self._memory is None:
                self._memory = Memory(self.config, self.feed.kind, self.store, self.code, self._encoders)
            return self._memory

    def quiet_kinds(self) -> dict[str, str]:
        return quiet_kinds(self.store.suggestions.all(), self.config.precision)

    def commenter(self, muting: bool = True) -> Commenter:
        """Gives what writes the project's comments as things stand, without contacting the tracker."""
        writer = Writer(self.config, self.feed.kind.render, self.quiet_kinds() if muting else ())
        public = self.store.source.get().public
        return Commenter(writer, self.store.issues, anyone_may_read=lambda id: public)

    @contextmanager
    def naming_settings(self) -> Iterator[None]:
        """Puts the setting to look at in front of a tracker's or a repository's error."""
        try:
            yield
        except TrackerError as error:
            of_project = error.setting in ("key", "components", *self.feed.kind.filter_settings)
            section = f"projects.{self.name}" if of_project else f"trackers.{self.config.tracker}"
            error.args = (f"{section}.{error.setting}: {error}",)
            raise
        except RepositoryError as error:
            raise InputError(f"projects.{self.name}.repositories: {error}") from None
