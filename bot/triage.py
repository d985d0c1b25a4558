"""The one way from an issue to what the bot thinks of it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.project import Project
from bot.store.sources import Source
from connectors.errors import RepositoryError
from connectors.issue import Issue
from connectors.tracker import Choices
from models.archive import filing_order
from models.duplicates.model import Duplicate
from models.duplicates.neighbours import Embed, find_neighbours
from models.labels.model import Prediction
from models.labels.offered import among_components, among_values
from models.labels.precedents import Precedents
from models.labels.scales import scales
from models.localization.ranking import LocatedFile
from models.model import Knowledge, Model
from models.progress import Progress, silent
from models.quality.model import Quality
from models.text.report import Report

log = logging.getLogger(__name__)

SHOWN_FILES = 3


@dataclass(frozen=True)
class Triage:
    report: Report
    labels: dict[str, Prediction]
    duplicates: list[Duplicate]
    files: list[LocatedFile]
    quality: Quality | None
    lacks_code: bool = False  # the project has a repository, which could not be read


def triage(report: Report, knowledge: Knowledge, model: Model, encoders: Mapping[str, Embed]) -> Triage:
    """Sees only what existed when the report was filed."""
    archive = knowledge.archive
    near = {
        name: find_neighbours(report, archive, encoders.get(name)) for name in {*encoders, model.duplicates.encoder}
    }
    duplicates = model.duplicates.find(near[model.duplicates.encoder])
    labels: dict[str, Prediction] = {}
    for group in model.labels:
        labels |= group.predict(Precedents.of(near[group.encoder], archive), encoders[group.encoder]([report])[0])
    search = knowledge.searcher and knowledge.searcher.search(report)
    if not search:
        return Triage(report, labels, duplicates, [], None)
    ranking = model.locator.rank(search)
    return Triage(report, labels, duplicates, ranking.files(SHOWN_FILES), model.quality.assess(ranking))


def triage_all(
    project: Project,
    issues: Sequence[Issue],
    model: Model | None = None,
    progress: Progress = silent,
    with_code: bool = True,
) -> Iterator[Triage]:
    """In filing order, so that the code index only moves forward. Uses the live model unless given another."""
    source = project.source.get()
    if model:  # a replay of the past must not know what the tracker offers today
        source = replace(source, choices=Choices(), renamed_components={})
    knowledge, model = project.memory.knowledge(), model or project.memory.model()[1]
    knowledge = knowledge if with_code else Knowledge(knowledge.archive, None)
    reports = [knowledge.archive.report(issue) for issue in sorted(issues, key=filing_order)]
    encoders = {name: project.memory.encoder(name).embed for name in model.encoders}
    for embed in encoders.values():
        embed(reports, progress)  # in batches, which is faster than one at a time
    for report in progress(reports, "Triaging"):
        try:
            found = triage(report, knowledge, model, encoders)
        except RepositoryError as error:
            log.warning("projects.%s.repositories: %s; going on without the code", project.name, error)
            knowledge = Knowledge(knowledge.archive, None)
            found = triage(report, knowledge, model, encoders)
        found = replace(found, lacks_code=with_code and bool(project.code.sources) and not knowledge.searcher)
        yield _as_offered(found, project, source, knowledge.archive.issues)


def _as_offered(found: Triage, project: Project, source: Source, issues: Sequence[Issue]) -> Triage:
    """Leaves out the values that the tracker no longer offers, and gives renamed ones their present names."""
    labels, choices = dict(found.labels), source.choices
    if "component" in labels:
        names = choices.components, project.config.retired_components, source.renamed_components
        labels["component"] = among_components(labels["component"], *names, found.report.filed.components)
    for field, scale in scales(project.config).items():
        if field in labels:
            labels[field] = among_values(labels[field], field, scale, getattr(choices, field), issues)
    return replace(found, labels=labels)
