"""What became of issues filed after a training's cut, to hold the bot's answers and the trivial ones against."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf

from connectors.git.links import fixing_commits
from connectors.issue import Issue
from models.duplicates.model import Duplicate, duplicate_groups
from models.evaluation.figures import Tally
from models.labels.model import Prediction
from models.labels.scales import scales
from models.labels.targets import TARGETS
from models.localization.fixed_bugs import fixed_bugs
from models.localization.ranking import LocatedFile
from models.localization.search import LISTED
from models.model import Knowledge
from models.quality.model import Quality
from models.text.report import Report
from models.training import Training


class Outcomes:
    """The trivial answers are the most often fixed files, the latest issues, the usual rates and no change."""

    def __init__(self, knowledge: Knowledge, training: Training, with_files: bool, with_labels: bool) -> None:
        self._archive, self._searcher = knowledge.archive, knowledge.searcher if with_files else None
        self._with_labels, self._scales = with_labels, scales(training.settings)
        self._groups = duplicate_groups(self._archive.issues)
        commits = fixing_commits(self._archive.issues, self._searcher.links if self._searcher else (), time.time())
        self.fixed = {bug.report.filed.id: bug.paths for bug in fixed_bugs(self._archive.reports, commits)}
        often = Counter(path for bug in training.bugs for path in sorted(bug.paths))
        self._often_fixed = [path for path, _ in often.most_common(LISTED)]
        self._trivial = Tally()
        self.tally = Tally(trivial=self._trivial)

    def final(self, report: Report) -> Issue:
        return self._archive.issues[self._archive.position[report.filed.id]]

    def add(
        self,
        report: Report,
        labels: Mapping[str, Prediction],
        advice: Mapping[str, str],
        duplicates: Sequence[Duplicate],
        files: Sequence[LocatedFile],
        quality: Quality | None,
    ) -> dict[str, set[str]]:
        """Gives the right answers, for each kind that has any by now."""
        archive, filed, final, truth = self._archive, report.filed, self.final(report), {}
        fixed = self.fixed.get(filed.id, ())
        if self._searcher and (existing := self._searcher.index.at(report.time).paths.row.keys() & fixed):
            chance, warned = (quality.chance, quality.warn) if quality else (None, False)
            self.tally.add_files([file.path for file in files], existing, chance, warned)
            self._trivial.add_files(self._often_fixed, existing, None, False)
            truth["files"] = existing
        if not self._with_labels:
            return truth
        position = archive.position[filed.id]
        twins = {key for key in self._groups.get(filed.key, ()) if archive.by_key.get(key, inf) < position}
        flagged = next((found.issue.key for found in duplicates if found.likely), None)
        self.tally.add_duplicates([found.issue.key for found in duplicates], twins, flagged)
        self._trivial.add_duplicates(
            [issue.key for issue in archive.issues[max(position - 5, 0) : position]], twins, None
        )
        self.tally.add_labels(filed, final, labels, advice, self._scales)
        usual = {name: replace(prediction, chances=prediction.usual) for name, prediction in labels.items()}
        self._trivial.add_labels(filed, final, usual, {}, self._scales)
        ended = {name: set(TARGETS[name].value(final, self._scales)) for name in advice}
        truth |= {name: values for name, values in ended.items() if values}
        # An open bug may yet be marked, and people often resolve one as a duplicate without saying of which.
        known = twins or (final.state == "resolved" and final.resolution.lower() != "duplicate")
        return truth | ({"duplicate": twins} if known else {})
