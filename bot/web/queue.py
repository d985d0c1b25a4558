"""What the page shows of a project: its newest open bugs, each with its triage and what needs attention."""

from dataclasses import dataclass, replace
from heapq import nlargest
from typing import Any

from bot.project import Project
from bot.store.outbox import Entry
from bot.store.sources import Source
from bot.store.versions import Version
from bot.suggestions.comment import Comment, as_json, write_comment
from bot.suggestions.scorecard import quiet_kinds
from bot.triage import Triage, triage_all
from connectors.issue import Issue
from models.archive import filing_order

NEWEST = 50
REMEMBERED = 500
# The weight of each finding's chance in the need for attention, and its words.
CONCERNS = {
    "severity": (1, "severity looks wrong"),
    "priority": (1, "priority looks wrong"),
    "component": (0.7, "component looks wrong"),
    "duplicate": (0.7, "possible duplicate"),
    "warning": (0.5, "too vague"),
    "reopen": (0.5, "may be reopened"),
    "reassign": (0.3, "may be reassigned"),
}
GRAVE = {"severity": "severe", "priority": "high"}


@dataclass(frozen=True)
class Case:
    issue: Issue
    triage: Triage
    comment: Comment
    record: dict[str, Any]
    entry: Entry | None

    @property
    def concerns(self) -> dict[str, float]:
        """In words, with their weights."""
        labels, findings = self.triage.labels, self.comment.findings
        grave = {
            f"likely {value} {name}": labels[name].chances.get(value, 0)
            for name, value in GRAVE.items()
            if name in labels and labels[name].skill.proven
        }
        found = {text: weight * findings[kind].chance for kind, (weight, text) in CONCERNS.items() if kind in findings}
        return {text: 2 * chance for text, chance in grave.items() if chance >= 0.5} | found

    @property
    def attention(self) -> float:
        """Where nothing stands out, the chance of being grave still orders them."""
        labels = self.triage.labels
        grave = sum(labels[name].chances.get(value, 0) for name, value in GRAVE.items() if name in labels)
        return sum(self.concerns.values()) + grave / 10

    def as_json(self) -> dict[str, Any]:
        own = {"summary": self.issue.summary, "attention": round(self.attention, 3), "concerns": list(self.concerns)}
        return self.record | own | {"state": self.entry and self.entry.state}


class Queue:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._triaged: dict[Issue, Triage] = {}
        self._basis: tuple[Version | None, Source] | None = None
        self._ids: set[str] = set()

    def newest(self) -> list[Case]:
        """The neediest first."""
        with self.project.workspace.thinking:
            open_bugs = (issue for issue in self._issues() if issue.is_bug and issue.state == "open")
            return sorted(self._cases(nlargest(NEWEST, open_bugs, filing_order)), key=lambda case: -case.attention)

    def case(self, key: str) -> Case | None:
        with self.project.workspace.thinking:
            return next(
                iter(self._cases([issue for issue in self._issues() if issue.key.upper() == key.upper()])), None
            )

    def draft(self, issue: Issue) -> Case:
        with self.project.workspace.thinking:
            (triage,) = triage_all(self.project, [issue])
            return self._case(issue, triage, set(quiet_kinds(self.project)))

    def _issues(self) -> list[Issue]:
        issues, basis = self.project.issues.all(), (self.project.versions.live(), self.project.source.get())
        ids = {issue.id for issue in issues}
        # Any remembered triage may cite an issue that has just been hidden or purged.
        if basis != self._basis or not self._ids <= ids or len(self._triaged) > REMEMBERED:
            self._triaged.clear()
        self._basis, self._ids = basis, ids
        return issues

    def _cases(self, issues: list[Issue]) -> list[Case]:
        if missing := sorted((issue for issue in issues if issue not in self._triaged), key=filing_order):
            self._triaged.update(zip(missing, triage_all(self.project, missing), strict=True))
        quiet = set(quiet_kinds(self.project))
        return [self._case(issue, self._triaged[issue], quiet) for issue in issues]

    def _case(self, issue: Issue, triage: Triage, quiet: set[str]) -> Case:
        comment = write_comment(self.project, triage, issue, quiet=quiet)
        comment = replace(
            comment, findings={kind: each for kind, each in comment.findings.items() if kind not in quiet}
        )
        entry = self.project.outbox.entry(issue.id)
        if entry and entry.text and issue.id in self.project.citations.citing_hidden():
            entry = replace(entry, text=None)
        return Case(issue, triage, comment, as_json(self.project, triage, comment), entry)
