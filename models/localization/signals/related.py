"""Passes evidence from one file to those related to it."""

import numpy as np

from models.arrays import Array
from models.localization.search import Search, listed

SEEDS = 10


def referred_to(search: Search, scores: Array) -> Array:
    """Marks the files that the best-scoring files refer to.

    A file refers to another when it holds its name, which covers imports in any language.
    """
    code, names = search.code, search.code.paths.name_columns
    return code.counts[listed(scores, SEEDS)][:, np.where(names < len(code.df), names, 0)].sum(axis=0) > 0


def folder_share(search: Search, scores: Array) -> Array:
    """Gives each file the share of all the scores that falls in its folder."""
    folders = search.code.paths.folders
    return np.bincount(folders, scores)[folders] / max(scores.sum(), 1e-9)
