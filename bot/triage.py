"""The one way from an issue to what the bot thinks of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.project import Project
from connectors.issue import Issue
from models.archive import filing_order
from models.arrays import Array
from models.duplicates.search import Duplicate, find_duplicates
from models.labels.model import Prediction
from models.localization.ranking import LocatedFile
from models.model import Knowledge, Model
from models.progress import Progress, silent
from models.quality.model import Quality
from models.text.report import Report

SHOWN_FILES = 3


@dataclass(frozen=True)
class Triage:
    report: Report
    labels: dict[str, Prediction]
    duplicates: list[Duplicate]
    files: list[LocatedFile]
    quality: Quality | None


def triage(report: Report, knowledge: Knowledge, model: Model, vectors: Mapping[str, Array]) -> Triage:
    """Sees only what existed when the report was filed. `vectors` are its embeddings, by encoder."""
    labels: dict[str, Prediction] = {}
    for group in model.labels:
        labels |= group.predict(report, vectors[group.encoder], knowledge.archive)
    duplicates = find_duplicates(report, knowledge.archive)
    search = knowledge.searcher and knowledge.searcher.search(report)
    if not search:
        return Triage(report, labels, duplicates, [], None)
    ranking = model.locator.rank(search)
    return Triage(report, labels, duplicates, ranking.files(SHOWN_FILES), model.quality.assess(ranking))


def triage_all(
    project: Project, issues: Sequence[Issue], model: Model | None = None, progress: Progress = silent
) -> Iterator[Triage]:
    """In filing order, so that the code index only moves forward. Uses the live model unless given another."""
    knowledge, model = project.memory.knowledge(), model or project.memory.model()[1]
    reports = [knowledge.archive.report(issue) for issue in sorted(issues, key=filing_order)]
    vectors = {name: project.memory.encoder(name).embed(reports, project.cache, progress) for name in model.encoders}
    for position, report in enumerate(progress(reports, "Triaging")):
        yield triage(report, knowledge, model, {name: rows[position] for name, rows in vectors.items()})
