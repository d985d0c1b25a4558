"""Collects the bugs whose fixed files are known, as examples to learn from or to be scored on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from connectors.git.codebase import LandedCommit
from connectors.git.repository import FileEdit
from models.localization.search import Search, Searcher
from models.text.report import Report


@dataclass(frozen=True)
class FixedBug:
    report: Report
    edits: tuple[FileEdit, ...]
    first_fix: float  # when its first commit landed

    @property
    def paths(self) -> set[str]:
        return {edit.path for edit in self.edits}


def fixed_bugs(reports: Sequence[Report], commits: Mapping[str, Sequence[LandedCommit]]) -> list[FixedBug]:
    return [
        FixedBug(report, tuple(edit for fix in fixes for edit in fix.edits), min(fix.landed for fix in fixes))
        for report in reports
        if (fixes := commits.get(report.filed.id))
    ]


def searches(
    searcher: Searcher, bugs: Iterable[FixedBug], before_fix: bool = False
) -> Iterator[tuple[Search, list[int]]]:
    """Yields each bug's search with the rows of its fixed files. A bug whose files did not exist yet is left out."""
    for bug in bugs:
        search = searcher.search(bug.report, bug.first_fix - 1 if before_fix else None)
        if search and (fixed := search.code.paths.main_among(bug.paths)):
            yield search, sorted(search.code.paths.row[path] for path in fixed)
