"""A project's history, code and live model, held in memory and kept current."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from bot.code import ProjectCode
from bot.config import ProjectConfig
from bot.store.project_store import ProjectStore
from bot.store.versions import Version
from connectors.errors import DamagedModel, RepositoryError
from connectors.git.codebase import LandedCommit
from connectors.git.links import Linker
from connectors.issue import Issue, rewind
from connectors.kind import TrackerKind
from models.archive import Archive, filing_order
from models.keys4br.encoder import Encoder
from models.localization.branch_paths import with_main_line_paths
from models.localization.history import ChangeLog
from models.localization.index import CodeIndex
from models.localization.search import Searcher
from models.model import MODEL, Knowledge, Model
from models.text.form import Form
from models.text.reader import Reader

log = logging.getLogger(__name__)


class Memory:
    """Gives triage and training what they read, and rebuilds only what has changed since it was last asked."""

    def __init__(
        self, config: ProjectConfig, tracker_kind: TrackerKind, store: ProjectStore, code: ProjectCode, encoders: Path
    ) -> None:
        self.config, self.store, self.code, self._encoders_folder = config, store, code, encoders
        self.name, self.tracker_kind = code.name, tracker_kind
        self._reader = Reader(timedelta(minutes=config.settle_minutes), cache=store.cache)
        self._archive = Archive([], self._reader)
        self._searcher: Searcher | None = None
        self._branch_history: list[LandedCommit] = []  # that the searcher's links were made from
        self._knowledge = Knowledge(self._archive, None)
        self._issues: list[Issue] = []
        self._changes = ChangeLog([], store.cache)
        self._linker = Linker(store.cache, tracker_kind, config.commit_patterns)
        self._model = Model.built_in(config)
        self._model_identity: tuple[object, ...] | None = None
        self._encoders: dict[str, Encoder] = {}

    def knowledge(self, form: Form = frozenset()) -> Knowledge:
        """Gives the issues, read without that form, and the code. While a repository cannot be read, there is none."""
        archive = self._current_archive(self.store.issues.all(), form)
        try:
            return self._knowledge_of(archive, self._current_searcher())
        except RepositoryError as error:
            log.warning("projects.%s.repositories: %s; going on without the code", self.name, error)
            return self._knowledge_of(archive, None)

    def knowledge_for_training(self, as_of: datetime | None, with_code: bool) -> Knowledge:
        """Gives the issues as they stood at that moment, or now. A repository that cannot be read is an error."""
        issues = self.store.issues.all()
        if as_of:
            issues = [rewind(issue, as_of) for issue in issues if issue.created < as_of]
        form = self._reader.form_of(sorted(issues, key=filing_order))
        archive = self._current_archive(issues, form)
        return self._knowledge_of(archive, self._current_searcher() if with_code else None)

    def model(self) -> tuple[int | None, Model]:
        """Gives the live version and its model; before any training, no version and the built-in settings."""
        live = self.store.versions.live()
        # The number alone will not do: a project that was forgotten starts again from version 1.
        identity = (live.version, live.trained, live.summary.sha256) if live else None
        if identity != self._model_identity:
            self._model = self._read_model(live) if live else Model.built_in(self.config)
            self._model_identity = identity
            self._encoders = {name: e for name, e in self._encoders.items() if name in self._model.encoders}
        return live.version if live else None, self._model

    def encoder(self, version: str) -> Encoder:
        if version not in self._encoders:
            self._encoders[version] = Encoder(self._encoders_folder / version, self.store.cache)
        return self._encoders[version]

    def _read_model(self, version: Version) -> Model:
        path = self.store.versions.path(version.version)
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = path.read_bytes()
            if version.summary.sha256 in (None, hashlib.sha256(stored).hexdigest()):
                return MODEL.validate_json(stored)
        raise DamagedModel(f"the model file {path} is missing or damaged: run `bot retrain`")

    def _knowledge_of(self, archive: Archive, searcher: Searcher | None) -> Knowledge:
        if self._knowledge.archive is not archive or self._knowledge.searcher is not searcher:
            self._knowledge = Knowledge(archive, searcher, self.config.git_authors)
        return self._knowledge

    def _current_archive(self, issues: list[Issue], form: Form) -> Archive:
        if issues != self._issues or form != self._archive.reader.form:
            self._issues, self._archive = issues, Archive(issues, replace(self._reader, form=form), self._archive)
        return self._archive

    def _current_searcher(self) -> Searcher | None:
        if not self.code.sources:
            return None
        codebase, archive, last = self.code.codebase, self._archive, self._searcher
        codebase.refresh()
        if self._changes.history is not codebase.history:
            self._changes = ChangeLog(codebase.history, self.store.cache, self._changes)
        branches_moved = self._branch_history is not codebase.branch_history
        if not last or last.archive is not archive or last.changes is not self._changes or branches_moved:
            keys = self.store.source.get().keys
            links = self._linker.links(archive.issues, codebase.history, keys, codebase.branch_history)
            links = with_main_line_paths(links, archive, self._changes)
            last = self._searcher = Searcher(self._index, self._changes, archive, links, self.tracker_kind)
            self._branch_history = codebase.branch_history
        return last

    @cached_property
    def _index(self) -> CodeIndex:
        return CodeIndex(self.code.codebase, self.store.cache)
