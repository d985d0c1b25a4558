"""A report as a row of numbers: its terms, its fields as filed and its embedding."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np
from scipy.sparse import csr_array, hstack

from connectors.issue import Issue
from models.arrays import Array, Weights
from models.labels.spellings import FIELDS, old_spellings, respell, values
from models.text.report import Report

MOST_TERMS = 15_000
DIMENSIONS = 96
FIELD_WEIGHT = 0.5


@dataclass(frozen=True)
class Features:
    terms: dict[str, float]  # to IDF, in column order
    facts: list[str]
    spellings: dict[str, dict[str, str]]
    centre: Weights
    axes: Weights

    @classmethod
    def fit(cls, issues: Sequence[Issue], reports: Sequence[Report], vectors: Array) -> "Features":
        df = Counter(term for report in reports for term in report.prose_terms)
        terms = {term: log(len(reports) / count) + 1 for term, count in df.most_common(MOST_TERMS) if count > 1}
        spellings = old_spellings(issues)
        facts = Counter(fact for report in reports for fact in _facts(respell(report.filed, spellings), report))
        centre = vectors.mean(axis=0)
        _, strengths, axes = np.linalg.svd(vectors - centre, full_matrices=False)
        spread = np.linalg.norm(strengths[:DIMENSIONS]) / len(vectors) ** 0.5
        return cls(
            terms, [f for f, n in facts.items() if n > 1], spellings, centre, axes[:DIMENSIONS] / max(spread, 1e-6)
        )

    def filed(self, report: Report) -> Issue:
        return respell(report.filed, self.spellings)

    def matrix(self, reports: Sequence[Report], vectors: Array) -> csr_array:
        rows = [self.row(report) for report in reports]
        columns = [self.columns[name] for row in rows for name in row]
        entries = [weight for row in rows for weight in row.values()], columns, np.cumsum([0, *map(len, rows)])
        sparse = csr_array(entries, (len(rows), len(self.columns)), dtype=float)
        return hstack([sparse, csr_array((vectors - self.centre) @ self.axes.T)], format="csr")

    def row(self, report: Report) -> dict[str, float]:
        counts = Counter(report.prose_terms) + Counter(report.summary_terms)
        weights = {term: (1 + log(n)) * self.terms[term] for term, n in counts.items() if term in self.terms}
        length = sum(weight**2 for weight in weights.values()) ** 0.5
        facts = {fact: FIELD_WEIGHT for fact in _facts(self.filed(report), report) if fact in self.columns}
        return {term: weight / length for term, weight in weights.items()} | facts

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate([*self.terms, *self.facts])}


def _facts(filed: Issue, report: Report) -> list[str]:
    facts = [f"{field}={value}" for field in (*FIELDS, "kind", "reporter") for value in values(filed, field) or [""]]
    return [*facts, f"trace={bool(report.traces)}", f"length={len(report.description).bit_length() // 2}"]
