"""Passes evidence from one file to those related to it."""

import numpy as np

from models.arrays import Array, scaled
from models.localization.index import Snapshot
from models.localization.search import Search, listed, shared
from models.localization.shortlist import rough_scores
from models.localization.signals.names import named_in_prose, stack_position

SEEDS = 10


def referred_to(search: Search, scores: Array) -> Array:
    """Marks the files that the best-scoring files refer to.

    A file refers to another when it holds its name, which covers imports in any language.
    """
    return search.code.counts[listed(scores, SEEDS)][:, _name_columns(search.code)].sum(axis=0) > 0


@shared
def changed_with_best(search: Search) -> Array:
    """Scores files by how often they were changed together with the shortlist's best ones."""
    commits, seeds, weights = search.past.commits, np.zeros(len(search.code)), search.past.commit_sizes**-0.5
    rows, strengths = _best(search)
    seeds[rows] = strengths
    seeds /= commits.sum(axis=0) + 2
    with_itself = seeds * (weights @ commits)
    return np.maximum((commits @ seeds * weights) @ commits - with_itself, 0)


@shared
def used_by_best(search: Search) -> Array:
    """Scores the files that the shortlist's best ones refer to. One that most files refer to counts little."""
    code, (rows, strengths) = search.code, _best(search)
    names = _name_columns(code)
    refers = code.counts[rows][:, names].sign().toarray()
    refers[np.arange(len(rows)), rows] = 0
    return strengths @ refers * code.idf[names]


@shared
def uses_named(search: Search) -> Array:
    """Scores the files that refer to those which the report names or traces, as the fault is often in a caller."""
    code, named = search.code, named_in_prose(search) + stack_position(search)
    rows = listed(named * code.paths.is_code, SEEDS)
    columns = _name_columns(code)[rows]
    return code.counts[:, columns].sign() @ (named[rows] * code.idf[columns])


@shared
def _best(search: Search) -> tuple[Array, Array]:
    rows = listed(rough_scores(search), SEEDS)
    return rows, scaled(rough_scores(search)[rows]) ** 4


def _name_columns(code: Snapshot) -> Array:
    names = code.paths.name_columns
    return np.where(names < len(code.df), names, 0)
