"""Bringing predictions into line with the values that a tracker offers today, which may not be those it learnt."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from connectors.issue import Issue
from models.labels.model import Prediction
from models.labels.scales import Scale, plain_value


def among_components(
    prediction: Prediction,
    active: Collection[str],
    retired: Collection[str],
    renamed: Mapping[str, str],
    filed: Collection[str],
) -> Prediction:
    """Renames the components, and leaves out those that an issue can no longer be moved to.

    `active` is empty where that is not known. The others' chances stay as they are, since the model has no opinion on
    where an issue belongs instead.
    """

    def offered(name: str) -> bool:
        return name not in retired and (not active or name in active)

    chances: dict[str, float] = {}
    for learnt, chance in prediction.chances.items():
        if offered(name := renamed.get(learnt, learnt)) or name in filed:
            chances[name] = chances.get(name, 0) + chance
    proposal = prediction.proposal and renamed.get(prediction.proposal, prediction.proposal)
    sayable = proposal and offered(proposal) and proposal not in filed
    return replace(prediction, chances=chances, proposal=proposal if sayable else None)


def among_values(
    prediction: Prediction, field: str, scale: Scale, active: Collection[str], issues: Sequence[Issue]
) -> Prediction:
    """Words a scale's classes in values that are active and in use. A class with none is not said."""
    if not active or all(plain_value(words) in active for words in prediction.wording.values()):
        return prediction
    wording = scale.wording({getattr(issue, field) for issue in issues}.intersection(active))
    proposal, likely = (name if name in wording else None for name in (prediction.proposal, prediction.likely))
    return replace(prediction, wording=wording, proposal=proposal, likely=likely)
