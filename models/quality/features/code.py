"""Describes the listed files by their history of fixes and their complexity."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from connectors.cache import cached
from models.localization.code import Code
from models.localization.history import DAY
from models.localization.ranking import Ranking
from models.localization.search import LISTED
from models.localization.signals.fields import declarations
from models.quality.features.summary import QualityFeatures, summarise

LATEST_FIXES = 5  # of each file, whose changed lines are counted


def fix_history(ranking: Ranking) -> QualityFeatures:
    search, index = ranking.search, ranking.search.code.index
    columns, time = search.past.columns[ranking.rows[:LISTED]], search.report.time
    files = search.searcher.fixes.of_files(columns, search.archive.earlier(search.report), time)
    latest = [sorted(fixes, key=lambda fix: (fix[0].commit.time, fix[0].commit.id))[-LATEST_FIXES:] for fixes in files]
    pairs = [[f"{edit.old}-{edit.new}" for _, edit in fixes] for fixes in latest]
    lines = cached(index.cache, "changed-lines", chain.from_iterable(pairs), partial(_count_changed_lines, index.code))
    return (
        summarise("fix_count", [len({link.issue_id for link, _ in fixes}) for fixes in files], "mean")
        | summarise("fix_developers", [len({link.commit.author for link, _ in fixes}) for fixes in files], "mean")
        | summarise("fix_lines", [sum(int(lines[pair]) for pair in file) for file in pairs], "mean")
        | summarise("fix_recency", [(time - fixes[-1][0].commit.time) / DAY for fixes in latest if fixes])
    )


def _count_changed_lines(code: Code, pairs: list[str]) -> Iterator[tuple[str, bytes]]:
    """Counts the lines added and removed between each pair of blobs, which is written as `OLD-NEW`."""
    texts = dict(code.read([blob for pair in pairs for blob in pair.split("-") if blob]))
    for pair in pairs:
        old, new = (Counter(texts.get(blob, "").splitlines()) for blob in pair.split("-"))
        yield pair, b"%d" % ((old - new).total() + (new - old).total())


def complexity(ranking: Ranking) -> QualityFeatures:
    code = ranking.search.code
    paths = {code.blobs[row]: code.paths.all[row] for row in ranking.rows[:LISTED]}

    def measure(blobs: list[str]) -> Iterator[tuple[str, bytes]]:
        for blob, text in code.index.code.read(blobs):
            found = declarations(paths[blob], text)
            yield blob, json.dumps([len(found["method"]), len(found["variable"]), len(text.splitlines())]).encode()

    sizes = np.array([json.loads(value) for value in cached(code.index.cache, "complexity", paths, measure).values()])
    means = sizes.mean(axis=0) if len(sizes) else [np.nan] * 3
    return dict(zip(("methods_mean", "variables_mean", "lines_mean"), map(float, means), strict=True))
