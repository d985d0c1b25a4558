"""Choosing a project's encoder. Tuning is costly, so one is reused until enough new fixes have arrived."""

import shutil
import time
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from bot.project import Project, Workspace
from bot.store.versions import encoders_in_use
from connectors.errors import InputError
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.texts import TuningTexts, tuning_texts
from models.settings import EncoderSettings
from models.training import Training

FEWEST_NEW_FIXES = 50
GROWTH = 0.25
UNUSED_FOR = 7 * 86_400


@dataclass
class EncoderChoice:
    """`record` describes the live encoder at first, and the chosen one afterwards."""

    project: Project
    record: dict[str, Any] = field(default_factory=dict)

    def __call__(self, training: Training) -> Encoder:
        workspace, now = self.project.workspace, training.now.timestamp()
        settings = workspace.config.encoder
        if settings.reuse:
            version = _adopt(workspace.encoders, settings.reuse)
            self.record = {"version": version, "outcome": f"reused {version}, as configured"}
            return self.project.memory.encoder(version)
        others = [project for project in workspace.projects() if settings.shared and project is not self.project]
        sizes = {self.project.name: _size(training)}
        records = [self.record, *(live.summary["parts"]["encoder"] for p in others if (live := p.versions.live()))]
        if kept := next((record for record in records if self._still_good(record, _size(training), now)), None):
            self.record = kept | {"outcome": f"kept {kept['version']}: too little is new to tune it again"}
            return self.project.memory.encoder(kept["version"])
        trainings = {p.name: p.memory.training(training.now, training.progress) for p in others if p.issues.count()}
        sizes |= {name: _size(other) for name, other in trainings.items()}
        each = [_texts(one, settings) for one in (training, *trainings.values())]
        sources = " and ".join(sorted({texts.source for texts in each}))
        together = TuningTexts(sources, list(chain.from_iterable(texts.pairs for texts in each)))
        encoder = self.project.memory.encoder(
            tune_encoder(workspace.encoders, together, settings, training.progress).name
        )
        (first, last), steps = encoder.recipe.losses, encoder.recipe.steps
        outcome = f"tuned on {sources} for {steps} steps, loss {first:.2f} to {last:.2f}" if steps else "left untuned"
        self.record = {
            "version": encoder.version,
            "examples": len(together.pairs),
            "outcome": outcome,
            "sizes": sizes,
            "trained": now,
        }
        return encoder

    def _still_good(self, record: dict[str, Any], size: int, now: float) -> bool:
        before = record.get("sizes", {}).get(self.project.name)
        if before is None or record["trained"] > now:  # `--as-of` must not reuse a later one
            return False
        try:
            same_settings = (
                self.project.memory.encoder(record["version"]).recipe.settings == self.project.workspace.config.encoder
            )
        except InputError:
            return False
        return same_settings and size - before < max(FEWEST_NEW_FIXES, GROWTH * before)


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


def _adopt(home: Path, source: str) -> str:
    """A folder from elsewhere is copied in, so that the model does not depend on its staying there."""
    name = Path(source).name
    if not (home / name / "recipe.json").exists():
        if not Path(source, "recipe.json").exists():
            raise InputError(f"encoder.reuse: {source} is neither an encoder's folder nor the name of one in {home}")
        shutil.copytree(source, home / name, dirs_exist_ok=True)
    return name
