"""A report as a row of numbers: its terms, its fields as filed, its embedding and a few measures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log

import numpy as np
from scipy.sparse import csr_array, hstack

from connectors.issue import Issue
from models.arrays import Array, Weights
from models.labels.classifiers import Matrix
from models.labels.measures import Measures
from models.labels.spellings import FIELDS, old_spellings, respell, values
from models.text.report import Report

MOST_TERMS = 15_000
DIMENSIONS = 96
FIELD_WEIGHT = 0.7
MEASURE_WEIGHT = 0.12


@dataclass(frozen=True)
class Vectorizer:
    """Turns reports into rows: TF-IDF terms, facts such as the filed version, and the embedding's principal axes."""

    terms: dict[str, float]  # to IDF, in column order
    facts: list[str]
    spellings: dict[str, dict[str, str]]
    centre: Weights
    axes: Weights
    usual: Measures = field(default_factory=dict)  # each measure's mean, in column order

    @classmethod
    def fit(
        cls,
        issues: Sequence[Issue],
        reports: Sequence[Report],
        vectors: Array,
        measures: Sequence[Measures],
        combined: bool,
    ) -> Vectorizer:
        """Chooses the columns from the training issues. Unless `combined`, a row is the embedding alone."""
        spellings, centre = old_spellings(issues), vectors.mean(axis=0)
        _, strengths, axes = np.linalg.svd(vectors - centre, full_matrices=False)
        deviation = max(
            float(np.linalg.norm(strengths[: DIMENSIONS if combined else None])) / len(vectors) ** 0.5, 1e-6
        )
        if not combined:
            return cls({}, [], spellings, centre, np.eye(len(centre)) / deviation)
        df = Counter(term for report in reports for term in report.prose_terms)
        terms = {term: log(len(reports) / count) + 1 for term, count in df.most_common(MOST_TERMS) if count > 1}
        facts = Counter(fact for report in reports for fact in _facts(respell(report.filed, spellings), report))
        return cls(
            terms,
            [fact for fact, count in facts.items() if count > 1],
            spellings,
            centre,
            axes[:DIMENSIONS] / deviation,
            {name: float(np.mean([each[name] for each in measures])) for name in measures[0]},
        )

    def filed(self, report: Report) -> Issue:
        return respell(report.filed, self.spellings)

    def matrix(self, reports: Sequence[Report], vectors: Array, measures: Sequence[Measures]) -> Matrix:
        """Gives a row for each report. A measure that is missing counts as the usual one."""
        unusual = [[each.get(name, mean) - mean for name, mean in self.usual.items()] for each in measures]
        dense = np.hstack([(vectors - self.centre) @ self.axes.T, MEASURE_WEIGHT * np.array(unusual)])
        if not self.columns:
            return dense
        rows = [self.row(report) for report in reports]
        columns = [self.columns[name] for row in rows for name in row]
        entries = [weight for row in rows for weight in row.values()], columns, np.cumsum([0, *map(len, rows)])
        sparse = csr_array(entries, (len(rows), len(self.columns)), dtype=float)
        return hstack([sparse, csr_array(dense)], format="csr")

    def row(self, report: Report) -> dict[str, float]:
        """Gives the weights of a report's terms and facts, by the names of their columns."""
        counts = Counter(report.prose_terms) + Counter(report.summary_terms)
        weights = {term: (1 + log(n)) * self.terms[term] for term, n in counts.items() if term in self.terms}
        length = sum(weight**2 for weight in weights.values()) ** 0.5
        facts = {fact: FIELD_WEIGHT for fact in _facts(self.filed(report), report) if fact in self.columns}
        return {term: weight / length for term, weight in weights.items()} | facts

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate([*self.terms, *self.facts])}


def _facts(filed: Issue, report: Report) -> list[str]:
    facts = [f"{name}={value}" for name in (*FIELDS, "kind", "reporter") for value in values(filed, name) or [""]]
    facts += [f"assigned={bool(filed.assignee)}", f"own={filed.assignee == filed.reporter}"]
    return [*facts, f"trace={bool(report.traces)}", f"length={len(report.description).bit_length() // 2}"]
