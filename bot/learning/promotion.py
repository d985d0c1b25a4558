"""Deciding, part by part, whether a newly trained model replaces what is live."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from bot.store.model_summary import Part, TrainedPart, UntrainedPart
from models.labels.target import FieldTarget
from models.model import Model
from models.skill import Skill
from models.training import DUPLICATES, FILES, OF_CODE, OWNERS, QUERY_QUALITY, WARNING, Training

# A part that keeps its place is replaced after this long anyway: it grows stale, and remembers purged issues.
LONGEST_HOLD = 14 * 86_400
BUILT_IN_SERVES = "; built-in settings serve"


@dataclass(frozen=True)
class Promotion:
    """The model that comes of a training, in which each part is the new one, the live one or the built-in one."""

    model: Model
    parts: dict[str, Part]
    promoted: set[str]  # the names of the new parts


class _Decision(NamedTuple):
    source: Model  # from which the part is taken
    record: Part
    promoted: bool = False


def promote(training: Training, live: Model, records: Mapping[str, Part], keep_code: str = "") -> Promotion:
    """Puts the next model together. `records` describe the live model's parts.

    `keep_code` is the reason, if there is one, why the parts that learn from the code were not trained again.
    """
    decisions = {
        name: _keep(live, records.get(name), keep_code)
        if keep_code and name in OF_CODE
        else _decide(name, training, live, records.get(name))
        for name in (*(target.name for target in training.targets), DUPLICATES, OWNERS, *OF_CODE)
    }
    sources = {name: decision.source for name, decision in decisions.items()}
    groups = (
        replace(group, heads={name: head for name, head in group.heads.items() if sources.get(name) is model})
        for model in (training.model, live)
        for group in model.labels
    )
    labels = tuple(group for group in groups if group.heads)
    return Promotion(
        Model(
            labels,
            sources[DUPLICATES].duplicates,
            sources[FILES].locator,
            sources[QUERY_QUALITY].quality,
            sources[WARNING].warning,
            training.model.form,
            sources[OWNERS].owners,
        ),
        {name: decision.record for name, decision in decisions.items()},
        {name for name, decision in decisions.items() if decision.promoted},
    )


def _decide(name: str, training: Training, live: Model, record: Part | None) -> _Decision:
    """Promotes a new part, unless it is worse beyond noise than the live one or than the trivial answer."""
    skill, is_head = training.skills.get(name), name not in (DUPLICATES, OWNERS, *OF_CODE)
    if not skill:
        built_in = name in (DUPLICATES, OWNERS, WARNING) or (name in OF_CODE and training.knowledge.searcher)
        why = training.untrained.get(name, "it was not asked for") + (BUILT_IN_SERVES if built_in else "")
        return _Decision(training.model, UntrainedPart(outcome=f"not trained: {why}"))
    worse = f"the new one scored {skill.score:.3f}, worse beyond noise"
    before = _skill_to_beat(name, training, live, record)
    if before and (skill.worse_than(before) or (skill.harmful and not before.harmful)):
        return _keep(live, record, worse)
    if skill.harmful and not is_head:
        outcome = f"rejected: {worse} than the trivial {skill.trivial:.3f}{BUILT_IN_SERVES}"
        return _Decision(Model.built_in(training.settings), UntrainedPart(outcome=outcome))
    silent = is_head and not skill.proven and not _proposes(name, training)
    new = TrainedPart(
        outcome="promoted, but silent: no better than the trivial answer" if silent else "promoted",
        examples=training.examples[name],
        trained=training.now.timestamp(),
        previous=record.score if isinstance(record, TrainedPart) else None,
        **asdict(skill),
    )
    return _Decision(training.model, new, promoted=True)


def _proposes(name: str, training: Training) -> bool:
    """Tells whether a head has earned a threshold, as it may for its surest changes without being better overall."""
    is_field = any(isinstance(target, FieldTarget) and target.name == name for target in training.targets)
    heads = (group.heads[name] for group in training.model.labels if name in group.heads)
    return is_field and any(head.threshold is not None for head in heads)


def _keep(live: Model, record: Part | None, why: str) -> _Decision:
    if isinstance(record, TrainedPart):
        return _Decision(live, record.model_copy(update={"outcome": f"kept the live one: {why}"}))
    return _Decision(live, record or UntrainedPart(outcome=f"not trained: {why}{BUILT_IN_SERVES}"))


def _skill_to_beat(name: str, training: Training, live: Model, record: Part | None) -> Skill | None:
    """Gives the live part's skill, unless that part is too old to hold or was trained for another ranker."""
    if not isinstance(record, TrainedPart) or not 0 <= training.now.timestamp() - record.trained < LONGEST_HOLD:
        return None
    if name in OF_CODE and (live.locator.is_outdated or live.locator.technique != training.model.locator.technique):
        return None
    return Skill(record.measure, record.score, record.trivial, record.error, record.cases)
