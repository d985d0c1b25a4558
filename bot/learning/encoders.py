"""Choosing a project's encoder. Tuning is costly, so one is reused until enough new fixes have arrived."""

import logging
import shutil
import time
from itertools import chain
from pathlib import Path

from bot.learning.setup import start_training
from bot.memory import Memory
from bot.store.model_summary import EncoderRecord
from bot.store.versions import encoders_in_use
from bot.workspace import Workspace
from connectors.errors import DamagedModel, InputError, RepositoryError
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.folder import copy_encoder, embedding_caches, is_intact
from models.keys4br.texts import TuningTexts, tuning_texts
from models.settings import EncoderSettings
from models.training import Training

log = logging.getLogger(__name__)

FEWEST_NEW_FIXES = 50
GROWTH = 0.25
UNUSED_FOR = 7 * 86_400


class EncoderChoice:
    """Gives one training its encoder: the configured one, a live one that is still good, or a newly tuned one.

    It takes the whole workspace, because projects can share an encoder.
    """

    def __init__(self, workspace: Workspace, memory: Memory) -> None:
        self._workspace, self._memory, self._settings = workspace, memory, workspace.config.encoder
        self._sharers = [p.memory for p in workspace.projects() if self._settings.shared and p.memory is not memory]
        self._works: dict[str, bool] = {}
        self.record = EncoderRecord(outcome="not tuned: no label head could use it")  # until one is asked for

    def __call__(self, training: Training) -> Encoder:
        self.record = self._reused() or self._kept_or_tuned(training)
        return self._memory.encoder(self.record.version)

    def works(self, version: str) -> bool:
        """Tells whether an encoder can be used, once a damaged base model has been downloaded again."""
        if version not in self._works:
            try:
                self._memory.encoder(version).mend()
                self._works[version] = True
            except DamagedModel:
                log.warning("%s: encoder %s or its base model is damaged, and is given up", self._memory.name, version)
                self._works[version] = False
        return self._works[version]

    def _reused(self) -> EncoderRecord | None:
        """Gives the encoder that `reuse` names. One from elsewhere is copied in, so that it need not stay there."""
        if not (source := self._settings.reuse):
            return None
        home, version = self._workspace.config.encoders, Path(source).name
        if not is_intact(home / version) and is_intact(Path(source)):
            copy_encoder(Path(source), home)
        if not (home / version).exists() and version not in encoders_in_use(self._workspace.engine):
            raise InputError(
                f"encoder.reuse: {source} is neither a sound encoder's folder nor the name of one in {home}"
            )
        reused = EncoderRecord(version=version, outcome=f"reused {version}, as configured")
        return reused if self.works(version) else None

    def _kept_or_tuned(self, training: Training) -> EncoderRecord:
        live = self._live_encoders(training.now.timestamp())
        if good := next((record for record in live if self._still_good(record, _size(training))), None):
            return _kept(good, "too little is new to tune it again")
        if training.knowledge.searcher or not self._memory.code.sources:
            try:
                return self._tuned(training, with_code=True)
            except RepositoryError as error:
                log.warning("%s: the encoder cannot learn from fixes: %s", self._memory.name, error)
        if working := next((record for record in live if self.works(record.version)), None):
            return _kept(working, "a repository cannot be read")
        stopgap = self._tuned(self._training_like(training, self._memory, with_code=False), with_code=False)
        return stopgap.model_copy(update={"sizes": {}})  # so it is never still good, and goes once the code is back

    def _live_encoders(self, now: float) -> list[EncoderRecord]:
        """Gives the project's own, and then its sharers'. A training `--as-of` must not reuse a later one."""
        versions = (memory.store.versions.live() for memory in (self._memory, *self._sharers))
        records = (version.summary.encoder for version in versions if version)
        return [record for record in records if record.version and record.trained <= now]

    def _still_good(self, record: EncoderRecord, size: int) -> bool:
        before = record.sizes.get(self._memory.store.source.project)
        if before is None or size - before >= max(FEWEST_NEW_FIXES, GROWTH * before):
            return False
        return self.works(record.version) and self._memory.encoder(record.version).recipe.settings == self._settings

    def _tuned(self, training: Training, with_code: bool) -> EncoderRecord:
        trainings = {self._memory.store.source.project: training} | {
            other.store.source.project: self._training_like(training, other, with_code)
            for other in self._sharers
            if other.store.issues.count()
        }
        each = [_texts(one, self._settings) for one in trainings.values()]
        sources = " and ".join(sorted({texts.source for texts in each}))
        together = TuningTexts(sources, list(chain.from_iterable(texts.pairs for texts in each)))
        version = tune_encoder(self._workspace.config.encoders, together, self._settings, training.progress).name
        recipe = self._memory.encoder(version).recipe
        (first, last), steps = recipe.losses, recipe.steps
        outcome = f"tuned on {sources} for {steps} steps, loss {first:.2f} to {last:.2f}" if steps else "left untuned"
        return EncoderRecord(
            outcome=outcome,
            version=version,
            examples=len(together.pairs),
            trained=training.now.timestamp(),
            sizes={name: _size(one) for name, one in trainings.items()},
        )

    def _training_like(self, training: Training, memory: Memory, with_code: bool) -> Training:
        return start_training(memory, self._workspace.config.dask_scheduler, training.now, training.progress, with_code)


def prune_encoders(workspace: Workspace) -> None:
    """Removes the encoders that no kept model names, with their embeddings."""
    used = encoders_in_use(workspace.engine) | {Path(workspace.config.encoder.reuse).name}
    for folder in workspace.config.encoders.glob("*"):
        if folder.name not in used and time.time() - folder.stat().st_mtime > UNUSED_FOR:
            for kind in embedding_caches(folder.name):
                workspace.cache.forget_kind(kind)
            shutil.rmtree(folder)


def _kept(record: EncoderRecord, why: str) -> EncoderRecord:
    return record.model_copy(update={"outcome": f"kept {record.version}: {why}"})


def _size(training: Training) -> int:
    return len(training.commits) or len(training.knowledge.archive.issues)


def _texts(training: Training, settings: EncoderSettings) -> TuningTexts:
    needed = settings.sentences != "whole" and settings.tuning != "none"
    keywords = training.keywords(settings.generations) if needed else {}
    return tuning_texts(training.knowledge.archive, keywords, training.commits, settings)
