"""The one way from an issue to what the bot thinks of it."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from bot.memory import Memory
from bot.suggestions.registry import TARGETS, configured_targets
from connectors.errors import RepositoryError
from connectors.issue import Issue
from models.archive import Archive, filing_order
from models.duplicates.neighbours import Embed, find_neighbours
from models.labels.measures import measures
from models.labels.model import Prediction
from models.labels.offered import Offer, as_offered
from models.labels.precedents import Precedents
from models.labels.standard import INCOMPLETE
from models.localization.functions.ranker import functions_of
from models.localization.start import starting_point
from models.model import Knowledge, Model
from models.progress import Progress, silent
from models.quality.substance import substance
from models.quality.warning import Signs
from models.text.report import Report
from models.triage import SHOWN_FILES, Triage

log = logging.getLogger(__name__)

EVER = timedelta(days=36_500)


def triage(
    report: Report, knowledge: Knowledge, model: Model, encoders: Mapping[str, Embed], unavailable: Collection[str] = ()
) -> Triage:
    """Finds a report's duplicates, labels, code and owners, and whether it is too vague, from only what then existed.

    The `unavailable` people are never listed as owners.
    """
    archive = knowledge.archive
    said = substance(report, archive)
    near = {
        name: find_neighbours(report, archive, encoders.get(name)) for name in {*encoders, model.duplicates.encoder}
    }
    duplicates = model.duplicates.find(near[model.duplicates.encoder], said.says_little)

    labels: dict[str, Prediction] = {}
    for heads in model.labels:
        precedents, vector = Precedents.of(near[heads.encoder], archive), encoders[heads.encoder]([report])[0]
        labels |= heads.predict(TARGETS, precedents, vector, measures(report, said, archive))

    signs = Signs.of(report, said, archive, labels.get(INCOMPLETE.name))
    search = knowledge.searcher and knowledge.searcher.search(report)
    ranking = model.locator.rank(search) if search else None
    ownership = model.owners.suggest(knowledge.scene(report, ranking), unavailable)
    if not ranking:
        return Triage(report, said, labels, duplicates, model.warning.assess(signs), ownership=ownership)

    files, quality = ranking.files(SHOWN_FILES), model.quality.chance(ranking)
    functions = model.locator.functions.rank(functions_of(ranking))
    start = starting_point(ranking, files, functions, said.amount, model.locator)
    vagueness = model.warning.assess(replace(signs, query_quality=quality, movement=ranking.movement))
    return Triage(report, said, labels, duplicates, vagueness, files, start, quality, functions, ownership=ownership)


def triage_all(
    memory: Memory,
    issues: Sequence[Issue],
    past_model: Model | None = None,
    progress: Progress = silent,
    with_code: bool = True,
    up_to_date: bool = False,
) -> Iterator[Triage]:
    """Triages issues in filing order, so that the code index only moves forward. It holds the project's lock.

    With a `past_model` in place of the live one it is a replay, which does not know what the tracker offers today.
    `up_to_date` reads all that the reporters have added so far, and not only what they added in the settling time.
    """
    with memory.store.lock:
        version, model = (None, past_model) if past_model else memory.model()
        knowledge = memory.knowledge(model.form)
        archive, issues = knowledge.archive, sorted(issues, key=filing_order)
        reports = (
            replace(archive.reader, settling=EVER).read(issues) if up_to_date else list(map(archive.report, issues))
        )
        encoders = _encoders(memory, model, reports, progress)
        targets, offers = configured_targets(memory.config), _offers(memory, replay=bool(past_model))
        unavailable = _unavailable(memory, archive, replay=bool(past_model))
        if not with_code:
            knowledge = replace(knowledge, searcher=None)

        for report in progress(reports, "Triaging"):
            try:
                found = triage(report, knowledge, model, encoders, unavailable)
            except RepositoryError as error:
                log.warning("projects.%s.repositories: %s; going on without the code", memory.name, error)
                knowledge = replace(knowledge, searcher=None)
                found = triage(report, knowledge, model, encoders, unavailable)
            yield replace(
                found,
                labels=as_offered(found.labels, targets, offers, report.filed, archive.issues),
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


def _unavailable(memory: Memory, archive: Archive, replay: bool) -> set[str]:
    """Gives, in lower case, those who have opted out, and the accounts that the tracker has disabled."""
    disabled = () if replay else (person.account for person in archive.activity.people.values() if not person.active)
    return {name.strip().lower() for name in (*memory.config.never_name, *disabled)} - {""}


def _offers(memory: Memory, replay: bool) -> dict[str, Offer]:
    """Gives the values that each field can be given, by the tracker's last word and the project's settings."""
    retired = memory.config.retired_components
    if replay:
        return {"components": Offer(retired=retired)}
    source = memory.store.source.get()
    offers = {field: Offer(active) for field, active in vars(source.choices).items()}
    return offers | {"components": Offer(source.choices.components, retired, source.renamed_components)}
