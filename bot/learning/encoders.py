"""Choosing a project's encoder. Tuning is costly, so one is reused until enough new fixes have arrived."""

import logging
import shutil
import time
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from bot.project import Project, Workspace
from bot.store.versions import encoders_in_use
from connectors.errors import DamagedModel, InputError, RepositoryError
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.folder import copy_encoder, is_intact
from models.keys4br.texts import TuningTexts, tuning_texts
from models.settings import EncoderSettings
from models.training import Training

log = logging.getLogger(__name__)

FEWEST_NEW_FIXES = 50
GROWTH = 0.25
UNUSED_FOR = 7 * 86_400

Record = dict[str, Any]


@dataclass
class EncoderChoice:
    """`record` describes the live encoder at first, and the chosen one afterwards."""

    project: Project
    record: Record = field(default_factory=dict)
    _works: dict[str, bool] = field(default_factory=dict, init=False)

    def __call__(self, training: Training) -> Encoder:
        self.record = self._reused() or self._kept_or_tuned(training)
        return self.project.memory.encoder(self.record["version"])

    def works(self, version: str) -> bool:
        """Tells whether an encoder can be used, once a damaged base model has been downloaded again."""
        if version not in self._works:
            try:
                self.project.memory.encoder(version).mend()
                self._works[version] = True
            except DamagedModel:
                log.warning("%s: encoder %s or its base model is damaged, and is given up", self.project.name, version)
                self._works[version] = False
        return self._works[version]

    def _reused(self) -> Record | None:
        """A folder from elsewhere is copied in, so that the model does not depend on its staying there."""
        workspace = self.project.workspace
        if not (source := workspace.config.encoder.reuse):
            return None
        home, version = workspace.encoders, Path(source).name
        if not is_intact(home / version) and is_intact(Path(source)):
            copy_encoder(Path(source), home)
        if not (home / version).exists() and version not in encoders_in_use(workspace.engine):
            raise InputError(
                f"encoder.reuse: {source} is neither a sound encoder's folder nor the name of one in {home}"
            )
        return {"version": version, "outcome": f"reused {version}, as configured"} if self.works(version) else None

    def _kept_or_tuned(self, training: Training) -> Record:
        workspace, now = self.project.workspace, training.now.timestamp()
        others = [p for p in workspace.projects() if workspace.config.encoder.shared and p is not self.project]
        records = [self.record, *(live.summary["parts"]["encoder"] for p in others if (live := p.versions.live()))]
        # `--as-of` must not reuse a later one.
        records = [record for record in records if "version" in record and record.get("trained", 0) <= now]
        if kept := next((record for record in records if self._still_good(record, _size(training))), None):
            return kept | {"outcome": f"kept {kept['version']}: too little is new to tune it again"}
        if training.knowledge.searcher or not self.project.code.sources:
            try:
                return self._tuned(training, others, with_code=True)
            except RepositoryError as error:
                log.warning("%s: the encoder cannot learn from fixes: %s", self.project.name, error)
        if kept := next((record for record in records if self.works(record["version"])), None):
            return kept | {"outcome": f"kept {kept['version']}: a repository cannot be read"}
        # Without sizes it is never still good, so it is replaced as soon as the code is back.
        thin = self.project.memory.training(training.now, training.progress, with_code=False)
        return self._tuned(thin, others, with_code=False) | {"sizes": {}}

    def _tuned(self, training: Training, others: list[Project], with_code: bool) -> Record:
        workspace = self.project.workspace
        settings = workspace.config.encoder
        trainings = {self.project.source.project: training} | {
            p.source.project: p.memory.training(training.now, training.progress, with_code)
            for p in others
            if p.issues.count()
        }
        each = [_texts(one, settings) for one in trainings.values()]
        sources = " and ".join(sorted({texts.source for texts in each}))
        together = TuningTexts(sources, list(chain.from_iterable(texts.pairs for texts in each)))
        version = tune_encoder(workspace.encoders, together, settings, training.progress).name
        recipe = self.project.memory.encoder(version).recipe
        (first, last), steps = recipe.losses, recipe.steps
        outcome = f"tuned on {sources} for {steps} steps, loss {first:.2f} to {last:.2f}" if steps else "left untuned"
        return {
            "version": version,
            "examples": len(together.pairs),
            "outcome": outcome,
            "sizes": {name: _size(one) for name, one in trainings.items()},
            "trained": training.now.timestamp(),
        }

    def _still_good(self, record: Record, size: int) -> bool:
        before = record.get("sizes", {}).get(self.project.source.project)
        if before is None or size - before >= max(FEWEST_NEW_FIXES, GROWTH * before):
            return False
        version, settings = record["version"], self.project.workspace.config.encoder
        return self.works(version) and self.project.memory.encoder(version).recipe.settings == settings


def prune_encoders(workspace: Workspace) -> None:
    """Removes those that no kept model names, with their embeddings."""
    used = encoders_in_use(workspace.engine) | {Path(workspace.config.encoder.reuse).name}
    for folder in workspace.encoders.glob("*"):
        if folder.name not in used and time.time() - folder.stat().st_mtime > UNUSED_FOR:
            workspace.cache.forget_kind(f"embedding-{folder.name}")
            shutil.rmtree(folder)


def _size(training: Training) -> int:
    return len(training.commits) or len(training.knowledge.archive.issues)


def _texts(training: Training, settings: EncoderSettings) -> TuningTexts:
    needed = settings.sentences != "whole" and settings.tuning != "none"
    keywords = training.keywords(settings.generations) if needed else {}
    return tuning_texts(training.knowledge.archive, keywords, training.commits, settings)
