"""Ranks the people who might take a bug, and says how likely it is that one of those named will."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from models.built_in import BUILT_IN
from models.calibration import Calibrator, Evidence, log_odds
from models.owners.accounts import safe_name
from models.owners.openings import Opening, opening
from models.owners.reasons import Reason, is_grounded, reasons
from models.owners.scene import Scene
from models.owners.signals import candidates
from models.settings import DEFAULT_PRECISION

LISTED, NAMED = 5, 2
LEAST_SHARE = 0.1  # of the first person's score, for a second to be named


@dataclass(frozen=True)
class Owner:
    account: str
    name: str  # safe to show, and empty if there is no such name
    score: float  # the chance that the bug goes to this person, if anyone takes it
    reasons: tuple[Reason, ...]


@dataclass(frozen=True)
class Ownership:
    """The people who are likeliest to take one bug, best first, and whether it calls for naming any."""

    owners: tuple[Owner, ...]
    opening: Opening
    claim: Calibrator

    def leading(self, without: Collection[str] = ()) -> list[Owner]:
        """Gives the people that a comment would name, if it may not name those accounts."""
        nameable = [owner for owner in self.owners if owner.name and owner.account not in without]
        named = nameable[: how_many([owner.score for owner in nameable])]
        return named if any(is_grounded(owner.reasons) for owner in named) else []

    def chance(self, named: Sequence[Owner]) -> float:
        """Gives the chance that one of these people takes the bug, if anyone does."""
        return self.claim.chance(evidence([owner.score for owner in named]))


@dataclass(frozen=True)
class OwnerModel:
    """The model chooses among the candidates by `weights`, and `claim` turns its belief into a chance."""

    weights: dict[str, float] = field(default_factory=lambda: BUILT_IN["owners"])
    claim: Calibrator = field(default_factory=lambda: Calibrator(BUILT_IN["owner_claim"], DEFAULT_PRECISION))

    @classmethod
    def built_in(cls, precision: float) -> OwnerModel:
        return cls(claim=Calibrator(BUILT_IN["owner_claim"], precision))

    def suggest(self, scene: Scene, unavailable: Collection[str] = ()) -> Ownership:
        """Lists the likeliest owners, but for the `unavailable`, who are given by account or name, in lower case.

        Their chances go to nobody else, as someone who does not want to be named may well take the bug.
        """
        owners: list[Owner] = []
        for account, score in candidates(scene).ranked(self.weights).items():
            number = scene.number(account)
            display_name = scene.person(number).name
            name = safe_name(account, display_name)
            if len(owners) < LISTED and not any(each.lower() in unavailable for each in (account, display_name, name)):
                owners.append(Owner(account, name, score, reasons(scene, number)))
        return Ownership(tuple(owners), opening(scene), self.claim)


def how_many(scores: Sequence[float]) -> int:
    """Counts the people to name, given their scores from the best down."""
    return sum(score >= LEAST_SHARE * scores[0] for score in scores[:NAMED])


def evidence(scores: Sequence[float]) -> Evidence:
    """Describes the named people, given their scores."""
    return {"belief": log_odds(sum(scores))}
