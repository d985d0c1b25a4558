"""What is known, some time after a comment, of how a project's bugs turned out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bot.store.project_store import ProjectStore
from connectors.git.sources import main_files
from connectors.issue import Issue
from connectors.kind import TrackerKind
from models.duplicates.groups import duplicate_groups
from models.settings import ModelSettings

if TYPE_CHECKING:
    from connectors.git.codebase import LandedCommit
    from connectors.git.repository import FileEdit
    from models.localization.functions.store import FunctionStore


@dataclass
class Hindsight:
    """What a claim is judged by, beyond the bug that it was made about."""

    settings: ModelSettings
    issues: Callable[[], Sequence[Issue]]  # all of the project's, which are read only if a claim needs them
    fixing_commits: Mapping[str, Sequence[LandedCommit]] | None = None  # by the bug's id; None if they are not at hand
    present_name: Callable[[str], str] = str  # of a component or an issue's key, after any renaming
    functions: FunctionStore | None = None  # which reads those commits, and so comes with them

    def overlap(self, some: Iterable[str], others: Iterable[str]) -> bool:
        """Tells whether two groups of values have one in common, even if it has been renamed in between."""
        return not set(map(self.present_name, some)).isdisjoint(map(self.present_name, others))

    def twins(self, issue: Issue) -> set[str]:
        """Gives the keys of the issues that people have joined with this one, directly or not."""
        return self._groups.get(issue.key, set()) - {issue.key}

    def fixed_files(self, issue: Issue) -> set[str]:
        """Gives the files that the bug's fix is about. Those that it added could not have been suggested."""
        edits = self._edits(issue)
        return main_files({edit.path for edit in edits} - {edit.path for edit in edits if not edit.old})

    def fixed_functions(self, issue: Issue, path: str) -> set[str]:
        """Gives the names of the functions that the bug's fix changed in one file."""
        assert self.functions
        edits = [edit for edit in self._edits(issue) if edit.path == path]
        return {function.name for _, function in self.functions.changed_by(edits)}

    def _edits(self, issue: Issue) -> list[FileEdit]:
        return [edit for commit in (self.fixing_commits or {}).get(issue.id, ()) for edit in commit.edits]

    @cached_property
    def _groups(self) -> dict[str, set[str]]:
        return duplicate_groups(self.issues())


def stored_hindsight(store: ProjectStore, settings: ModelSettings, tracker_kind: TrackerKind) -> Hindsight:
    """Gives what the store knows, which is all but the fixes."""
    source = store.source.get()

    def present_name(value: str) -> str:
        return tracker_kind.present_key(source.renamed_components.get(value, value), source.keys)

    return Hindsight(settings, store.issues.all, present_name=present_name)
