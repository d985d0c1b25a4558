"""`bot retrain`: link fixes, train, validate, promote."""

import hashlib
import logging
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import partial

from bot.config import Config
from bot.learning.cluster import cluster_map
from bot.learning.encoders import EncoderChoice, prune_encoders
from bot.learning.promotion import Promotion, promote
from bot.learning.setup import start_training
from bot.mapping import mapped_targets, unmapped
from bot.memory import Memory
from bot.store.issues import IssueStore
from bot.store.model_summary import ModelSummary, Part, TrainedPart
from bot.store.versions import Version
from bot.suggestions.hindsight import stored_hindsight
from bot.suggestions.scorecard import settle
from bot.workspace import Workspace
from connectors.errors import DamagedModel, InputError, RepositoryError
from models.model import MODEL, Model
from models.progress import Progress, silent
from models.training import DUPLICATES, FILES, Training

log = logging.getLogger(__name__)

NEW_FIXES = 0.05  # of those already learnt from
LONGEST_REST = 7 * 86_400


def retrain_all(
    workspace: Workspace, name: str | None, as_of: datetime | None, progress: Progress
) -> Iterator[tuple[str, Version | InputError]]:
    """Retrains one project or all, and gives each one's name with its new version, or its error, or once with each.

    One retrain runs at a time.
    """
    config = workspace.config
    # A shared encoder is tuned by the first project, so the others must wait for it.
    address = "" if config.encoder.shared else config.dask_scheduler
    names = [project.name for project in workspace.projects(name)]
    with workspace.retraining():
        results = cluster_map(address)(partial(_retrain_by_name, config, as_of, silent if address else progress), names)
        for trained, result in zip(names, results, strict=True):
            yield trained, result
            if isinstance(result, Version) and result.version == 1 and (fault := result.summary.unreadable):
                # A repository that has never been read is more likely a wrong setting than an outage.
                yield trained, InputError(f"projects.{trained}.repositories: {fault}")
        prune_encoders(workspace)


def _retrain_by_name(config: Config, as_of: datetime | None, progress: Progress, name: str) -> Version | InputError:
    with closing(Workspace(config)) as workspace:
        project = workspace.project(name)
        try:
            with project.naming_settings():
                return retrain(workspace, project.memory, as_of, progress)
        except InputError as error:
            return InputError(str(error))


def retrain(workspace: Workspace, memory: Memory, as_of: datetime | None, progress: Progress) -> Version:
    """Trains a new model. While a repository cannot be read, what was learnt from the code is carried over."""
    start, code = partial(start_training, memory, workspace.config.dask_scheduler, as_of, progress), memory.code
    code.fetch()
    try:
        training = start()
        if code.sources and not code.codebase.history and memory.store.issues.count_linked():
            raise RepositoryError("the commits that fixed earlier bugs are all gone")
        return _train(memory, training, EncoderChoice(workspace, memory))
    except RepositoryError as error:
        log.warning("projects.%s.repositories: %s; training only what needs no code", memory.name, error)
        return _train(memory, start(with_code=False), EncoderChoice(workspace, memory), unreadable=str(error))


def _train(memory: Memory, training: Training, encoder: EncoderChoice, unreadable: str = "") -> Version:
    """Trains, promotes and stores a model. `unreadable` says why the training has no code.

    Nothing that is live changes before the last step.
    """
    store, issues = memory.store, training.knowledge.archive.issues
    if not issues:
        raise _no_issues(memory.name, store.issues)
    live, records = _live_model(memory)
    recipe = _code_recipe(memory)

    keep_code = "a repository cannot be read" if unreadable else _why_rest(training, live, records.get(FILES), recipe)
    if not keep_code:
        training.learn_files()
    training.learn_owners()
    training.learn_labels(encoder)
    if not keep_code:
        training.learn_warning()
    promotion = promote(training, live, _still_working(records, live, encoder), keep_code)

    if not unreadable:
        _record_fixes(memory, training)
    stored = MODEL.dump_json(promotion.model)
    summary = ModelSummary(
        issues=len(issues),
        fixes=store.issues.count_linked() if unreadable else len(training.commits),
        parts=_with_recipe(promotion, recipe, len(training.commits)),
        encoder=encoder.record,
        encoders=sorted(promotion.model.encoders),
        unmapped=[
            line
            for target in mapped_targets(memory.config)
            for line in unmapped(target, (getattr(issue, target.field) for issue in issues))
        ],
        unreadable=unreadable,
        sha256=hashlib.sha256(stored).hexdigest(),
    )
    return store.versions.add(stored, training.now.timestamp(), summary)


def _no_issues(name: str, issues: IssueStore) -> InputError:
    if issues.count() and not issues.ids():
        return InputError(f"{name}'s issues are all hidden, as the tracker does not show them: run `bot sync`")
    when = " from before then" if issues.count() else ""
    return InputError(f"{name} has no issues{when}: run `bot sync` or `bot import` first")


def _live_model(memory: Memory) -> tuple[Model, Mapping[str, Part]]:
    """Gives the live model and the records of its parts. A damaged one, which this retrain mends, counts as none."""
    version = memory.store.versions.live()
    try:
        return memory.model()[1], version.summary.parts if version else {}
    except DamagedModel:
        return Model.built_in(memory.config), {}


def _still_working(records: Mapping[str, Part], live: Model, encoder: EncoderChoice) -> dict[str, Part]:
    """Leaves out the records of the parts whose encoder is broken. A part without a record is never held over."""
    pinned = {name: group.encoder for group in live.labels for name in group.heads}
    pinned[DUPLICATES] = live.duplicates.encoder
    return {name: record for name, record in records.items() if not pinned.get(name) or encoder.works(pinned[name])}


def _record_fixes(memory: Memory, training: Training) -> None:
    """Stores the links from bugs to commits, and judges the bot's suggestions again now that the fixes are known."""
    store = memory.store
    hindsight = stored_hindsight(store, memory.config, memory.tracker_kind)
    hindsight = replace(hindsight, fixing_commits=training.commits, functions=training.knowledge.functions)
    settle(store.suggestions, store.issues.all(), hindsight)
    store.issues.replace_links((id, commit.id) for id, commits in training.commits.items() for commit in commits)


def _code_recipe(memory: Memory) -> str:
    """Gives a digest of the settings that decide what is learnt from the code."""
    config = memory.config
    settings = (
        config.technique,
        list(memory.code.sources),
        config.commit_patterns,
        config.exclude_paths,
        config.precision,
    )
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:12]


def _with_recipe(promotion: Promotion, recipe: str, fixes: int) -> dict[str, Part]:
    """Notes on a new file ranker what it learnt from, so that later retrains can tell when it is due again."""
    if FILES not in promotion.promoted:
        return promotion.parts
    return promotion.parts | {FILES: promotion.parts[FILES].model_copy(update={"recipe": recipe, "fixes": fixes})}


def _why_rest(training: Training, live: Model, ranker: Part | None, recipe: str) -> str:
    """Gives the reason, if there is one, not to train the file ranker, query quality and the warning again.

    They are most of a retrain's work, and a day's fixes hardly move them.
    """
    if not isinstance(ranker, TrainedPart) or ranker.recipe != recipe or live.locator.is_outdated:
        return ""
    recent = 0 <= training.now.timestamp() - ranker.trained < LONGEST_REST
    few = abs(len(training.commits) - ranker.fixes) < NEW_FIXES * ranker.fixes
    return "too few fixes are new" if recent and few else ""
