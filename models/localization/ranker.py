"""Implements the default technique, a linear model over many signals that is learnt with a listwise loss."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from connectors.git.sources import Role
from models.arrays import Array, scaled
from models.localization.paths import ROLES
from models.localization.search import Search
from models.localization.shortlist import Signal, shortlist
from models.localization.signals import associations, names, past, related, strings, text
from models.softmax import fit_named, vector

L2_PENALTY = 30  # how firmly a project's weights are held to the built-in ones
WITHOUT_CODE = 2  # what a fix that changes no code counts for, as such fixes are too few to be heard otherwise
SIGNALS: dict[str, tuple[Signal, ...]] = {
    "content": (
        *(text.bm25, text.bm25_telling, text.cosine),
        *(text.summary_coverage, text.summary_share, text.rare_identifiers),
    ),
    "strings": (strings.quoted_strings, strings.resource_keys),
    "stack": (names.stack_position, names.first_trace_position),
    "mentions": (names.named_in_summary, names.file_mentioned, names.file_in_summary, names.name_rarity),
    "path": (
        *(names.name_in_text, names.telling_in_name, names.phrase_in_name),
        *(names.telling_in_folder, names.component_in_folder),
    ),
    "activity": (past.changes_this_week, past.youth),
    "messages": (past.similar_commits, past.commits_like_summary, past.recent_similar_commits, past.words_in_file_log),
    "bugs": (past.similar_bugs, past.cited_bugs),
    "folder": (associations.folder_by_commits, associations.folder_by_bugs, associations.folder_by_component),
    "related": (related.changed_with_best, related.used_by_best, related.uses_named),
}
# These weigh differently for a test, and for a file in the stack trace.
CONDITIONAL = (text.bm25_telling, names.named_in_prose, past.changes_this_quarter, past.earlier_bugs)
# These weigh differently for a file that is not code: a script may bear the product's name, and a manual its words.
IF_NOT_CODE = (text.bm25_summary, names.named_in_summary, past.words_in_file_log)
# The features that may count against a file.
EITHER_WAY = re.compile(r"^test\.is$|^role\.(?!by_)")
# The features that are the same whatever the report says.
WORDLESS = re.compile(
    r"^activity\.|^test\.is$|^role\.is_|by_component|^(?:test|stack\.frame_not).*(?:changes_this_quarter|earlier_bugs)"
)


@dataclass(frozen=True)
class Candidates:
    """These are the files shortlisted for a report, with a row of features each.

    A feature's name starts with its group's, as in `content.bm25.share`.
    """

    rows: Array
    names: tuple[str, ...]
    features: Array
    is_code: Array

    def chances(self, weights: Mapping[str, float]) -> Array:
        scores = self.features @ vector(weights, self.names)
        return softmax(scores) if len(scores) else scores

    def movement(self, weights: Mapping[str, float]) -> float:
        """Measures how far the report's words move the chances from an empty report's, as total variation distance."""
        wordless = {name: weight for name, weight in weights.items() if WORDLESS.search(name)}
        return float(np.abs(self.chances(weights) - self.chances(wordless)).sum() / 2)


def candidates(search: Search) -> Candidates:
    rows = shortlist(search)
    features = dict(_features(search, rows))
    table = np.array(list(features.values()), np.float32).T
    return Candidates(rows, tuple(features), table, search.code.paths.is_code[rows])


def fit_weights(
    cases: Sequence[Candidates],
    fixed: Sequence[Sequence[int]],
    prior: Mapping[str, float],
    l2_penalty: float = L2_PENALTY,
) -> dict[str, float]:
    """Fits the weights that put each case's fixed files first, starting from those of `prior`."""
    if not cases:
        return dict(prior)
    right = [np.isin(case.rows, rows) for case, rows in zip(cases, fixed, strict=True)]
    # Free weights score no better, and let correlated signals cancel in ways that break on unfamiliar code.
    positive = [not EITHER_WAY.search(name) for name in cases[0].names]
    counts = np.array(
        [1 if case.is_code[marks].any() else WITHOUT_CODE for case, marks in zip(cases, right, strict=True)]
    )
    return fit_named(cases[0].names, [case.features for case in cases], right, prior, l2_penalty, counts, positive)


def _features(search: Search, rows: Array) -> Iterator[tuple[str, Array]]:
    for group, signals in SIGNALS.items():
        for signal in signals:
            yield from _shapes(f"{group}.{signal.__name__}", signal(search)[rows])
    yield from _role_features(search, rows)
    conditions = {"test.is": search.code.paths.is_test[rows], "stack.frame": names.stack_position(search)[rows] > 0}
    for name, holds in conditions.items():
        yield name, holds
        for signal in CONDITIONAL:
            share = scaled(signal(search)[rows])
            yield from (
                (f"{name}*{signal.__name__}", holds * share),
                (f"{name}_not*{signal.__name__}", (1 - holds) * share),
            )


def _role_features(search: Search, rows: Array) -> Iterator[tuple[str, Array]]:
    """Yields each file's role, how far the report's words speak for that role, and what weighs differently for it."""
    roles = search.code.paths.roles[rows]
    yield from ((f"role.is_{role}", roles == number) for number, role in enumerate(ROLES) if role != Role.CODE)
    yield "role.by_bugs", associations.role_by_bugs(search)[roles]
    yield "role.by_commits", associations.role_by_commits(search)[roles]
    for signal in IF_NOT_CODE:
        yield f"role.not_code*{signal.__name__}", ~search.code.paths.is_code[rows] * scaled(signal(search)[rows])


def _shapes(name: str, values: Array) -> Iterator[tuple[str, Array]]:
    """Yields a signal in three forms, so that a linear model can fit a curve to it.

    They are its share of the best candidate's value, that share's logarithm, and the logarithm of the value itself.
    """
    share = scaled(values)
    yield f"{name}.share", share
    yield f"{name}.log_share", np.log(share + 0.02) / 4
    yield f"{name}.log", np.log1p(values)
