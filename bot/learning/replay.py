"""Replaying a project's newest bugs as if the bot had been running, and judging what it would have said."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from bot.learning.encoders import EncoderChoice
from bot.learning.promotion import promote
from bot.learning.setup import start_training
from bot.memory import Memory
from bot.suggestions.comment import BotComment
from bot.suggestions.hindsight import Hindsight, stored_hindsight
from bot.suggestions.registry import CLAIMS
from bot.suggestions.scorecard import judged, was_right
from bot.triage import triage_all
from bot.workspace import Workspace
from connectors.errors import InputError
from connectors.issue import Issue
from models.evaluation.figures import Tally, time_cut
from models.evaluation.scorer import Scorer
from models.labels.target import FieldTarget
from models.model import Model
from models.progress import Progress

FEWEST_ISSUES = 20


@dataclass(frozen=True)
class Replayed:
    """One bug, with the comment that it would have got."""

    comment: BotComment
    final: Issue  # as it stands today
    right: dict[str, bool]  # for each kind of claim that was made and that people have settled


def replay(workspace: Workspace, name: str, parts: Collection[str], progress: Progress) -> tuple[list[Replayed], Tally]:
    """Trains as of a cut in the project's history, triages each later bug as it was filed, and judges the result.

    `parts` holds "files", "labels" or both. No model goes live.
    """
    project = workspace.project(name)
    memory, issues = project.memory, history(project.memory)
    with_files, with_labels = "files" in parts, "labels" in parts
    training = start_training(memory, workspace.config.dask_scheduler, time_cut(issues), progress)
    if with_files:
        training.learn_files()
    if with_labels:
        training.learn_owners(with_code=with_files)
        training.learn_labels(EncoderChoice(workspace, memory))
        training.learn_warning()
    model = promote(training, Model.built_in(memory.config), {}).model

    knowledge = memory.knowledge(model.form)
    scorer, end = Scorer(knowledge, training), max(issue.updated for issue in issues).timestamp()
    hindsight = stored_hindsight(memory.store, memory.config, memory.tracker_kind)
    hindsight = replace(hindsight, fixing_commits=scorer.commits, functions=knowledge.functions)
    kinds = {
        name for name, claim in CLAIMS.items() if (with_files if claim.needs_fix and not claim.target else with_labels)
    }
    bugs = (report.issue for report in knowledge.archive.reports if report.is_bug_report)
    later = [bug for bug in bugs if bug.created >= training.now and (with_labels or bug.id in scorer.commits)]
    commenter, replayed = project.commenter(muting=False), []
    for triage in triage_all(memory, later, model, progress, with_files):
        comment, final = commenter.comment(triage), scorer.final(triage.report)
        if with_files:
            scorer.add_files(triage)
        if with_labels:
            scorer.add_duplicates(triage)
            scorer.add_owners(triage)
            scorer.add_labels(triage, comment.as_json()["advice"])
        replayed.append(Replayed(comment, final, _judge(comment, kinds, final, hindsight, end)))
    scorer.tally.hits |= _precisions(replayed)
    return replayed, scorer.tally


def history(memory: Memory) -> list[Issue]:
    """Gives the project's issues, if there are enough to measure anything, and brings its code up to date."""
    if len(issues := memory.store.issues.all()) < FEWEST_ISSUES:
        raise InputError(
            f"{memory.name} has {len(issues)} issues, and it takes {FEWEST_ISSUES}: run `bot sync` or `bot import`"
        )
    memory.code.fetch()
    return issues


def _judge(
    comment: BotComment, kinds: Collection[str], final: Issue, hindsight: Hindsight, end: float
) -> dict[str, bool]:
    """Judges a comment's claims as the scorecard would have when the history ends."""
    made = (each for each in comment.suggestions(final.created.timestamp()) if each.kind in kinds)
    results = {each.kind: was_right(judged(each, final, hindsight), end) for each in made}
    return {kind: right for kind, right in results.items() if right is not None}


def _precisions(replayed: Iterable[Replayed]) -> dict[str, list[float]]:
    """Gives the cases behind each kind's precision, and behind that of all label changes together."""
    hits: dict[str, list[float]] = defaultdict(list)
    for case in replayed:
        for kind, right in case.right.items():
            hits[f"{kind}_precision"].append(right)
            if isinstance(CLAIMS[kind].target, FieldTarget):
                hits["advice_precision"].append(right)
    return hits
