"""Every feature function, with its place in the paper's comparisons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from models.localization.ranking import Ranking
from models.quality.completeness import items_held
from models.quality.features import code, linguistic, reporter, robustness, scores, statistical
from models.quality.features.summary import QualityFeatures

# The features that Q2P (Mills and others, 2017) already had, by the part of their name before any underscore.
Q2P = frozenset("idf ictf entropy qs scs scq var cs pmi qo rs frc sac ct wig nqc".split())


@dataclass(frozen=True)
class Source:
    compute: Callable[[Ranking], QualityFeatures]
    stage: Literal["pre", "post", "ranker"]  # before or after retrieval; the last is not in the paper


def completeness(ranking: Ranking) -> QualityFeatures:
    return {f"has_{name}": held for name, held in items_held(ranking.search.report.filed).items()}


SOURCES = (
    Source(linguistic.linguistic, "pre"),
    Source(statistical.statistical, "pre"),
    Source(reporter.experience, "pre"),
    Source(completeness, "pre"),
    Source(linguistic.readability, "pre"),
    Source(robustness.subquery_overlap, "post"),
    Source(robustness.perturbation, "post"),
    Source(robustness.cohesion, "post"),
    Source(robustness.overlaps, "post"),
    Source(scores.distribution, "post"),
    Source(code.fix_history, "post"),
    Source(code.complexity, "post"),
    Source(scores.margins, "ranker"),
    Source(scores.agreement, "ranker"),
)


def features_of(ranking: Ranking, *stages: str) -> QualityFeatures:
    """Of the given stages, or of all."""
    chosen = (source for source in SOURCES if not stages or source.stage in stages)
    return {name: float(value) for source in chosen for name, value in source.compute(ranking).items()}
