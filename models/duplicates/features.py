"""Describes each of a report's neighbours by the evidence that it is the same bug."""

from collections.abc import Iterator

import numpy as np

from connectors.issue import Issue
from models.arrays import Array
from models.duplicates.lookalikes import names
from models.duplicates.neighbours import Neighbours
from models.text.failures import crash_sites, messages, traces_agree, wording
from models.text.report import Report

DAY = 86_400
LEAST_FAILURE = 0.25
# The features that can only speak for a neighbour start with these.
LIKENESS = ("text", "summary", "opening", "meaning", "stack", "failure", "same")


def evidence(near: Neighbours) -> dict[str, Array]:
    """Returns the features by name, each with a value for every neighbour."""
    return {name: np.asarray(values, float) for name, values in _features(near)}


def _features(near: Neighbours) -> Iterator[tuple[str, Array | list[float]]]:
    own = near.report
    for name in ("text", "summary", "opening"):
        yield name, 3 * getattr(near, name)
        yield f"{name}_root", 3 * np.sqrt(getattr(near, name))
    yield "meaning", 5 * near.meaning
    yield "stack", _stack_similarities(near)
    yield "failure", 3 * near.failure
    yield "same_site", _same_site(near)
    yield "same_message", _same_message(near)
    yield "named", [names(own, issue.key) for issue in near.issues]
    yield "age", np.log1p([(own.time - report.time) / DAY for report in near.reports]) / 2
    for field in ("reporter", "components", "versions"):
        value = getattr(own.filed, field)
        yield field, [bool(value) and getattr(report.filed, field) == value for report in near.reports]
    yield "open", [issue.state == "open" for issue in near.issues]
    yield "fixed", [issue.is_fixed for issue in near.issues]
    yield "time_since_fix", [np.log1p(_days_since_fix(issue, own)) / 3 for issue in near.issues]
    yield "invalid", [issue.is_invalid for issue in near.issues]
    yield "itself_duplicate", [issue.resolution.lower() == "duplicate" for issue in near.issues]


def _days_since_fix(issue: Issue, report: Report) -> float:
    return max(report.time - issue.resolved.timestamp(), 0) / DAY if issue.is_fixed and issue.resolved else 0


def _same_site(near: Neighbours) -> list[float]:
    """Marks the neighbours that fail in the same rare place, and got there in the same way."""
    rare = near.rare_failures.intersection(crash_sites(near.report.traces))
    pairs = zip(near.reports, near.failure, strict=True)
    return [bool(rare and cosine) and traces_agree(near.report.traces, report.traces, rare) for report, cosine in pairs]


def _same_message(near: Neighbours) -> list[float]:
    """Marks the neighbours that quote the same rare message, and not only as one line of a long log."""
    rare = near.rare_failures.intersection(map(wording, messages(near.report.text)))
    pairs = zip(near.reports, near.failure, strict=True)
    return [
        bool(rare) and cosine >= LEAST_FAILURE and not rare.isdisjoint(report.failure_terms) for report, cosine in pairs
    ]


def _stack_similarities(near: Neighbours) -> list[float]:
    """Returns the Jaccard similarity of the report's stack traces with each neighbour's."""
    if not (own := _signature(near.report)):
        return [0] * len(near.reports)
    return [len(own & other) / len(own | other) for other in map(_signature, near.reports)]


def _signature(report: Report) -> set[str]:
    """Returns the exceptions and innermost functions of a report's first stack traces."""
    return {
        name for trace in report.traces[:3] for name in (*trace.exceptions, *(f.function for f in trace.frames[:6]))
    }
