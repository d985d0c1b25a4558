"""Ranks files for fixed bugs as the bot would have at the time, to learn how far such rankings can be trusted."""

from dataclasses import dataclass

from models.calibration import Evidence
from models.localization import start
from models.localization.fixed_bugs import FixedBug
from models.localization.functions.ranker import Example, functions_of
from models.localization.ranking import LocatedFile, Ranking
from models.localization.techniques import scores_by
from models.quality.features.registry import features_of
from models.quality.features.summary import QualityFeatures
from models.triage import SHOWN_FILES


@dataclass(frozen=True)
class ReplayedRanking:
    filed_at: float
    fixed_at: float
    rank: float  # of the first fixed file, or infinity beyond the first 20
    bm25_rank: float
    features: QualityFeatures  # empty where no file is listed
    named: tuple[LocatedFile, ...]  # the files that a claim would name
    claim: Evidence
    functions: Example


def replayed(ranking: Ranking, fixed: list[int], bug: FixedBug) -> ReplayedRanking:
    named = start.leading(ranking.files(SHOWN_FILES))
    return ReplayedRanking(
        filed_at=bug.report.time,
        fixed_at=max(bug.first_fix, bug.report.time),
        rank=ranking.rank_of(fixed),
        bm25_rank=Ranking(ranking.search, scores_by("bm25", ranking.search), ranking.beliefs).rank_of(fixed),
        features=features_of(ranking) if len(ranking.rows) else {},
        named=named,
        claim=start.evidence(ranking, named),
        functions=function_example(ranking, bug),
    )


def function_example(ranking: Ranking, bug: FixedBug) -> Example:
    """Gives the functions of a ranking's first files, with those of them that the bug's fix changed."""
    files = functions_of(ranking)
    paths = {file.path for file in files}
    changed = ranking.search.code.index.functions.changed_by(edit for edit in bug.edits if edit.path in paths)
    return Example(files, {(path, function.identity) for path, function in changed})
