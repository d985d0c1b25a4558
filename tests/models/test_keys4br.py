import numpy as np
import pytest
import torch

from models.archive import Archive
from models.keys4br import base
from models.keys4br.adapters import ADAPTERS
from models.keys4br.encoder import Encoder, _tuned, tune_encoder
from models.keys4br.key_sentences import key_sentences, top_sentences
from models.keys4br.keywords import Problem, effectiveness, evolve, find_keywords, refine
from models.keys4br.synonyms import Synonyms
from models.keys4br.texts import TuningTexts, encoder_sentences, tuning_texts
from models.progress import silent
from models.settings import EncoderSettings
from models.text.report import Report
from tests.factories import MemoryCache, Repo, issue, search

TEXTS = TuningTexts(
    "sample", [(f"the {word} crashes on save", f"{word} crash") for word in "caret proxy toner ruler".split()] * 12
)
REPORTS = [Report(issue(1, "The caret crashes")), Report(issue(2, "A much longer report about the proxy timing out"))]


def tuned(folder, tiny_roberta, cache=None, **settings):
    made = tune_encoder(folder, TEXTS, EncoderSettings(base=str(tiny_roberta), **settings), silent)
    return Encoder(made, cache or MemoryCache())


def test_effectiveness_is_the_rank_of_the_first_fixed_file_and_ties_count_against():
    parts = np.array([[3.0, 0], [2, 1], [0, 1], [1, 0]])
    assert effectiveness(parts, [1, 3])(np.array([[1, 0], [0, 1], [0, 0]], bool)).tolist() == [2, 2, 3]


def test_evolution_finds_a_query_that_no_random_one_would():
    parts = np.vstack([np.r_[0.5, np.zeros(24)], np.eye(25)[1:]])  # every term but the first lifts a rival
    ranks = effectiveness(parts, [0])
    assert np.flatnonzero(evolve(ranks, 25, 200, np.random.default_rng(0))).tolist() == [0]
    assert ranks(evolve(ranks, 25, 1, np.random.default_rng(0))[None])[0] > 1


def test_refinement_drops_the_words_of_a_sentence_that_made_the_query_worse():
    ranks = effectiveness(np.array([[2.0, 0, 2], [0, 5, 0], [3, 0, 0], [3, 0, 0], [0, 0, 3], [0, 0, 3]]), [0])
    assert refine(ranks, np.ones(3, bool), np.eye(3, dtype=bool)).tolist() == [True, False, True]


def test_keywords_are_those_that_lead_to_the_fixed_file(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit(0, files={"a.py": "proxy socket", "b.py": "window window title", "c.py": "window title"})
    assert find_keywords(Problem.of(search(repo, "Window title freezes", "The proxy is slow."), [0]), 30)[1] == {
        "proxi"
    }


def test_key_sentences():
    sentences, keywords = ["The proxy drops a socket.", "Proxy, proxy!", "Thanks."], {"proxi", "socket"}
    assert key_sentences(sentences, keywords, 2) == sentences[:1] == top_sentences(sentences, keywords, 1)
    assert key_sentences(sentences[1:], keywords, 2) == ["Proxy, proxy!"]
    assert top_sentences(sentences, keywords, 3) == sentences[:2]
    assert key_sentences(sentences, {"absent"}, 2) == []


@pytest.mark.parametrize(
    ("traces", "expected"),
    [
        ("replace", ["IOException"]),
        ("remove", []),
        ("rewrite", ["The read method of Disk encountered IOException in Disk.java."]),
        ("keep", ["java.io.IOException at app.Disk.read(Disk.java:7)"]),
    ],
)
def test_the_encoder_reads_traces_as_configured_and_no_pasted_logs(traces, expected):
    text = "=== Studio ===\nVersion 5.9 (build 3)\n2020-01-01 INFO up\nIt fails.\n\n"
    text += "java.io.IOException\n at app.Disk.read(Disk.java:7)"
    assert encoder_sentences(Report(issue(1, "Crash", text)), EncoderSettings(traces=traces)) == [
        "Crash",
        "It fails.",
        *expected,
    ]


def test_tuning_uses_key_sentences_only_when_enough_bugs_have_keywords():
    archive = Archive(issue(n, "Crash", "The proxy drops a socket. Thanks a lot.") for n in range(1, 41))
    keywords = {str(n): {"proxi", "socket"} for n in range(1, 41)}
    assert tuning_texts(archive, keywords, {}, EncoderSettings()) == TuningTexts(
        "key sentences", [("The proxy drops a socket.", "Crash")] * 40
    )
    whole = tuning_texts(archive, {}, {}, EncoderSettings(contrastive=False))
    assert (whole.source, whole.pairs[0]) == ("whole reports", ("Crash The proxy drops a socket. Thanks a lot.", ""))


def test_key_sentences_are_not_cut_at_the_projects_own_abbreviations():
    texts = {
        n: f"The proxy of env. Number{n} drops a socket when the window is closed by someone" for n in range(1, 41)
    }
    archive = Archive(issue(n, "Crash", text) for n, text in texts.items())
    keywords = {str(n): {"proxi", "socket"} for n in texts}
    assert tuning_texts(archive, keywords, {}, EncoderSettings()).pairs == [(text, "Crash") for text in texts.values()]
    assert encoder_sentences(archive.reports[0], EncoderSettings())[1] == "The proxy of env."


def test_adalora_reallocates_its_ranks_down_to_the_budget(tmp_path, tiny_roberta):
    recipe = tuned(tmp_path, tiny_roberta, epochs=10).recipe
    assert recipe.steps == 40 and recipe.losses[1] < recipe.losses[0]
    assert sum(recipe.ranks) == 8 * 6 and len(set(recipe.ranks)) > 1  # six weights began at rank 12 each


def test_a_spent_time_budget_ends_tuning_with_the_ranks_allocated(tmp_path, tiny_roberta):
    recipe = tuned(tmp_path, tiny_roberta, tuning_minutes=1e-9).recipe
    assert recipe.steps == 1 and sum(recipe.ranks) <= 8 * 6


@pytest.mark.parametrize("tuning", ["adalora", "lora", "frozen"])
def test_the_saved_encoder_is_the_network_that_was_tuned(tmp_path, tiny_roberta, monkeypatch, tuning):
    loaded, load = [], base.load
    for adapter in ADAPTERS.values():  # so that tuning moves the vectors far more than 8-bit rounding does
        monkeypatch.setattr(adapter, "learning_rate", 0.03)
    monkeypatch.setattr(base, "load", lambda *a, **k: loaded.append(load(*a, **k)) or loaded[-1])
    encoder = tuned(tmp_path, tiny_roberta, tuning=tuning, epochs=8)
    (network, tokenizer), vectors = loaded[0], encoder.embed(REPORTS)
    for report, vector in zip(REPORTS, vectors, strict=True):
        hidden = (
            network.float().roberta(**tokenizer(report.summary, return_tensors="pt")).last_hidden_state[0].mean(dim=0)
        )
        assert vector == pytest.approx(torch.nn.functional.normalize(hidden, dim=0).detach().numpy(), abs=0.003)
    assert np.abs(vectors - tuned(tmp_path, tiny_roberta, tuning="none").embed(REPORTS)).max() > 0.01


def test_eight_bit_vectors_of_the_real_roberta_agree_with_transformers(tmp_path):
    settings = EncoderSettings(tuning="none")
    network, tokenizer = base.load(base.locate(settings.base)[0])
    reports = [*REPORTS, Report(issue(3, "Größe 😀 of foo_bar() is wrong" + ", and wrong" * 100))]
    vectors = Encoder(tune_encoder(tmp_path, TEXTS, settings, silent), MemoryCache()).embed(reports)
    for report, vector in zip(reports, vectors, strict=True):
        tokens = tokenizer(report.summary, truncation=True, max_length=96, return_tensors="pt")
        expected = network.roberta(**tokens).last_hidden_state[0].mean(dim=0).detach().numpy()
        assert vector @ expected / np.linalg.norm(expected) > 0.995


def test_encoders_of_one_base_hold_one_network(tmp_path, tiny_roberta):
    encoders = [tuned(tmp_path, tiny_roberta, tuning=tuning, epochs=1) for tuning in ("adalora", "lora", "frozen")]
    first, second, frozen = (_tuned(each.folder, each.recipe)[0] for each in encoders)
    assert first is second is not frozen


def test_embeddings_are_cached_by_text_and_encoder(tmp_path, tiny_roberta, monkeypatch):
    cache = MemoryCache()
    first, second = (
        tuned(tmp_path, tiny_roberta, cache, tuning="none", pooling=pooling) for pooling in ("mean", "first")
    )
    vectors = first.embed(REPORTS)
    assert not np.allclose(second.embed(REPORTS), vectors)
    monkeypatch.setattr("models.keys4br.encoder._vectors", None)
    assert (Encoder(first.folder, cache).embed([Report(issue(7, "The caret crashes"))]) == vectors[:1]).all()


def test_synonyms_replace_half_the_free_words_and_spare_keywords(tiny_roberta):
    report = Report(issue(1, "The proxy window", "freezes badly with socket menus"))
    synonyms = Synonyms(EncoderSettings(synonyms=str(tiny_roberta)), {"1": {"proxi", "socket"}}, silent)
    same, copy = synonyms.variants([(report, 0), (report, 1)])
    changed = {old for old, new in zip(report.text.split(), copy.text.split(), strict=True) if old != new}
    assert same is report and len(changed) == 2 and changed < {"window", "freezes", "badly", "menus"}
