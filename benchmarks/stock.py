"""The straightforward way of doing each stage, as the libraries' own guides show it."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from bugzilla import Bugzilla
from jira import JIRA
from peft import AdaLoraConfig, get_peft_model

from models.arrays import Array
from models.keys4br import base
from models.keys4br.adapters import ADAPTED, INITIAL_RANK, TARGET_RANK
from models.keys4br.keywords import Effectiveness
from models.localization.index import Snapshot
from models.text.tokens import terms

DEEPEST = 100


def embedder(name: str, most_tokens: int) -> Callable[[Sequence[str]], Array]:
    """Gives the stock way to embed at its best: fp32, with texts of similar length in batches of 16."""
    folder = base.locate(name)[0]
    network, tokenizer = (
        transformers.AutoModel.from_pretrained(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )

    def embed(texts: Sequence[str]) -> Array:
        order = np.argsort(
            [len(ids) for ids in tokenizer(list(texts), truncation=True, max_length=most_tokens).input_ids]
        )
        vectors = np.zeros((len(texts), network.config.hidden_size))
        for start in range(0, len(texts), 16):
            chosen = [texts[n] for n in order[start : start + 16]]
            batch = tokenizer(chosen, truncation=True, max_length=most_tokens, padding=True, return_tensors="pt")
            with torch.inference_mode():
                sums = (network(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(dim=1)
            vectors[order[start : start + 16]] = torch.nn.functional.normalize(sums).numpy()
        return vectors

    embed(["To warm up"])
    return embed


def tune(folder: Path, texts: Sequence[str], most_tokens: int, batch_size: int) -> None:
    tokenizer, steps = transformers.AutoTokenizer.from_pretrained(folder), len(texts) // batch_size
    schedule = {"total_step": steps, "tinit": steps // 10, "tfinal": steps // 5}
    config = AdaLoraConfig(init_r=INITIAL_RANK, target_r=TARGET_RANK, **schedule, **ADAPTED)
    model = get_peft_model(transformers.AutoModelForMaskedLM.from_pretrained(folder), config).train()
    optimizer, collate = (
        torch.optim.AdamW(model.parameters(), 1e-3),
        transformers.DataCollatorForLanguageModeling(tokenizer),
    )
    for step in range(steps):
        chosen = texts[step * batch_size : (step + 1) * batch_size]
        model(**collate([tokenizer(text, truncation=True, max_length=most_tokens) for text in chosen])).loss.backward()
        optimizer.step()
        model.base_model.update_and_allocate(step)
        optimizer.zero_grad()


def index(folder: str, code: Snapshot, own_terms: bool = True) -> Any:
    """Anserini's searcher over the files: of the bot's terms, so that ranks compare, or else of their raw text."""
    from pyserini.pyclass import autoclass

    options = ["-pretokenized"] if own_terms else []
    indexer = autoclass("io.anserini.index.SimpleIndexer")(
        ["-input", "", "-collection", "JsonCollection", "-index", folder, "-threads", "2", *options]
    )
    for path, text in zip(code.paths.all, code.texts(range(len(code))), strict=True):
        indexer.addRawDocument(json.dumps({"id": path, "contents": " ".join(terms(text)) if own_terms else text}))
    indexer.close()
    searcher = autoclass("io.anserini.search.SimpleSearcher")(folder)
    searcher.set_bm25(1.2, 0.75)
    if own_terms:
        searcher.set_analyzer(autoclass("org.apache.lucene.analysis.core.WhitespaceAnalyzer")())
    return searcher


def lucene_ranks(searcher: Any, words: list[str], fixed: set[str]) -> Effectiveness:
    def rank(query: Array) -> int:
        hits = searcher.search(" ".join(np.array(words)[query]), DEEPEST) if query.any() else ()
        return next((place for place, hit in enumerate(hits, 1) if hit.docid in fixed), DEEPEST + 1)

    return lambda queries: np.array([rank(query) for query in queries])


def backfill(url: str, dialect: str, ids: Sequence[str]) -> None:
    """Reads each issue with its comments and history. The ids are given, which saves it the search."""
    if dialect == "bugzilla":
        bugzilla = Bugzilla(f"{url}rest", use_creds=False, force_rest=True)
        for id in ids:
            bugzilla.getbug(id)
            bugzilla.get_comments([id])
            bugzilla.bugs_history_raw([id])
    else:
        jira = JIRA(url)
        for id in ids:
            jira.issue(id, expand="changelog")
            jira.comments(id)
