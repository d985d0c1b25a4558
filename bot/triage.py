"""The one way from an issue to what the bot thinks of it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.memory import Memory
from bot.suggestions.registry import TARGETS, configured_targets
from connectors.errors import RepositoryError
from connectors.issue import Issue
from models.archive import filing_order
from models.duplicates.neighbours import Embed, find_neighbours
from models.labels.model import Prediction
from models.labels.offered import Offer, as_offered
from models.labels.precedents import Precedents
from models.model import Knowledge, Model
from models.progress import Progress, silent
from models.text.report import Report
from models.triage import SHOWN_FILES, Triage

log = logging.getLogger(__name__)


def triage(report: Report, knowledge: Knowledge, model: Model, encoders: Mapping[str, Embed]) -> Triage:
    """Finds a report's duplicates, labels, files and query quality, from only what existed when it was filed."""
    archive = knowledge.archive
    near = {
        name: find_neighbours(report, archive, encoders.get(name)) for name in {*encoders, model.duplicates.encoder}
    }
    duplicates = model.duplicates.find(near[model.duplicates.encoder])

    labels: dict[str, Prediction] = {}
    for heads in model.labels:
        precedents, vector = Precedents.of(near[heads.encoder], archive), encoders[heads.encoder]([report])[0]
        labels |= heads.predict(TARGETS, precedents, vector)

    search = knowledge.searcher and knowledge.searcher.search(report)
    if not search:
        return Triage(report, labels, duplicates, files=[], quality=None)
    ranking = model.locator.rank(search)
    return Triage(report, labels, duplicates, ranking.files(SHOWN_FILES), model.quality.assess(ranking))


def triage_all(
    memory: Memory,
    issues: Sequence[Issue],
    past_model: Model | None = None,
    progress: Progress = silent,
    with_code: bool = True,
) -> Iterator[Triage]:
    """Triages issues in filing order, so that the code index only moves forward. It holds the project's lock.

    With a `past_model` in place of the live one it is a replay, which does not know what the tracker offers today.
    """
    with memory.store.lock:
        knowledge = memory.knowledge()
        version, model = (None, past_model) if past_model else memory.model()
        reports = [knowledge.archive.report(issue) for issue in sorted(issues, key=filing_order)]
        encoders = _encoders(memory, model, reports, progress)
        targets, offers = configured_targets(memory.config), _offers(memory, replay=bool(past_model))
        if not with_code:
            knowledge = replace(knowledge, searcher=None)

        for report in progress(reports, "Triaging"):
            try:
                found = triage(report, knowledge, model, encoders)
            except RepositoryError as error:
                log.warning("projects.%s.repositories: %s; going on without the code", memory.name, error)
                knowledge = replace(knowledge, searcher=None)
                found = triage(report, knowledge, model, encoders)
            yield replace(
                found,
                labels=as_offered(found.labels, targets, offers, report.filed, knowledge.archive.issues),
                places={file.path: memory.code.place(file.path, report.time) for file in found.files},
                model_version=version,
                lacks_code=with_code and bool(memory.code.sources) and not knowledge.searcher,
            )


def _encoders(memory: Memory, model: Model, reports: Sequence[Report], progress: Progress) -> dict[str, Embed]:
    """Gives the model's encoders, having embedded the reports in batches, which is faster than one at a time."""
    encoders = {name: memory.encoder(name) for name in model.encoders}
    for encoder in encoders.values():
        encoder.embed(reports, progress)
    return {name: encoder.embed for name, encoder in encoders.items()}


def _offers(memory: Memory, replay: bool) -> dict[str, Offer]:
    """Gives the values that each field can be given, by the tracker's last word and the project's settings."""
    retired = memory.config.retired_components
    if replay:
        return {"components": Offer(retired=retired)}
    source = memory.store.source.get()
    offers = {field: Offer(active) for field, active in vars(source.choices).items()}
    return offers | {"components": Offer(source.choices.components, retired, source.renamed_components)}
