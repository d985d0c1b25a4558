"""`bot evaluate`: how the bot would have done on a project's own history. No model goes live."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from bot.comment import Comment, write_comment
from bot.encoders import EncoderChoice
from bot.project import Project
from bot.triage import Triage, triage_all
from connectors.errors import InputError
from connectors.git.links import fixing_commits
from connectors.issue import Issue
from models.duplicates.model import duplicate_groups
from models.evaluation.figures import Tally, time_cut
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.texts import TuningTexts
from models.labels.scales import scales
from models.localization.fixed_bugs import fixed_bugs
from models.localization.techniques import TECHNIQUES
from models.progress import Progress
from models.settings import EncoderSettings
from models.skill import CannotTrain

FEWEST_ISSUES = 20
PAPERS_TECHNIQUES = ("bm25", "buglocator", "bluir", "amalgam", "blizzard")

Tables = dict[str, list[dict[str, Any]]]


@dataclass(frozen=True)
class Replayed:
    triage: Triage
    comment: Comment
    final: Issue


def time_ordered(project: Project, parts: Sequence[str], progress: Progress) -> Tables:
    tally = Tally()
    for _ in replay(project, parts, tally, progress):
        pass
    figures = [{"figure": name, "value": found.value, "cases": found.cases} for name, found in tally.figures().items()]
    return {"figures": figures, "thresholds": tally.by_threshold()}


def replay(project: Project, parts: Sequence[str], tally: Tally, progress: Progress) -> Iterator[Replayed]:
    """Trains as of the cut, then triages each later bug as it was filed, and adds the outcome to the tally."""
    issues = _history(project)
    cut, live = time_cut(issues), project.versions.live()
    training = project.memory.training(cut, progress)
    if "files" in parts:
        training.learn_files()
    if "labels" in parts:
        training.learn_labels(EncoderChoice(project, live.summary["parts"]["encoder"] if live else {}))
    knowledge, groups, classes = project.memory.knowledge(), duplicate_groups(issues), scales(project.config)
    archive, searcher = knowledge.archive, knowledge.searcher if "files" in parts else None
    commits = fixing_commits(issues, searcher.links, time.time()) if searcher else {}
    fixed = {bug.report.filed.id: bug.paths for bug in fixed_bugs(archive.reports, commits)}
    later = [
        issue for issue in issues if issue.created >= cut and issue.is_bug and ("labels" in parts or issue.id in fixed)
    ]
    for triage in triage_all(project, later, training.model, progress, with_code=bool(searcher)):
        report, comment = triage.report, write_comment(project, triage)
        position = archive.position[report.filed.id]
        if searcher and (existing := searcher.index.at(report.time).paths.row.keys() & fixed.get(report.filed.id, ())):
            chance, warned = (triage.quality.chance, triage.quality.warn) if triage.quality else (None, False)
            tally.add_files([file.path for file in triage.files], existing, chance, warned)
        if "labels" in parts:
            twins = {key for key in groups.get(report.filed.key, ()) if archive.by_key.get(key, inf) < position}
            flagged = next((found.issue.key for found in triage.duplicates if found.likely), None)
            tally.add_duplicates([found.issue.key for found in triage.duplicates], twins, flagged)
            tally.add_labels(report.filed, archive.issues[position], triage.labels, comment.advice, classes)
        yield Replayed(triage, comment, archive.issues[position])


def as_in_the_papers(
    project: Project, parts: Sequence[str], techniques: Sequence[str], base: str, seeds: int, progress: Progress
) -> Tables:
    from models.evaluation.keys4br_paper import keys4br_protocol
    from models.evaluation.quality_paper import quality_protocol

    def make(texts: TuningTexts, settings: EncoderSettings) -> Encoder:
        return project.memory.encoder(tune_encoder(project.workspace.encoders, texts, settings, progress).name)

    if unknown := set(techniques) - TECHNIQUES.keys():
        raise InputError(f"--technique {unknown.pop()} is not one of {', '.join(TECHNIQUES)}")
    _history(project)
    training, settings = (
        project.memory.training(None, progress),
        project.workspace.config.encoder.model_copy(update={"base": base}),
    )
    protocols = {
        "files": lambda: quality_protocol(training, techniques or PAPERS_TECHNIQUES),
        "labels": lambda: keys4br_protocol(training, settings, seeds, make),
    }
    tables: Tables = {}
    for part in parts:
        try:
            tables |= protocols[part]()
        except CannotTrain as reason:
            tables.setdefault("left out", []).append({"part": part, "reason": str(reason)})
    return tables


def _history(project: Project) -> list[Issue]:
    if len(issues := project.issues.all()) < FEWEST_ISSUES:
        raise InputError(
            f"{project.name} has {len(issues)} issues, and it takes {FEWEST_ISSUES}: run `bot sync` or `bot import`"
        )
    project.fetch_code()
    return issues
