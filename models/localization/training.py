"""Trains the ranking of files, and then, on rankings of bugs that it had not seen, that of functions and the claims."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.calibration import Calibrator, Evidence, calibrate, windows
from models.localization import start
from models.localization.fixed_bugs import FixedBug, searches
from models.localization.functions.ranker import FunctionRanker
from models.localization.locator import MOST_REPLAYED, Locator, TrainedLocator, train_locator
from models.localization.replay import ReplayedRanking, replayed
from models.localization.search import Searcher
from models.progress import Progress
from models.settings import ModelSettings
from models.skill import Skill, paired, validation_start

Claims = list[tuple[Evidence, bool]]  # each with whether it was right


@dataclass(frozen=True)
class LearntLocating:
    locators: TrainedLocator
    replayed: list[ReplayedRanking]
    skill: Skill  # on the newest bugs, beside BM25


def learn_to_locate(
    searcher: Searcher, bugs: Sequence[FixedBug], settings: ModelSettings, progress: Progress
) -> LearntLocating:
    by_id = {bug.report.filed.id: bug for bug in bugs}
    fixed_at = {id: bug.first_fix for id, bug in by_id.items()}
    examples = searches(searcher, progress(bugs, "Learning to rank files"))
    locators = train_locator(settings.technique, examples, fixed_at)
    cases = [
        replayed(locators.rank_as_then(search), fixed, by_id[search.report.filed.id])
        for search, fixed in searches(searcher, progress(bugs[-MOST_REPLAYED:], "Learning to rank functions"))
    ]

    built_in = Locator.built_in(settings)
    locator = replace(
        locators.locator,
        claim=_calibrated(built_in.claim, file_claims(cases), settings.precision),
        functions=built_in.functions.fitted([case.functions for case in cases]),
        function_claim=_calibrated(
            built_in.function_claim, function_claims(cases, built_in.functions), settings.precision
        ),
    )
    validating = 1 / np.array([[case.rank, case.bm25_rank] for case in cases[validation_start(len(cases)) :]])
    return LearntLocating(replace(locators, locator=locator), cases, paired("MRR", *validating.T))


def file_claims(cases: Sequence[ReplayedRanking]) -> Claims:
    return [(case.claim, case.rank <= len(case.named)) for case in cases if case.named]


def function_claims(cases: Sequence[ReplayedRanking], prior: FunctionRanker) -> Claims:
    """Gives the claims that could have been made, each by weights that had seen only bugs fixed before its window."""
    claims = []
    for first, end in windows(0, len(cases)):
        ranker = prior.fitted([case.functions for case in cases if case.fixed_at < cases[first].filed_at])
        for case in cases[first:end]:
            if best := start.leading_function(ranker.rank(case.functions.files), case.named):
                claims.append((start.function_evidence(best), (best.path, best.identity) in case.functions.changed))
    return claims


def _calibrated(built_in: Calibrator, claims: Claims, precision: float) -> Calibrator:
    if not claims:
        return built_in
    evidence, right = zip(*claims, strict=True)
    return calibrate(built_in.weights, evidence, np.array(right), precision)[0]
