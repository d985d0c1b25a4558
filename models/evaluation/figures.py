"""Comparing what the bot said of issues as they were filed with what people later did."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from connectors.issue import Issue
from models.arrays import Array
from models.labels.target import Categorical, Classes, FieldTarget, Target
from models.skill import FEWEST_CASES, auc_skill

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class Figure:
    value: float
    cases: int
    trivial: float | None = None


def time_cut(issues: Sequence[Issue]) -> datetime:
    """Gives the moment after 70% of the issues, or 60% of a small history, which would leave too few to score."""
    return sorted(issue.created for issue in issues)[int(len(issues) * (0.7 if len(issues) > 2000 else 0.6))]


def calibration_error(chances: Array, truth: Array) -> float:
    """Gives the expected calibration error over 10 bins."""
    return float(np.abs(np.bincount(np.minimum((chances * 10).astype(int), 9), chances - truth)).sum() / len(chances))


@dataclass
class Tally:
    """Collects the cases behind each figure: hits to be averaged, and chances with what then happened."""

    hits: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    chances: dict[str, list[tuple[float, bool]]] = field(default_factory=lambda: defaultdict(list))
    # For each field: each likeliest change with its chance and whether it was made, and how many people made.
    changes: dict[str, list[tuple[float, bool]]] = field(default_factory=lambda: defaultdict(list))
    changes_made: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    trivial: Tally | None = None  # the same figures for answers that never read the report

    def add_files(self, paths: Sequence[str], fixed: set[str], chance: float | None) -> None:
        rank = next((place for place, path in enumerate(paths, 1) if path in fixed), np.inf)
        for most in (1, 5, 10, 20):
            self.hits[f"files_top{most}"].append(rank <= most)
        self.hits["files_mrr"].append(1 / rank)
        if chance is not None:
            self.chances["quality"].append((chance, rank <= 20))

    def add_other_files(self, paths: Sequence[str], fixed: set[str]) -> None:
        """Scores the files for a fix that changed no code."""
        self.hits["other_files_top5"].append(not fixed.isdisjoint(paths[:5]))

    def add_functions(self, functions: Sequence[tuple[str, str]], changed: set[tuple[str, str]]) -> None:
        """Scores functions, each given by its file's path and its name."""
        for most in (1, 5):
            self.hits[f"functions_top{most}"].append(not changed.isdisjoint(functions[:most]))

    def add_duplicates(self, keys: Sequence[str], twins: set[str]) -> None:
        if twins:
            self.hits["duplicate_top5"].append(not twins.isdisjoint(keys[:5]))

    def add_owners(self, accounts: Sequence[str], owner: str) -> None:
        for most in (1, 3):
            self.hits[f"owner_top{most}"].append(owner in accounts[:most])

    def add_label(
        self, target: Target, filed: Issue, final: Issue, chances: Mapping[str, float], advised: str | None
    ) -> None:
        """Scores one head's chances for an issue, and the change that the comment `advised`, if any."""
        before, after = target.value(filed), target.ended_as(final)
        if not after:
            return
        if target.watched and target.watched not in before:
            self.chances[target.name].append((chances.get(target.watched, 0), target.watched in after))
        if isinstance(target, Categorical) and after != before:
            best_other = max((name for name in chances if name not in before), key=chances.__getitem__, default=None)
            self.hits[f"{target.name}_top1"].append(best_other in after)
        if isinstance(target, FieldTarget):
            self._add_change(target, before, after, chances, advised)

    def _add_change(
        self, target: Target, before: Classes, after: Classes, chances: Mapping[str, float], advised: str | None
    ) -> None:
        routine = () if before else (target.routine,)
        self.hits[f"{target.name}_right"].append(advised in after if advised else bool({*before} & {*after}))
        if after not in (before, routine):
            self.hits["advice_recall"].append(advised in after)
            self.changes_made[target.name] += 1
        best = max(chances, key=chances.__getitem__, default=None)
        if best and best not in (*before, *routine):
            self.changes[target.name].append((chances[best], best in after))

    def figures(self) -> dict[str, Figure]:
        """Gives each figure that has at least 10 cases."""
        trivial = {name: float(np.mean(hits)) for name, hits in self.trivial.hits.items()} if self.trivial else {}
        figures = {
            name: Figure(float(np.mean(hits)), len(hits), trivial.get(name))
            for name, hits in self.hits.items()
            if len(hits) >= FEWEST_CASES
        }
        errors = []
        for name, pairs in self.chances.items():
            chances, truth = map(np.array, zip(*pairs, strict=True))
            if (skill := auc_skill(chances, truth)).cases >= FEWEST_CASES:
                figures[f"{name}_auc"] = Figure(skill.score, len(pairs), 0.5)
                errors.append((calibration_error(chances, truth), len(pairs)))
        return dict(sorted(figures.items())) | ({"worst_calibration_error": Figure(*max(errors))} if errors else {})

    def by_threshold(self, thresholds: Iterable[float] = THRESHOLDS) -> list[dict[str, Any]]:
        """Gives the precision and the coverage, had every change from each threshold up been proposed."""
        rows, thresholds = list[dict[str, Any]](), list(thresholds)
        for name, changes in self.changes.items():
            for threshold in thresholds:
                if right := [made for chance, made in changes if chance >= threshold]:
                    shares = {
                        "precision": sum(right) / len(right),
                        "coverage": sum(right) / max(self.changes_made[name], 1),
                    }
                    rows.append({"field": name, "threshold": threshold, "proposals": len(right)} | shares)
        return rows

    def calibration(self) -> dict[str, list[tuple[float, float]]]:
        """Sorts each kind of chance into up to 8 equal groups, and gives each one's mean and how often it happened."""
        return {
            name: [
                tuple(group.mean(axis=0).tolist())
                for group in np.array_split(np.array(sorted(pairs, key=lambda pair: pair[0])), min(len(pairs) // 20, 8))
            ]
            for name, pairs in self.chances.items()
            if len(pairs) >= 40
        }
