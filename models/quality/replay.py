"""Works out the warning's signs on past bugs, by the models that could have been trained when each was filed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from connectors.git.codebase import LandedCommit
from models.labels.model import Prediction
from models.labels.standard import needed_warning
from models.localization.locator import TrainedLocator
from models.model import Knowledge
from models.quality.model import QualityModel
from models.quality.substance import substance
from models.quality.warning import Signs
from models.text.report import Report

MOST_CASES = 1200  # the newest ones


@dataclass(frozen=True)
class WarningReplay:
    """`incomplete` has that head's predictions as of several times, oldest first. It is empty if none was trained."""

    knowledge: Knowledge
    commits: Mapping[str, Sequence[LandedCommit]]  # that fixed each bug
    locators: TrainedLocator
    quality: QualityModel
    incomplete: Mapping[datetime, Callable[[Report], Prediction]]

    def settled(self, reports: Sequence[Report]) -> list[Report]:
        """Chooses the reports that can be replayed, and on which people have shown whether a warning was needed."""
        since = min(self.incomplete, default=None)
        replayable = (report for report in reports if not since or report.filed.created >= since)
        return [report for report in replayable if needed_warning(report.issue, (), set()) is not None][-MOST_CASES:]

    def case(self, report: Report) -> tuple[Signs, bool]:
        """Gives a report's signs, and whether a warning on it would have been right."""
        archive, searcher = self.knowledge.archive, self.knowledge.searcher
        heads = [predict for time, predict in self.incomplete.items() if time <= report.filed.created]
        signs = Signs.of(report, substance(report, archive), archive, heads[-1](report) if heads else None)
        if not (search := searcher and searcher.search(report)):
            return signs, bool(needed_warning(report.issue, (), set()))

        ranking = self.locators.rank_as_then(search)
        # The forest has seen these bugs, so the ranker's own confidence stands in for it.
        quality = QualityModel() if self.quality.forest else self.quality
        edited = {edit.path for commit in self.commits.get(report.filed.id, ()) for edit in commit.edits}
        listed = [file.path for file in ranking.files(0)]
        needed = needed_warning(report.issue, listed, search.code.paths.main_among(edited))
        return replace(signs, query_quality=quality.chance(ranking), movement=ranking.movement), bool(needed)
