"""Scores folders, and the roles of files, by the words that have gone with them in earlier commits and bugs.

A single file has too few fixes for this, whereas a folder has enough.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array

from connectors.git.sources import Role
from models.arrays import Array
from models.localization.paths import ROLES
from models.localization.search import Search, shared
from models.localization.signals.past import bug_weights, component_bugs

MOST_TERMS = 60
OUTSIDE_SUMMARY = 0.35  # the weight of a term that only the description has
IMAGINED_USES = 10  # of each term, spread over the files as all changes are


@dataclass(frozen=True)
class _Record:
    """A record counts the changes of each file: in all, and in those examples that used each of the report's terms."""

    totals: Array
    by_term: csr_array
    weights: Array  # of the terms

    @classmethod
    def of(cls, search: Search, holding: csc_array, changed: csr_array, weights: Array) -> _Record:
        """Builds it from matrices of examples by terms and of examples by files, with a weight for each example."""
        by_term = holding.T.multiply(weights).tocsr() @ changed
        return cls(weights @ changed, by_term, np.array(list(_terms(search).values())))

    def lifts(self, groups: Array, count: int) -> csr_array:
        """Gives, by term and group of files, the term's real uses there over those imagined."""
        membership = csr_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)), (len(groups), count))
        usual = self.totals @ membership + 0.3
        return (self.by_term @ membership).multiply(usual.sum() / usual / IMAGINED_USES).tocsr()


@shared
def folder_by_commits(search: Search) -> Array:
    return _folder_scores(search, _commits(search))


@shared
def folder_by_bugs(search: Search) -> Array:
    return _folder_scores(search, _bugs(search))


@shared
def folder_by_component(search: Search) -> Array:
    """Gives each file its folder's share of the fixes of bugs that were filed in the report's component."""
    folders, fixes = search.code.paths.folders, component_bugs(search)
    return np.bincount(folders, fixes)[folders] / max(fixes.sum(), 1e-9)


def role_by_commits(search: Search) -> Array:
    return _role_scores(search, _commits(search))


def role_by_bugs(search: Search) -> Array:
    return _role_scores(search, _bugs(search))


def _folder_scores(search: Search, record: _Record) -> Array:
    """Scores each file's folder by how much likelier than usual the terms make it. A common term counts less."""
    folders = search.code.paths.folders
    rarity = IMAGINED_USES / (IMAGINED_USES + record.by_term.sum(axis=1))
    lifts = record.lifts(folders, folders.max() + 1).multiply(rarity[:, None]).tocsr()
    return (record.weights @ lifts.log1p())[folders]


def _role_scores(search: Search, record: _Record) -> Array:
    """Gives each role's log-odds against code by naive Bayes, damped as a report's terms are far from independent."""
    scores = record.weights @ record.lifts(search.code.paths.roles, len(ROLES)).log1p()
    return (scores - scores[ROLES.index(Role.CODE)]) / np.sqrt(record.weights.sum() + 1)


@shared
def _terms(search: Search) -> dict[str, float]:
    report = search.report
    return {term: 1 if term in report.summary_terms else OUTSIDE_SUMMARY for term in [*report.prose_terms][:MOST_TERMS]}


@shared
def _commits(search: Search) -> _Record:
    past = search.past
    holding = past.log.messages.holding(_terms(search), past.seen)
    return _Record.of(search, holding, past.commits, np.exp(-past.days_ago / 1500) / past.commit_sizes)


@shared
def _bugs(search: Search) -> _Record:
    holding = search.archive.openings_holding(_terms(search), search.report)
    return _Record.of(search, holding, search.past.fixes, bug_weights(search, 1) / np.sqrt(search.past.fix_sizes))
