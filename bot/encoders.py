"""Choosing a project's encoder. Tuning is costly, so one is reused until enough new fixes have arrived."""

import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.project import Project, Workspace
from bot.store.versions import encoders_in_use
from connectors.errors import InputError
from models.keys4br.encoder import Encoder
from models.keys4br.texts import tuning_texts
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
        settings = self.project.workspace.config.encoder
        home = self.project.workspace.config.data_dir / "encoders"
        if settings.reuse:
            encoder = self._adopt(home, settings.reuse)
            self.record = {"version": encoder.version, "outcome": f"reused {encoder.version}, as configured"}
            return encoder
        size = len(training.commits) if training.knowledge.searcher else len(training.knowledge.archive.issues)
        if kept := self._still_good(size, training.now.timestamp()):
            self.record = self.record | {"outcome": f"kept {kept.version}: too little is new to tune it again"}
            return kept
        knowledge = training.knowledge
        texts = tuning_texts(knowledge.archive.reports, training.bugs, knowledge.searcher, settings, training.progress)
        encoder = Encoder.tuned(home, texts, settings, training.progress)
        first, last = encoder.recipe.losses
        outcome = f"tuned on {texts.source} for {encoder.recipe.steps} steps, loss {first:.2f} to {last:.2f}"
        self.record = {"version": encoder.version, "examples": len(texts.texts), "outcome": outcome}
        self.record |= {"size": size, "trained": training.now.timestamp()}
        return encoder

    def _still_good(self, size: int, now: float) -> Encoder | None:
        if "size" not in self.record or self.record["trained"] > now:  # `--as-of` must not reuse a later one
            return None
        if size - self.record["size"] >= max(FEWEST_NEW_FIXES, GROWTH * self.record["size"]):
            return None
        try:
            encoder = Encoder(self.project.workspace.config.data_dir / "encoders" / self.record["version"])
        except InputError:
            return None
        return encoder if encoder.recipe.settings == self.project.workspace.config.encoder else None

    def _adopt(self, home: Path, source: str) -> Encoder:
        """A folder from elsewhere is copied in, so that the model does not depend on its staying there."""
        folder = home / Path(source).name
        if not (folder / "recipe.json").exists():
            if not Path(source, "recipe.json").exists():
                raise InputError(
                    f"encoder.reuse: {source} is neither an encoder's folder nor the name of one in {home}"
                )
            shutil.copytree(source, folder, dirs_exist_ok=True)
        return Encoder(folder)


def prune_encoders(workspace: Workspace) -> None:
    """Removes those that no kept model names, with their embeddings."""
    used = encoders_in_use(workspace.engine)
    for folder in (workspace.config.data_dir / "encoders").glob("*"):
        if (
            folder.name not in {*used, Path(workspace.config.encoder.reuse).name}
            and time.time() - folder.stat().st_mtime > UNUSED_FOR
        ):
            workspace.cache.forget_kind(f"embedding-{folder.name}")
            shutil.rmtree(folder)
