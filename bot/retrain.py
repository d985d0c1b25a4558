"""`bot retrain`: link fixes, train, validate, promote."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from functools import partial

from bot.cluster import spread_over
from bot.config import Config
from bot.encoders import EncoderChoice, prune_encoders
from bot.mapping import unmapped
from bot.project import Project, Workspace
from bot.promotion import Parts, promote
from bot.scorecard import settle_files
from bot.store.versions import Version
from connectors.errors import InputError
from models.labels.scales import scales
from models.model import MODEL, Model
from models.progress import Progress, silent
from models.training import Training

NEW_FIXES = 0.05  # of those already learnt from
LONGEST_REST = 7 * 86_400


def retrain_all(
    workspace: Workspace, name: str | None, as_of: datetime | None, progress: Progress
) -> Iterator[tuple[str, Version | InputError]]:
    """Each project with its new version, or with what stopped it. One retrain runs at a time."""
    config = workspace.config
    # A shared encoder is tuned by the first project, so the others must wait for it.
    address = "" if config.encoder.shared else config.dask_scheduler
    names = [project.name for project in workspace.projects(name)]
    with workspace.retraining():
        yield from zip(
            names,
            spread_over(address)(partial(_retrain_by_name, config, as_of, silent if address else progress), names),
            strict=True,
        )
        prune_encoders(workspace)


def _retrain_by_name(config: Config, as_of: datetime | None, progress: Progress, name: str) -> Version | InputError:
    with closing(Workspace(config)) as workspace:
        project = workspace.project(name)
        try:
            with project.naming_settings():
                return retrain(project, as_of, progress)
        except InputError as error:
            return InputError(str(error))


def retrain(project: Project, as_of: datetime | None, progress: Progress) -> Version:
    """Nothing that is live changes before the last step."""
    project.code.fetch()
    training, current = project.memory.training(as_of, progress), project.versions.live()
    if not training.knowledge.archive.issues:
        raise InputError(
            f"{project.name} has no issues{' from before then' * bool(as_of)}: run `bot sync` or `bot import` first"
        )
    records = current.summary["parts"] if current else {}
    encoder = EncoderChoice(project, records.get("encoder", {}))
    try:
        live = project.memory.model()[1]
    except InputError:  # its file is lost, which this retrain mends
        live, records = Model.built_in(project.config), {}
    recipe = _code_recipe(project)
    if not (kept := _little_is_new(training, records, recipe)):
        training.learn_files()
    training.learn_labels(encoder)
    model, parts = promote(training, live, records, kept)
    if not kept and parts["files"].get("trained") == training.now.timestamp():
        parts["files"] |= {"recipe": recipe, "fixes": len(training.commits)}
    parts["encoder"] = (
        {"outcome": f"not tuned: {reason}"} if (reason := training.untrained.get("encoder")) else encoder.record
    )
    summary = {"issues": len(training.knowledge.archive.issues), "fixes": len(training.commits), "parts": parts}
    issues, classes = training.knowledge.archive.issues, scales(project.config)
    summary["unmapped"] = [
        line
        for field, scale in classes.items()
        for line in unmapped(field, scale, (getattr(issue, field) for issue in issues))
    ]
    settle_files(project, training.commits)
    project.issues.replace_links((id, commit.id) for id, commits in training.commits.items() for commit in commits)
    return project.versions.add(
        MODEL.dump_json(model), training.now.timestamp(), summary | {"encoders": sorted(model.encoders)}
    )


def _code_recipe(project: Project) -> str:
    config = project.config
    settings = config.technique, list(project.code.sources), config.commit_patterns, config.exclude_paths
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:12]


def _little_is_new(training: Training, records: Parts, recipe: str) -> bool:
    """The file ranker and the quality forest are most of a retrain's work, and a day's fixes hardly move them."""
    record = records.get("files", {})
    if record.get("recipe") != recipe or not 0 <= training.now.timestamp() - record["trained"] < LONGEST_REST:
        return False
    return abs(len(training.commits) - record["fixes"]) < NEW_FIXES * record["fixes"]
