"""What had become of the nearest earlier issues, and of the reporter's own, by the time a report was filed."""

from dataclasses import dataclass

import numpy as np

from connectors.issue import Issue
from models.archive import Archive
from models.arrays import Array
from models.duplicates.neighbours import Neighbours
from models.labels.head import marks
from models.labels.target import Classes, Target
from models.text.tokens import terms

OWN_ISSUES = 20


@dataclass(frozen=True)
class Precedents:
    """The earlier issues that are most like a report, and the latest ones of its reporter."""

    near: Neighbours
    own: list[Issue]
    product: set[str]  # the terms of the product's name, which is no reason for anything

    @classmethod
    def of(cls, near: Neighbours, archive: Archive) -> Precedents:
        own = [archive.as_seen(n, near.report) for n in archive.by_same_reporter(near.report)[-OWN_ISSUES:]]
        return cls(near, own, archive.product_terms(near.report))

    def evidence(self, target: Target, filed: Classes, usual: dict[str, float]) -> Array:
        """Gives a row for each class: whether it was filed, its lift in both kinds of precedent, and if it is named."""
        classes, rates, report = tuple(usual), np.array(list(usual.values())), self.near.report

        def lift(issues: list[Issue], weights: Array, smoothing: float) -> Array:
            votes = weights @ marks([target.so_far(issue) for issue in issues], classes)
            return np.log((votes / rates + smoothing) / (votes.sum() + smoothing)) / 2

        closeness = np.exp(3 * (self.near.nearness - self.near.nearness[:1]))
        names = [terms(target.words_for(name)) for name in classes]
        named = [sum(term in report.prose_terms for term in name) / max(len(name), 1) for name in names]
        votes = lift(self.near.issues, closeness, 1), lift(self.own, np.ones(len(self.own)), 4)
        return np.column_stack([marks([filed], classes)[0], *votes, named])
