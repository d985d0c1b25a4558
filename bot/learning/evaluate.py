"""`bot evaluate`: how the bot would have done on a project's own history. No model goes live."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.learning.encoders import EncoderChoice
from bot.learning.promotion import promote
from bot.project import Project
from bot.suggestions.comment import Comment, write_comment
from bot.triage import Triage, triage_all
from connectors.errors import InputError
from connectors.issue import Issue
from models.evaluation.figures import Tally, time_cut
from models.evaluation.outcomes import Outcomes
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.texts import TuningTexts
from models.localization.techniques import TECHNIQUES
from models.model import Model
from models.progress import Progress
from models.settings import EncoderSettings
from models.skill import CannotTrain

FEWEST_ISSUES = 20
PAPERS_TECHNIQUES = ("bm25", "buglocator", "bluir", "amalgam", "blizzard")

Tables = dict[str, list[dict[str, Any]]]


@dataclass(frozen=True)
class Replayed:
    """`right` tells, for each kind of finding whose outcome is known, whether it was borne out."""

    triage: Triage
    comment: Comment
    final: Issue
    right: dict[str, bool]


def time_ordered(project: Project, parts: Sequence[str], progress: Progress) -> Tables:
    _, tally = replay(project, parts, progress)
    figures = [{"figure": name} | vars(found) for name, found in tally.figures().items()]
    return {"figures": figures, "thresholds": tally.by_threshold()}


def replay(project: Project, parts: Sequence[str], progress: Progress) -> tuple[list[Replayed], Tally]:
    """Trains as of the cut, then triages each later bug as it was filed, and compares that with its outcome."""
    issues, live = _history(project), project.versions.live()
    training = project.memory.training(cut := time_cut(issues), progress)
    if "files" in parts:
        training.learn_files()
    if "labels" in parts:
        training.learn_labels(EncoderChoice(project, live.summary["parts"]["encoder"] if live else {}))
    outcomes = Outcomes(project.memory.knowledge(), training, "files" in parts, "labels" in parts)
    later = [i for i in issues if i.created >= cut and i.is_bug and ("labels" in parts or i.id in outcomes.fixed)]
    model, replayed = promote(training, Model.built_in(project.config), {})[0], []
    for triage in triage_all(project, later, model, progress, "files" in parts):
        comment = write_comment(project, triage)
        truth = outcomes.add(
            triage.report, triage.labels, comment.advice, triage.duplicates, triage.files, triage.quality
        )
        right = {
            kind: not truth[kind].isdisjoint(found.values) for kind, found in comment.findings.items() if kind in truth
        }
        if "warning" in comment.findings and "files" in truth:
            right["warning"] = truth["files"].isdisjoint(file.path for file in triage.files)
        replayed.append(Replayed(triage, comment, outcomes.final(triage.report), right))
    return replayed, outcomes.tally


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
    project.code.fetch()
    return issues
