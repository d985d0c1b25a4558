"""`bot retrain`: link fixes, train, validate, promote."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from functools import partial

from bot.config import Config
from bot.learning.cluster import cluster_map
from bot.learning.encoders import EncoderChoice, prune_encoders
from bot.learning.promotion import Parts, promote
from bot.mapping import unmapped
from bot.project import Project, Workspace
from bot.store.versions import Version
from bot.suggestions.scorecard import settle_files
from connectors.errors import DamagedModel, InputError, RepositoryError
from models.labels.scales import scales
from models.model import MODEL, Model
from models.progress import Progress, silent
from models.training import Training

log = logging.getLogger(__name__)

NEW_FIXES = 0.05  # of those already learnt from
LONGEST_REST = 7 * 86_400


def retrain_all(
    workspace: Workspace, name: str | None, as_of: datetime | None, progress: Progress
) -> Iterator[tuple[str, Version | InputError]]:
    """Each project with its new version, or with what went wrong, or once with each. One retrain runs at a time."""
    config = workspace.config
    # A shared encoder is tuned by the first project, so the others must wait for it.
    address = "" if config.encoder.shared else config.dask_scheduler
    names = [project.name for project in workspace.projects(name)]
    with workspace.retraining():
        results = cluster_map(address)(partial(_retrain_by_name, config, as_of, silent if address else progress), names)
        for trained, result in zip(names, results, strict=True):
            yield trained, result
            if isinstance(result, Version) and result.version == 1 and (fault := result.summary.get("unreadable")):
                # A repository that has never been read is more likely a wrong setting than an outage.
                yield trained, InputError(f"projects.{trained}.repositories: {fault}")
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
    """Trains a new model. While a repository cannot be read, what was learnt from the code is carried over."""
    project.code.fetch()
    try:
        training = project.memory.training(as_of, progress)
        if project.code.sources and not project.code.codebase.history and project.issues.count_linked():
            raise RepositoryError("the commits that fixed earlier bugs are all gone")
        return _train(project, training)
    except RepositoryError as error:
        log.warning("projects.%s.repositories: %s; training only what needs no code", project.name, error)
        return _train(project, project.memory.training(as_of, progress, with_code=False), unreadable=str(error))


def _train(project: Project, training: Training, unreadable: str = "") -> Version:
    """Nothing that is live changes before the last steps. `unreadable` says why the training has no code."""
    issues, current = training.knowledge.archive.issues, project.versions.live()
    if not issues:
        if project.issues.count() and not project.issues.ids():
            raise InputError(
                f"{project.name}'s issues are all hidden, as the tracker does not show them: run `bot sync`"
            )
        when = " from before then" if project.issues.count() else ""
        raise InputError(f"{project.name} has no issues{when}: run `bot sync` or `bot import` first")
    records = current.summary["parts"] if current else {}
    encoder = EncoderChoice(project, records.get("encoder", {}))
    try:
        live = project.memory.model()[1]
    except DamagedModel:  # which this retrain mends
        live, records = Model.built_in(project.config), {}

    recipe = _code_recipe(project)
    keep_code = "a repository cannot be read" if unreadable else _why_rest(training, records, recipe)
    if not keep_code:
        training.learn_files()
    training.learn_labels(encoder)
    model, parts = promote(training, live, _still_working(records, live, encoder), keep_code)
    if not keep_code and parts["files"].get("trained") == training.now.timestamp():
        parts["files"] |= {"recipe": recipe, "fixes": len(training.commits)}
    parts["encoder"] = (
        {"outcome": f"not tuned: {reason}"} if (reason := training.untrained.get("encoder")) else encoder.record
    )

    if not unreadable:
        settle_files(project, training.commits)
        project.issues.replace_links((id, commit.id) for id, commits in training.commits.items() for commit in commits)
    stored = MODEL.dump_json(model)
    summary = {
        "issues": len(issues),
        "fixes": project.issues.count_linked() if unreadable else len(training.commits),
        "parts": parts,
        "unmapped": [
            line
            for field, scale in scales(project.config).items()
            for line in unmapped(field, scale, (getattr(issue, field) for issue in issues))
        ],
        "unreadable": unreadable,
        "encoders": sorted(model.encoders),
        "sha256": hashlib.sha256(stored).hexdigest(),
    }
    return project.versions.add(stored, training.now.timestamp(), summary)


def _still_working(records: Parts, live: Model, encoder: EncoderChoice) -> Parts:
    """Leaves out the records of the parts whose encoder is broken. A part without a record is never held over."""
    pinned = {name: group.encoder for group in live.labels for name in group.heads}
    pinned["duplicates"] = live.duplicates.encoder
    return {name: record for name, record in records.items() if not pinned.get(name) or encoder.works(pinned[name])}


def _code_recipe(project: Project) -> str:
    config = project.config
    settings = config.technique, list(project.code.sources), config.commit_patterns, config.exclude_paths
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:12]


def _why_rest(training: Training, records: Parts, recipe: str) -> str:
    """The file ranker and the quality forest are most of a retrain's work, and a day's fixes hardly move them."""
    record = records.get("files", {})
    if record.get("recipe") != recipe or not 0 <= training.now.timestamp() - record["trained"] < LONGEST_REST:
        return ""
    few = abs(len(training.commits) - record["fixes"]) < NEW_FIXES * record["fixes"]
    return "too few fixes are new" if few else ""
