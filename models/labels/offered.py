"""Bringing predictions into line with the values that a tracker offers today, which may not be those it learnt."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from connectors.issue import Issue
from models.labels.model import Prediction
from models.labels.scales import plain_value
from models.labels.target import Categorical, Ordinal, Target


@dataclass(frozen=True)
class Offer:
    """The values that one field can be given today."""

    active: Collection[str] = ()  # empty where that is not known
    retired: Collection[str] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)  # from an earlier name to the present one

    def has(self, value: str) -> bool:
        return value not in self.retired and (not self.active or value in self.active)


def as_offered(
    predictions: Mapping[str, Prediction],
    targets: Sequence[Target],
    offers: Mapping[str, Offer],
    filed: Issue,
    issues: Sequence[Issue],
) -> dict[str, Prediction]:
    """Fits the predictions for the issue `filed` to what each field offers, and puts them in the targets' order.

    `issues` show which values are in use.
    """

    def fitted(target: Target, prediction: Prediction) -> Prediction:
        match target:
            case Categorical() if target.field in offers:
                return _among_categories(prediction, offers[target.field], target.value(filed))
            case Ordinal() if target.field in offers:
                return _among_scale(prediction, target, offers[target.field], issues)
        return prediction

    return {target.name: fitted(target, predictions[target.name]) for target in targets if target.name in predictions}


def _among_categories(prediction: Prediction, offer: Offer, filed: Collection[str]) -> Prediction:
    """Renames the classes, and leaves out those that an issue can no longer be moved to.

    The others' chances stay as they are, since the model has no opinion on where an issue belongs instead.
    """
    chances: dict[str, float] = {}
    for learnt, chance in prediction.chances.items():
        if offer.has(name := offer.renamed.get(learnt, learnt)) or name in filed:
            chances[name] = chances.get(name, 0) + chance
    usual = {offer.renamed.get(learnt, learnt): rate for learnt, rate in prediction.usual.items()}
    changes = (learnt and offer.renamed.get(learnt, learnt) for learnt in (prediction.proposal, prediction.hint))
    proposal, hint = (name if name and offer.has(name) and name not in filed else None for name in changes)
    return replace(prediction, chances=chances, usual=usual, proposal=proposal, hint=hint)


def _among_scale(prediction: Prediction, target: Ordinal, offer: Offer, issues: Sequence[Issue]) -> Prediction:
    """Words a scale's classes in values that are offered and in use. A class with none is not said."""
    if all(offer.has(plain_value(words)) for words in prediction.wording.values()):
        return prediction
    wording = target.scale.wording(filter(offer.has, {getattr(issue, target.field) for issue in issues}))
    proposal, hint = (name if name in wording else None for name in (prediction.proposal, prediction.hint))
    return replace(prediction, wording=wording, proposal=proposal, hint=hint)
