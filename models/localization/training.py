"""Trains a project's locator, and then its claims on rankings of bugs that it had not seen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.calibration import calibrate
from models.localization.fixed_bugs import FixedBug
from models.localization.locator import TrainedLocator, train_locator
from models.localization.replay import ReplayedRanking, replay_rankings
from models.localization.search import Search
from models.settings import ModelSettings
from models.skill import Skill, paired, validation_start

# Starts a pass over the bugs, under a label that says what it is for. It gives each search with its fixed files' rows.
Searches = Callable[[str], Iterable[tuple[Search, list[int]]]]


@dataclass(frozen=True)
class LearntLocating:
    locators: TrainedLocator
    replayed: list[ReplayedRanking]
    skill: Skill  # on the newest bugs, beside BM25


def learn_to_locate(searches: Searches, bugs: Sequence[FixedBug], settings: ModelSettings) -> LearntLocating:
    fixed_at = {bug.report.filed.id: bug.first_fix for bug in bugs}
    locators = train_locator(settings.technique, searches("Learning to rank files"), fixed_at)
    replayed = replay_rankings(searches("Measuring query quality"), locators)
    validating = 1 / np.array([[each.rank, each.bm25_rank] for each in replayed[validation_start(len(replayed)) :]])

    listed, claim = [each for each in replayed if each.features], locators.locator.claim
    claim = replace(claim, threshold=settings.precision)
    if listed:
        right = np.array([each.claim_is_right for each in listed])
        claim, _ = calibrate(claim.weights, [each.claim for each in listed], right, settings.precision)
    locators = replace(locators, locator=replace(locators.locator, claim=claim))
    return LearntLocating(locators, replayed, paired("MRR", *validating.T))
