"""Learns who takes a project's bugs, and how far that can be trusted, from bugs that were taken."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models import softmax
from models.arrays import Array
from models.calibration import Evidence, calibrate, recency, windows
from models.owners.accounts import owner_of
from models.owners.model import OwnerModel, evidence, how_many
from models.owners.openings import opening
from models.owners.reasons import is_grounded, reasons
from models.owners.scene import Scene
from models.owners.signals import BUSIEST, FEATURES, REPORTER, SHARES, SOMEONE_ELSE, Candidates, candidates
from models.skill import CannotTrain, Skill, paired, validation_start

FEWEST_BUGS, MOST_BUGS = 20, 600  # the newest ones
L2_PENALTY = 40  # how firmly a project's weights are held to the built-in ones


@dataclass(frozen=True)
class Case:
    """A bug that was taken, with the candidates as they were when it was filed."""

    candidates: Candidates
    row: int  # of whoever took it
    filed: float
    taken: float
    grounded: frozenset[str]  # the candidates that there is ground to name, if the bug wants an owner

    @classmethod
    def of(cls, scene: Scene) -> Case:
        issue, found = scene.report.issue, candidates(scene)
        rows = {account: row for row, account in enumerate(found.accounts)} | {issue.reporter: REPORTER}
        taken = max((change.when for change in issue.changes("assignee")), default=issue.resolved or issue.updated)
        row = rows.get(owner_of(issue), SOMEONE_ELSE)
        eligible = found.accounts if opening(scene).wants_owner else ()
        grounded = frozenset(account for account in eligible if is_grounded(reasons(scene, scene.number(account))))
        return cls(found, row, scene.report.time, max(taken.timestamp(), scene.report.time), grounded)

    def rank(self, weights: dict[str, float]) -> float:
        """Gives the owner's place among the candidates, from 1, or infinity if they are not one."""
        if self.row in (REPORTER, SOMEONE_ELSE):
            return np.inf
        return list(self.candidates.ranked(weights)).index(self.candidates.accounts[self.row]) + 1

    def claim(self, weights: dict[str, float]) -> tuple[Evidence, bool] | None:
        """Gives the evidence for naming the leading candidates and whether one took the bug, if they may be named."""
        ranked = self.candidates.ranked(weights)
        named = list(ranked)[: how_many(list(ranked.values()))]
        if self.grounded.isdisjoint(named):
            return None
        return evidence([ranked[account] for account in named]), self.rank(weights) <= len(named)


def fit_weights(
    cases: Sequence[Case], prior: dict[str, float], l2_penalty: float = L2_PENALTY, emphasis: Array | None = None
) -> dict[str, float]:
    """Fits the choice among each case's candidates, its reporter and someone else."""
    features = [case.candidates.features for case in cases]
    right = [np.eye(len(rows), dtype=bool)[case.row] for case, rows in zip(cases, features, strict=True)]
    positive = [name in SHARES for name in FEATURES]
    return softmax.fit_named(FEATURES, features, right, prior, l2_penalty, emphasis, positive)


def train_owners(cases: Sequence[Case], built_in: OwnerModel, precision: float) -> tuple[OwnerModel, Skill]:
    """Adjusts the built-in model to cases that are in filing order.

    The claim and the skill come from replays, in which each bug is judged by weights fitted on those taken before it.
    """
    if len(cases) < FEWEST_BUGS:
        raise CannotTrain(f"{len(cases)} bugs were assigned after they were filed, and it takes {FEWEST_BUGS}")

    def fitted(time: float) -> dict[str, float]:
        known = [case for case in cases if case.taken < time]
        return fit_weights(known, built_in.weights, emphasis=recency(len(known), 0.5)) if known else built_in.weights

    replayed = []
    for start, end in windows(0, len(cases)):
        weights = fitted(cases[start].filed)
        replayed += [(case, weights) for case in cases[start:end]]

    claim = built_in.claim
    if claims := [made for case, weights in replayed if (made := case.claim(weights))]:
        found, right = zip(*claims, strict=True)
        claim, _ = calibrate(claim.weights, found, np.array(right), precision)
    return OwnerModel(fitted(np.inf), claim), _skill(replayed)


def _skill(replayed: Sequence[tuple[Case, dict[str, float]]]) -> Skill:
    """Compares the ranking with one by who has taken most lately, on the newest bugs that their reporters left."""
    left = [(case, weights) for case, weights in replayed if case.row != REPORTER]
    ranks = [(case.rank(weights), case.rank(BUSIEST)) for case, weights in left[validation_start(len(left)) :]]
    return paired("MRR", *(1 / np.array(ranks)).T) if ranks else Skill("MRR", 0, 0, 0, 0)
