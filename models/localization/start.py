"""Decides which files and which function to name as the place to start, and how likely the fix is to change them."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.calibration import Evidence, log_odds
from models.localization.functions.ranker import LocatedFunction
from models.localization.locator import Locator
from models.localization.ranking import LocatedFile, Ranking
from models.triage import SHOWN_FILES

LEAST_SHARE = 0.1  # of the first file's score, for another to be named beside it
# Where there is no reason to give for any of the files, they need this chance, and the report this much substance.
UNEXPLAINED_CHANCE, AMPLE_SUBSTANCE = 0.65, 4


@dataclass(frozen=True)
class StartingPoint:
    files: tuple[LocatedFile, ...]
    chance: float
    function: LocatedFunction | None = None  # in one of those files
    function_chance: float = 0


def leading(files: Sequence[LocatedFile]) -> tuple[LocatedFile, ...]:
    """Gives the files that a comment would name."""
    return tuple(file for file in files[:SHOWN_FILES] if file.score >= LEAST_SHARE * files[0].score)


def evidence(ranking: Ranking, files: Sequence[LocatedFile]) -> Evidence:
    """Describes the leading files by the ranker's belief in them, and by whether any has a reason."""
    belief = float(ranking.beliefs[ranking.rows[: len(files)]].sum())
    return {"belief": log_odds(belief), "reason": any(file.reasons for file in files)}


def leading_function(functions: Sequence[LocatedFunction], named: Sequence[LocatedFile]) -> LocatedFunction | None:
    """Gives the best function, if it is in one of the named files."""
    return next((best for best in functions[:1] if any(best.path == file.path for file in named)), None)


def function_evidence(function: LocatedFunction) -> Evidence:
    return {"belief": log_odds(function.score), "file_belief": log_odds(function.file_belief)}


def starting_point(
    ranking: Ranking,
    files: Sequence[LocatedFile],
    functions: Sequence[LocatedFunction],
    substance: float,
    locator: Locator,
) -> StartingPoint | None:
    """Gives the leading files if they are likely enough to be named, with the best function if that is too."""
    named = leading(files)
    found = evidence(ranking, named)
    chance = locator.claim.chance(found)
    is_grounded = found["reason"] or (chance >= UNEXPLAINED_CHANCE and substance >= AMPLE_SUBSTANCE)
    if not named or not is_grounded or chance < locator.claim.threshold:
        return None
    best, claim = leading_function(functions, named), locator.function_claim
    if best and (function_chance := claim.chance(function_evidence(best))) >= claim.threshold:
        return StartingPoint(named, chance, best, min(function_chance, chance))
    return StartingPoint(named, chance)
