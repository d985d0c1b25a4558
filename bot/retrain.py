"""`bot retrain`: link fixes, train, validate, promote."""

import logging
from datetime import datetime

from filelock import FileLock, Timeout

from bot.encoders import EncoderChoice, prune_encoders
from bot.project import Project
from bot.promotion import promote
from bot.store.versions import Version
from connectors.errors import InputError
from models.model import MODEL, Model
from models.progress import Progress, silent

log = logging.getLogger(__name__)


def retrain(project: Project, as_of: datetime | None = None, progress: Progress = silent) -> Version:
    """Nothing that is live changes before the last step. One retrain runs at a time; another waits its turn."""
    lock = FileLock(project.workspace.config.data_dir / "retrain.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning("waiting for another retrain to finish")
        lock.acquire()
    try:
        return _retrain(project, as_of, progress)
    finally:
        lock.release()


def _retrain(project: Project, as_of: datetime | None, progress: Progress) -> Version:
    project.fetch_code()
    training, current = project.memory.training(as_of, progress), project.versions.live()
    if not training.knowledge.archive.issues:
        raise InputError(
            f"{project.name} has no issues{' from before then' * bool(as_of)}: run `bot sync` or `bot import` first"
        )
    try:
        live, records = project.memory.model()[1], current.summary["parts"] if current else {}
    except InputError:  # its file is lost, which this retrain mends
        live, records = Model.built_in(project.config), {}
    encoder = EncoderChoice(project, records.get("encoder", {}))
    training.learn_files()
    training.learn_labels(encoder)
    model, parts = promote(training, live, records)
    parts["encoder"] = (
        {"outcome": f"not tuned: {reason}"} if (reason := training.untrained.get("encoder")) else encoder.record
    )
    summary = {"issues": len(training.knowledge.archive.issues), "fixes": len(training.commits), "parts": parts}
    project.issues.replace_links((id, commit.id) for id, commits in training.commits.items() for commit in commits)
    version = project.versions.add(
        MODEL.dump_json(model), training.now.timestamp(), summary | {"encoders": sorted(model.encoders)}
    )
    prune_encoders(project.workspace)
    return version
