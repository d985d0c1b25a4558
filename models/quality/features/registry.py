"""Lists every group of query-quality features, with its place in the paper's comparisons."""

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
class FeatureGroup:
    compute: Callable[[Ranking], QualityFeatures]
    stage: Literal["pre", "post", "ranker"]  # before or after retrieval; the last is not in the paper


def completeness(ranking: Ranking) -> QualityFeatures:
    return {f"has_{name}": held for name, held in items_held(ranking.search.report).items()}


GROUPS = (
    FeatureGroup(linguistic.linguistic, "pre"),
    FeatureGroup(statistical.statistical, "pre"),
    FeatureGroup(reporter.experience, "pre"),
    FeatureGroup(completeness, "pre"),
    FeatureGroup(linguistic.readability, "pre"),
    FeatureGroup(robustness.subquery_overlap, "post"),
    FeatureGroup(robustness.perturbation, "post"),
    FeatureGroup(robustness.cohesion, "post"),
    FeatureGroup(robustness.overlaps, "post"),
    FeatureGroup(scores.distribution, "post"),
    FeatureGroup(code.fix_history, "post"),
    FeatureGroup(code.complexity, "post"),
    FeatureGroup(scores.margins, "ranker"),
    FeatureGroup(scores.agreement, "ranker"),
)


def features_of(ranking: Ranking, *stages: str) -> QualityFeatures:
    """Computes a ranking's features for the given stages, or for all stages if none is given."""
    chosen = (group for group in GROUPS if not stages or group.stage in stages)
    return {name: float(value) for group in chosen for name, value in group.compute(ranking).items()}
