"""Decides which files to name as the place to start, and how likely it is that the fix will change one of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.calibration import Calibrator, Evidence, log_odds
from models.localization.ranking import LocatedFile, Ranking
from models.triage import SHOWN_FILES

LEAST_SHARE = 0.1  # of the first file's score, for another to be named beside it
# Where there is no reason to give for any of the files, they need this chance, and the report this much substance.
UNEXPLAINED_CHANCE, AMPLE_SUBSTANCE = 0.65, 4


@dataclass(frozen=True)
class StartingPoint:
    files: tuple[LocatedFile, ...]
    chance: float


def leading(files: Sequence[LocatedFile]) -> tuple[LocatedFile, ...]:
    """Gives the files that a comment would name."""
    return tuple(file for file in files[:SHOWN_FILES] if file.score >= LEAST_SHARE * files[0].score)


def evidence(ranking: Ranking, files: Sequence[LocatedFile]) -> Evidence:
    """Describes the leading files by the ranker's belief in them, and by whether any has a reason."""
    belief = float(ranking.beliefs[ranking.rows[: len(files)]].sum())
    return {"belief": log_odds(belief), "reason": any(file.reasons for file in files)}


def starting_point(
    ranking: Ranking, files: Sequence[LocatedFile], substance: float, calibrator: Calibrator
) -> StartingPoint | None:
    """Gives the leading files, if they are likely enough to be named."""
    named = leading(files)
    found = evidence(ranking, named)
    chance = calibrator.chance(found)
    is_grounded = found["reason"] or (chance >= UNEXPLAINED_CHANCE and substance >= AMPLE_SUBSTANCE)
    return StartingPoint(named, chance) if named and is_grounded and chance >= calibrator.threshold else None
