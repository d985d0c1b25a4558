"""Ranks files for fixed bugs as the bot would have at the time, to learn how far such rankings can be trusted."""

from collections.abc import Iterable
from dataclasses import dataclass

from models.calibration import Evidence
from models.localization import start
from models.localization.locator import TrainedLocator
from models.localization.ranking import Ranking
from models.localization.search import Search
from models.localization.signals.text import bm25
from models.quality.features.registry import features_of
from models.quality.features.summary import QualityFeatures
from models.triage import SHOWN_FILES


@dataclass(frozen=True)
class ReplayedRanking:
    rank: float  # of the first fixed file, or infinity beyond the first 20
    bm25_rank: float
    features: QualityFeatures  # empty where no file is listed
    claim: Evidence
    claim_is_right: bool


def replay_rankings(examples: Iterable[tuple[Search, list[int]]], locators: TrainedLocator) -> list[ReplayedRanking]:
    return [_replayed(locators.rank_as_then(search), fixed) for search, fixed in examples]


def _replayed(ranking: Ranking, fixed: list[int]) -> ReplayedRanking:
    rank, named = ranking.rank_of(fixed), start.leading(ranking.files(SHOWN_FILES))
    return ReplayedRanking(
        rank=rank,
        bm25_rank=Ranking(ranking.search, bm25(ranking.search), ranking.beliefs).rank_of(fixed),
        features=features_of(ranking) if len(ranking.rows) else {},
        claim=start.evidence(ranking, named),
        claim_is_right=rank <= len(named),
    )
