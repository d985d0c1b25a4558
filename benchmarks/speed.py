"""Times each stage beside the straightforward way of doing it, in one run.

Both sides get the same cores and inputs: the bugs filed after a corpus's cut, which nothing was tuned on.
It needs the `lucene` extra, and an empty --work.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from benchmarks import stock
from benchmarks.corpora import Corpus, open_corpus, parser, print_row
from bot.learning.retrain import retrain
from bot.suggest import suggest
from connectors.cache import NoCache
from connectors.issue import Issue
from connectors.kinds import TRACKER_KINDS
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Sandbox
from connectors.tracker import Site
from models.keys4br import base, keywords, tuning
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.texts import TuningTexts, encoder_sentences
from models.localization.fixed_bugs import FixedBug, searches
from models.localization.index import CodeIndex
from models.localization.search import Searcher, listed
from models.localization.signals.text import bm25
from models.progress import silent
from models.settings import EncoderSettings
from models.text.report import Report

PAPERS_BASE = "FacebookAI/roberta-base"
Row = tuple[str, str, float, float]  # the work, the unit, the stock way's cost and the bot's


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def seconds(work: Callable[[], Any]) -> float:
    return timed(work)[0]


def newer_issues(corpus: Corpus, count: int) -> list[Issue]:
    return [issue for issue in corpus.project.memory.knowledge().archive.issues if issue.created >= corpus.cut][:count]


def newer_bugs(corpus: Corpus) -> tuple[Searcher, list[FixedBug]]:
    training = corpus.training()
    assert training.knowledge.searcher, "this stage needs the corpus's repository"
    return training.knowledge.searcher, [bug for bug in training.bugs if bug.report.filed.created >= corpus.cut]


def triage(corpus: Corpus) -> Iterator[Row]:
    """Times whole triages, with the model loaded but nothing of the issues or their code cached."""
    project, issues = corpus.project, newer_issues(corpus, 505)
    retrain(corpus.workspace, project.memory, corpus.cut, silent)
    list(suggest(project, issues[:5]))
    ours = seconds(lambda: [comment.as_json() for comment in suggest(project, issues[5:])]) / len(issues[5:])
    embed, texts = stock.embedder(PAPERS_BASE, 512), [Report(issue).text for issue in issues[5::4]]
    yield "Whole triage", "ms an issue", 1000 * seconds(partial(embed, texts)) / len(texts), 1000 * ours


def embedding(corpus: Corpus) -> Iterator[Row]:
    reports = list(map(Report, newer_issues(corpus, 256)))
    for name in (EncoderSettings().base, PAPERS_BASE):
        settings = EncoderSettings(base=name, tuning="none")
        texts = [" ".join(encoder_sentences(report, settings)) for report in reports]
        encoder = Encoder(
            tune_encoder(corpus.workspace.config.encoders, TuningTexts("", []), settings, silent), NoCache()
        )
        encoder.try_out()
        theirs, expected = timed(partial(stock.embedder(name, settings.max_tokens), texts))
        ours, vectors = timed(partial(encoder.embed, reports))
        work = f"Embedding with {name.partition('/')[2]}, lowest cosine {(expected * vectors).sum(axis=1).min():.4f}"
        yield work, "ms a text", 1000 * theirs / len(texts), 1000 * ours / len(texts)


def fine_tuning(corpus: Corpus) -> Iterator[Row]:
    """Times one pass over the same texts, loading included, with the stock loop's masked objective alone."""
    settings = EncoderSettings(contrastive=False, epochs=1, tuning_minutes=60)
    texts = [" ".join(encoder_sentences(Report(issue), settings)) for issue in newer_issues(corpus, 360)]
    folder = base.locate(settings.base)[0]
    tokens = sum(map(len, base.load(folder)[1](texts, truncation=True, max_length=settings.max_tokens).input_ids))
    theirs = seconds(partial(stock.tune, folder, texts, settings.max_tokens, tuning.BATCH))
    ours = seconds(partial(tuning.tune, folder, TuningTexts("", [(text, "") for text in texts]), settings, silent))
    yield "Fine-tuning", "ms a token", 1000 * theirs / tokens, 1000 * ours / tokens


def keyword_search(corpus: Corpus) -> Iterator[Row]:
    """Times the same genetic search, with each candidate ranked by a Lucene query or by the matrix product."""
    searcher, bugs = newer_bugs(corpus)
    costs, ranks = np.zeros(2), []
    for search, fixed in islice(searches(searcher, bugs), 5):
        with tempfile.TemporaryDirectory() as folder:
            paths = search.code.paths.all
            lucene = stock.lucene_ranks(stock.index(folder, search.code), search.terms, {paths[row] for row in fixed})
            start = time.perf_counter()
            matrix = keywords.effectiveness(search.bm25_parts.astype(np.float32).toarray(), fixed)
            costs[1] += time.perf_counter() - start
            for side, rank in enumerate((lucene, matrix)):
                start = time.perf_counter()
                best = keywords.evolve(rank, len(search.terms), 5, np.random.default_rng(0))
                costs[side] += time.perf_counter() - start
                ranks.append(int(rank(best[None])[0]))
    yield f"Keyword search, to ranks {ranks[::2]} and {ranks[1::2]}", "ms a bug", *(1000 * costs / 5)


def index_moves(corpus: Corpus) -> Iterator[Row]:
    """Times moving the index between commits with an empty cache, so that each changed file is read."""
    searcher, bugs = newer_bugs(corpus)
    index = CodeIndex(searcher.index.code, NoCache())
    cold = Searcher(index, searcher.changes, searcher.archive, searcher.links, searcher.kind)
    cold.search(bugs[0].report)
    ours = seconds(lambda: [listed(bm25(search)) for search, _ in searches(cold, bugs[1:101])]) / len(bugs[1:101])
    costs = []
    for search, _ in islice(searches(searcher, bugs), 4):
        with tempfile.TemporaryDirectory() as folder:
            indexing, lucene = timed(partial(stock.index, folder, search.code, own_terms=False))
            costs.append(indexing + seconds(partial(lucene.search, search.report.summary, 20)))
    yield "Moving the index and searching", "ms a bug", 1000 * float(np.mean(costs[1:])), 1000 * ours


def backfill(corpus: Corpus) -> Iterator[Row]:
    issues = [replace(issue, restricted=False) for issue in corpus.project.memory.knowledge().archive.issues[:2000]]
    for dialect in ("bugzilla", "jira-cloud", "jira-dc"):
        with SandboxServer(Sandbox(dialect, "P", issues)) as server:
            stock.backfill(server.url, dialect, list(server.sandbox.issues))
            theirs, server.requests = len(server.requests), []
            tracker = TRACKER_KINDS[dialect.partition("-")[0]].connect(Site(server.url), "P")
            tracker.check_in()
            assert len({issue.id for page in tracker.changed(None) for issue in page.issues}) == len(issues)
            yield f"Backfill of {len(issues)} issues from {dialect}", "requests", theirs, len(server.requests)


STAGES = {stage.__name__: stage for stage in (triage, embedding, fine_tuning, keyword_search, index_moves, backfill)}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--stages", nargs="+", choices=STAGES, default=list(STAGES))
    arguments = options.parse_args()
    print_row("corpus", "work", "unit", "stock", "bot", "times")
    for given in arguments.corpora:
        corpus = open_corpus(arguments, given)
        for name in arguments.stages:
            for work, unit, theirs, ours in STAGES[name](corpus):
                print_row(corpus.name, work, unit, theirs, ours, f"{theirs / ours:.1f}")


if __name__ == "__main__":
    main()
