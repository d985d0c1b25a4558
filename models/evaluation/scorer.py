"""Scoring the models' rankings and chances, and the trivial answers, on issues filed after a training's cut."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from math import inf

from connectors.git.links import fixing_commits
from connectors.git.repository import FileEdit
from connectors.git.sources import Role, main_files, role_of
from connectors.issue import Issue
from models.duplicates.groups import duplicate_groups
from models.evaluation.figures import Tally
from models.localization.functions.ranker import LISTED_FUNCTIONS
from models.localization.search import LISTED
from models.model import Knowledge
from models.owners.accounts import owner_of
from models.owners.scene import Scene
from models.owners.signals import BUSIEST, candidates
from models.text.report import Report
from models.training import Training
from models.triage import Triage


class Scorer:
    """Holds triages against what became of their issues, and keeps the result in `tally`.

    The trivial answers are the most often fixed files and functions, the latest issues, the busiest people, the usual
    rates and no change.
    """

    def __init__(self, knowledge: Knowledge, training: Training) -> None:
        self._archive, self._searcher, self._targets = knowledge.archive, knowledge.searcher, training.targets
        self._groups = duplicate_groups(self._archive.issues)
        self.commits = fixing_commits(self._archive.issues, self._searcher.links if self._searcher else (), time.time())
        self._earlier_bugs = training.bugs
        often = Counter(path for bug in training.bugs for path in sorted(main_files(bug.paths)))
        self._often_fixed = [path for path, _ in often.most_common(LISTED)]
        self._trivial = Tally()
        self.tally = Tally(trivial=self._trivial)

    def final(self, report: Report) -> Issue:
        """Gives the issue as it stands today."""
        return self._archive.issues[self._archive.position[report.filed.id]]

    def add_files(self, triage: Triage) -> None:
        """Scores the files and functions, where the fix changed a file that existed when the bug was filed."""
        if not self._searcher:
            return
        report, index, paths = triage.report, self._searcher.index, [file.path for file in triage.files]
        edits = [edit for commit in self.commits.get(report.filed.id, ()) for edit in commit.edits]
        fixed = index.at(report.time).paths.main_among(edit.path for edit in edits)
        if any(role_of(path) == Role.CODE for path in fixed):
            self.tally.add_files(paths, fixed, triage.query_quality)
            self._trivial.add_files(self._often_fixed, fixed, None)
            changed = set(self._changed_functions(edits))
            self.tally.add_functions([(each.path, each.name) for each in triage.functions], changed)
            self._trivial.add_functions(self._often_fixed_functions, changed)
        elif fixed:
            self.tally.add_other_files(paths, fixed)
            self._trivial.add_other_files(self._often_fixed, fixed)

    def add_duplicates(self, triage: Triage) -> None:
        archive, filed = self._archive, triage.report.filed
        position = archive.position[filed.id]
        twins = {key for key in self._groups.get(filed.key, ()) if archive.by_key.get(key, inf) < position}
        self.tally.add_duplicates([found.issue.key for found in triage.duplicates], twins)
        self._trivial.add_duplicates([issue.key for issue in archive.issues[max(position - 5, 0) : position]], twins)

    def add_owners(self, triage: Triage) -> None:
        """Scores the ranking of people, where someone other than its reporter took the bug."""
        final = self.final(triage.report)
        if (owner := owner_of(final)) and owner != final.reporter:
            self.tally.add_owners([each.account for each in triage.owners], owner)
            busiest = candidates(Scene(triage.report, self._archive, None, {})).ranked(BUSIEST)
            self._trivial.add_owners(list(busiest), owner)

    def add_labels(self, triage: Triage, advice: Mapping[str, str]) -> None:
        """Scores each head's chances. `advice` holds the changes that the comment proposed."""
        filed, final = triage.report.filed, self.final(triage.report)
        for target in self._targets:
            if prediction := triage.labels.get(target.name):
                self.tally.add_label(target, filed, final, prediction.chances, advice.get(target.name))
                self._trivial.add_label(target, filed, final, prediction.usual, None)

    @cached_property
    def _often_fixed_functions(self) -> list[tuple[str, str]]:
        """The functions that earlier fixes changed most often, in the files that they changed most often."""
        edits = (edit for bug in self._earlier_bugs for edit in bug.edits if edit.path in self._often_fixed)
        return [function for function, _ in Counter(self._changed_functions(edits)).most_common(LISTED_FUNCTIONS)]

    def _changed_functions(self, edits: Iterable[FileEdit]) -> list[tuple[str, str]]:
        assert self._searcher
        return [(path, function.name) for path, function in self._searcher.index.functions.changed_by(edits)]
