"""Chooses, by a rough mix of signals, the files that the learnt ranker looks at."""

from collections.abc import Callable

import numpy as np

from models.arrays import Array, best_first, scaled
from models.localization.search import Search, shared
from models.localization.signals import names, past, strings, text

Signal = Callable[[Search], Array]

CANDIDATES = 150
MIX: dict[Signal, float] = {
    text.bm25: 0.3,
    text.bm25_summary: 0.9,
    text.bm25_telling: 1.5,
    text.cosine: 1.2,
    strings.quoted_strings: 0.4,
    strings.resource_keys: 0.3,
    names.stack_position: 1.5,
    names.named_in_summary: 1,
    names.named_in_prose: 0.7,
    names.file_mentioned: 1,
    names.file_in_summary: 1,
    names.telling_in_name: 0.6,
    past.similar_commits: 0.8,
    past.words_in_file_log: 1.5,
    past.similar_bugs: 0.8,
    past.cited_bugs: 0.5,
    past.component_bugs: 0.4,
    past.changes_this_quarter: 0.8,
    past.earlier_bugs: 0.5,
}
EVIDENCE = (
    text.bm25,
    names.stack_position,
    names.telling_in_name,
    names.named_in_prose,
    names.file_mentioned,
    past.similar_bugs,
    past.similar_commits,
)


def shortlist(search: Search) -> Array:
    """Gives the candidates' rows. There are none for a report that shares no word with the code or its history."""
    has_evidence = any(signal(search).any() for signal in EVIDENCE)
    return best_first(rough_scores(search), CANDIDATES)[: CANDIDATES if has_evidence else 0]


@shared
def rough_scores(search: Search) -> Array:
    return np.sum([weight * scaled(signal(search)) for signal, weight in MIX.items()], axis=0).round(9)
