"""Implements the default technique, a linear model over many signals that is learnt with a listwise loss."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from models.arrays import Array, best_first, scaled
from models.localization.search import Search
from models.localization.signals import names, past, text
from models.localization.signals.related import folder_share
from models.softmax import fit

Signal = Callable[[Search], Array]

CANDIDATES = 200
L2_PENALTY = 5  # how firmly a project's weights are held to the built-in ones
# A rough mix that chooses the candidates.
SHORTLIST: dict[Signal, float] = {
    text.bm25: 0.3,
    text.bm25_summary: 0.7,
    text.bm25_telling: 1.5,
    text.cosine: 1,
    text.summary_cosine: 0.5,
    names.stack_position: 1.5,
    names.named_in_summary: 1,
    names.named_in_prose: 0.7,
    names.file_mentioned: 0.5,
    names.summary_in_name: 0.5,
    past.similar_commits: 0.6,
    past.words_in_file_log: 1,
    past.text_in_file_log: 0.6,
    past.similar_bugs: 0.6,
    past.cited_bugs: 0.5,
    past.changes_this_quarter: 0.5,
    past.changes_over_years: 0.5,
    past.sole_changes: 0.5,
}
SIGNALS: dict[str, tuple[Signal, ...]] = {
    "content": (
        *(text.bm25, text.bm25_summary, text.bm25_prose, text.bm25_telling, text.telling_summary, text.telling_density),
        *(text.bm25_identifiers, text.summary_identifiers, text.summary_coverage, text.cosine, text.summary_cosine),
    ),
    "stack": (names.stack_position,),
    "mentions": (names.named_in_summary, names.named_in_prose, names.file_mentioned, names.name_rarity),
    "path": (
        *(names.name_in_summary, names.name_in_text, names.summary_in_name, names.telling_in_name),
        *(names.phrase_in_name, names.summary_phrase_in_name, names.summary_in_folder, names.telling_in_folder),
    ),
    "activity": (
        *(past.changes_this_week, past.changes_this_quarter, past.changes_over_years),
        *(past.sole_changes, past.fix_commits, past.earlier_bugs),
    ),
    "messages": (
        *(past.similar_commits, past.commits_like_summary, past.recent_similar_commits),
        *(past.words_in_file_log, past.text_in_file_log),
    ),
    "bugs": (past.similar_bugs, past.most_similar_bug, past.cited_bugs),
}
BY_FOLDER = (past.similar_bugs, past.similar_commits, past.changes_this_quarter, past.earlier_bugs)
# These weigh differently for a test, and for a file in the stack trace.
CONDITIONAL = (text.bm25_telling, text.bm25_summary, names.named_in_prose, past.changes_this_quarter, past.earlier_bugs)
# The features that are the same whatever the report says.
WORDLESS = re.compile(
    r"^activity\.|^test\.is$|^(?:folder|test|stack\.frame_not).*(?:changes_this_quarter|earlier_bugs)"
)
EVIDENCE = (
    text.bm25,
    names.stack_position,
    names.summary_in_name,
    names.named_in_prose,
    past.similar_bugs,
    past.similar_commits,
)


@dataclass(frozen=True)
class Candidates:
    """These are the files shortlisted for a report, with a row of features each.

    A feature's name starts with its group's, as in `content.bm25.share`.
    """

    rows: Array
    names: tuple[str, ...]
    features: Array

    def chances(self, weights: Mapping[str, float]) -> Array:
        scores = self.features @ np.array([weights.get(name, 0) for name in self.names])
        return softmax(scores) if len(scores) else scores

    def movement(self, weights: Mapping[str, float]) -> float:
        """Measures how far the report's words move the chances from an empty report's, as total variation distance."""
        wordless = {name: weight for name, weight in weights.items() if WORDLESS.search(name)}
        return float(np.abs(self.chances(weights) - self.chances(wordless)).sum() / 2)


def candidates(search: Search) -> Candidates:
    """Shortlists files by a rough mix of signals, and computes their features.

    There are none for a report that shares no word with the code or its history.
    """
    rough = np.sum([weight * scaled(signal(search)) for signal, weight in SHORTLIST.items()], axis=0)
    has_evidence = any(signal(search).any() for signal in EVIDENCE)
    rows = best_first(rough.round(9), CANDIDATES)[: CANDIDATES if has_evidence else 0]
    features = dict(_features(search, rows, rough))
    return Candidates(rows, tuple(features), np.array(list(features.values()), np.float32).T)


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
    start = np.array([prior.get(name, 0) for name in cases[0].names], float)
    # Free weights score no better, and let correlated signals cancel in ways that break on unfamiliar code.
    positive = [name != "test.is" for name in cases[0].names]
    weights = fit([case.features for case in cases], right, start, l2_penalty, positive=positive)
    return dict(zip(cases[0].names, weights.round(4).tolist(), strict=True))


def _features(search: Search, rows: Array, rough: Array) -> Iterator[tuple[str, Array]]:
    for group, signals in SIGNALS.items():
        for signal in signals:
            yield from _shapes(f"{group}.{signal.__name__}", signal(search)[rows])
    yield from _shapes("folder.shortlist", folder_share(search, scaled(rough) ** 4)[rows])
    for signal in BY_FOLDER:
        yield from _shapes(f"folder.{signal.__name__}", folder_share(search, signal(search))[rows])
    conditions = {"test.is": search.code.paths.is_test[rows], "stack.frame": names.stack_position(search)[rows] > 0}
    for name, holds in conditions.items():
        yield name, holds
        for signal in CONDITIONAL:
            share = scaled(signal(search)[rows])
            yield from (
                (f"{name}*{signal.__name__}", holds * share),
                (f"{name}_not*{signal.__name__}", (1 - holds) * share),
            )


def _shapes(name: str, values: Array) -> Iterator[tuple[str, Array]]:
    """Yields a signal in three forms, so that a linear model can fit a curve to it.

    They are its share of the best candidate's value, that share's logarithm, and the logarithm of the value itself.
    """
    share = scaled(values)
    yield f"{name}.share", share
    yield f"{name}.log_share", np.log(share + 0.02) / 4
    yield f"{name}.log", np.log1p(values)
