"""Comparing what the bot said of issues as they were filed with what people later did."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from connectors.issue import Issue
from models.arrays import Array
from models.labels.model import Prediction
from models.labels.scales import MIDDLE
from models.labels.targets import TARGETS, YES, Scales
from models.skill import FEWEST_CASES, auc_skill

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
WATCHED = {"severity": "severe", "priority": "high", "reopen": YES, "reassign": YES}


@dataclass(frozen=True)
class Figure:
    value: float
    cases: int
    trivial: float | None = None


def time_cut(issues: Sequence[Issue]) -> datetime:
    """After 70% of the issues, or 60% of a small history, which would otherwise leave too few to score."""
    return sorted(issue.created for issue in issues)[int(len(issues) * (0.7 if len(issues) > 2000 else 0.6))]


def calibration_error(chances: Array, truth: Array) -> float:
    """Expected calibration error over 10 bins."""
    return float(np.abs(np.bincount(np.minimum((chances * 10).astype(int), 9), chances - truth)).sum() / len(chances))


@dataclass
class Tally:
    hits: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    chances: dict[str, list[tuple[float, bool]]] = field(default_factory=lambda: defaultdict(list))
    # For each field: each likeliest change with its chance and whether it was made, and how many people made.
    changes: dict[str, list[tuple[float, bool]]] = field(default_factory=lambda: defaultdict(list))
    changes_made: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    trivial: "Tally | None" = None  # the same figures for answers that never read the report

    def add_files(self, paths: Sequence[str], fixed: set[str], chance: float | None, warned: bool) -> None:
        rank = next((place for place, path in enumerate(paths, 1) if path in fixed), np.inf)
        for most in (1, 5, 10, 20):
            self.hits[f"files_top{most}"].append(rank <= most)
        self.hits["files_mrr"].append(1 / rank)
        if chance is not None:
            self.chances["quality"].append((chance, rank <= 20))
            self.hits["warned"].append(warned)
            self.hits["missed_if_warned" if warned else "missed_otherwise"].append(rank > 20)

    def add_duplicates(self, keys: Sequence[str], twins: set[str], flagged: str | None) -> None:
        if twins:
            self.hits["duplicate_top5"].append(not twins.isdisjoint(keys[:5]))
        if flagged:
            self.hits["duplicate_precision"].append(flagged in twins)

    def add_labels(
        self, filed: Issue, final: Issue, labels: Mapping[str, Prediction], advice: Mapping[str, str], scales: Scales
    ) -> None:
        for name, prediction in labels.items():
            target = TARGETS[name]
            before = target.value(filed, scales)
            if not (after := target.value(final, scales) if target.field else target.so_far(final, scales)):
                continue
            ranked = sorted(prediction.chances, key=lambda value: -prediction.chances[value])
            if name in WATCHED and WATCHED[name] not in before:
                self.chances[name].append((prediction.chances.get(WATCHED[name], 0), WATCHED[name] in after))
            if name == "component" and after != before:
                self.hits["component_top1"].append(next((c for c in ranked if c not in before), None) in after)
            if target.field:
                routine = () if before else (MIDDLE.get(name),)
                self.hits[f"{name}_right"].append(
                    advice[name] in after if name in advice else bool({*before} & {*after})
                )
                if name in advice:
                    self.hits["advice_precision"].append(advice[name] in after)
                if after not in (before, routine):
                    self.hits["advice_recall"].append(advice.get(name) in after)
                    self.changes_made[name] += 1
                if ranked[0] not in (*before, *routine):
                    self.changes[name].append((prediction.chances[ranked[0]], ranked[0] in after))

    def figures(self) -> dict[str, Figure]:
        """One with fewer than 10 cases is left out."""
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
        """Had every change from that chance up been proposed: the share made, and the share of those made."""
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
        """For up to 8 equal groups of each kind: the mean chance given, and how often it happened."""
        return {
            name: [
                tuple(group.mean(axis=0).tolist())
                for group in np.array_split(np.array(sorted(pairs, key=lambda pair: pair[0])), min(len(pairs) // 20, 8))
            ]
            for name, pairs in self.chances.items()
            if len(pairs) >= 40
        }
