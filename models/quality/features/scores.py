"""Derives features from the files' scores: their distribution, the ranker's margins, and agreement between signals."""

import numpy as np

from models.arrays import scaled
from models.localization.ranking import Ranking
from models.localization.search import LISTED, listed
from models.localization.signals import names, past, text
from models.quality.features.summary import QualityFeatures

COMPARED_SIGNALS = (
    text.bm25_telling,
    text.bm25_summary,
    names.stack_position,
    names.named_in_prose,
    past.similar_bugs,
    past.similar_commits,
    past.words_in_file_log,
)


def distribution(ranking: Ranking) -> QualityFeatures:
    """Computes weighted information gain (WIG) and normalised query commitment (NQC).

    WIG skips the terms that a file lacks.
    """
    search, rows = ranking.search, ranking.rows
    if not len(rows) or not search.terms:
        return {"wig": np.nan, "nqc": np.nan}
    hits, lengths = search.hits[rows].tocoo(), search.code.lengths
    in_corpus = search.hits.sum(axis=0) / lengths.sum()
    gains = np.log(hits.data / lengths[rows][hits.row] / in_corpus[hits.col])
    return {
        "wig": float(gains.sum() / len(rows) / np.sqrt(len(search.terms))),
        "nqc": float(ranking.scores[rows].std() / ranking.scores.sum()),
    }


def margins(ranking: Ranking) -> QualityFeatures:
    """Measures how sure the learnt ranker is of its first files."""
    beliefs = np.pad(ranking.beliefs[ranking.rows], (0, LISTED))
    nonzero = ranking.beliefs[ranking.beliefs > 0]
    listed_share = np.clip(beliefs[:LISTED].sum(), 0.001, 0.999)
    return {
        "belief_listed": float(np.log(listed_share / (1 - listed_share))),
        "belief_first": float(beliefs[0]),
        "belief_five": float(beliefs[:5].sum()),
        "belief_margin": float(beliefs[0] - beliefs[1]),
        "belief_entropy": float(-nonzero @ np.log(nonzero)),
        "belief_movement": ranking.movement,
        "files": float(np.log(len(ranking.scores))),
    }


def agreement(ranking: Ranking) -> QualityFeatures:
    """Measures how strong each of a few signals is, and how far it agrees with the ranking."""
    features = {}
    for signal in COMPARED_SIGNALS:
        scores = signal(ranking.search)
        features[f"{signal.__name__}_best"] = float(scores.max())
        features[f"{signal.__name__}_of_first"] = float(scaled(scores)[ranking.rows[:1]].sum())
        features[f"{signal.__name__}_common"] = float(np.isin(ranking.rows[:LISTED], listed(scores)).sum())
    return features
