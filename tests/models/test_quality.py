"""Feature values are worked out by hand, on four files."""

from math import log, sqrt

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from connectors.issue import Comment
from models.localization.ranking import Ranking
from models.localization.signals.text import bm25
from models.quality.features.linguistic import readability_of
from models.quality.features.registry import Q2P, features_of
from models.quality.features.reporter import network_position
from models.quality.features.wordnet import sense_counts
from models.quality.forest import Forest
from models.quality.model import train_quality
from models.skill import CannotTrain
from tests.factories import MemoryCache, Repo, day, issue, search


def features(found):
    return features_of(Ranking(found, bm25(found), bm25(found) / max(bm25(found).sum(), 1e-9)))


def check(found, **expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


@pytest.fixture
def fruit(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit(0, files={"x/a.py": "fig fig plum", "x/y/b.py": "fig kiwi", "c.py": "kiwi lime", "d.py": "lime"})
    return repo


def test_statistical_features(fruit):
    fig, plum, third = log(2), log(4), 1 / 3  # IDF; "fig" occurs three times in two files, "plum" once; 8 tokens
    heavy = (1 + log(2)) * fig
    check(
        features(search(fruit, "fig plum mango")),
        idf_mean=1.5 * fig,
        idf_max=plum,
        idf_dev=fig / 2,
        ictf_mean=(log(4 / 3) + log(4)) / 2,
        entropy_max=-(2 * third * log(2 * third) + third * log(third)) / log(4),
        qs=0.5,
        scs=0.5 * log(0.5 / (3 / 8)) + 0.5 * log(0.5 / (1 / 8)),
        scq_sum=(1 + log(3)) * fig + plum,
        var_sum=abs(log(3) * fig / 3 - log(2) * fig / 2) / 2,
        cs_mean=heavy / sqrt(heavy**2 + plum**2) / sqrt(2) / 2,
        pmi_max=log((1 / 4) / (2 / 4 * 1 / 4)),
        term_occurrence_sum=sqrt(5 / 4 - 9 / 16) * fig + sqrt(1 / 4 - 1 / 16) * plum,
    )


def test_post_retrieval_features(fruit):
    found = search(fruit, "fig", "plum")
    first, second = sorted(bm25(found))[:1:-1]
    heavy = (1 + log(2)) * log(2)
    check(
        features(found),
        wig=(log((2 / 3) / (3 / 8)) + log((1 / 3) / (1 / 8)) + log((1 / 2) / (3 / 8))) / 2 / sqrt(2),
        nqc=(first - second) / 2 / (first + second),
        qo_dev=0.5,  # "fig" alone finds two of the list, "plum" one
        spo_common=1.5,
        ro_common=2,
        qf_common=2,
        fps_mean=1,
        fts_mean=heavy / sqrt(heavy**2 + log(4) ** 2) / sqrt(2),
        belief_margin=(first - second) / (first + second),
        lines_mean=1,
    )


def test_a_far_leader_stays_first_under_perturbation_and_a_near_tie_does_not(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit(0, files={"a.py": "fig " * 40 + "plum " * 40, "b.py": "fig " * 40 + "kiwi " * 40, "c.py": "lime"})
    check(features(search(repo, "fig plum")), rs=1, frc=100)
    assert 30 < features(search(repo, "fig"))["frc"] < 70


def test_files_that_resemble_each_other_and_score_alike_are_autocorrelated(tmp_path):
    repo = Repo(tmp_path / "app")
    groups = {"a": "fig fig fig plum", "b": "fig kiwi kiwi kiwi", "c": "lime plum"}
    repo.commit(0, files={f"{name}{n}.py": text for name, text in groups.items() for n in range(6)})
    # Outside files share only "plum" with the list, which the query lacks, so no draw counts for CT.
    found = features(search(repo, "fig"))
    assert found["sac"] == pytest.approx(1) and np.isnan(found["ct"])


def test_clustering_tendency(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit(0, files={"a.py": "fig plum", "b.py": "fig kiwi", "c.py": "fig lime", "d.py": "mango"})
    found = search(repo, "fig")
    listed = np.array([2.0, 1, 0, 0])
    shared, own = np.array([log(4 / 3), log(4)]) / sqrt(log(4 / 3) ** 2 + log(4) ** 2)
    # All three share "fig" alone, so the ratio is 1. The box's sides are 0 for "fig", and `own` for two other terms.
    assert features_of(Ranking(found, listed, listed / 3))["ct"] == pytest.approx(2 * own / 3, abs=1e-5) != shared


def write_wordnet(folder, **parts):
    """An index line has the word, its part of speech, its senses, no pointers, its senses again, and their offsets."""
    for part, senses in parts.items():
        lines = [f"{word} {part[0]} {count} 0 {count} 0" + " 00001740" * count for word, count in senses.items()]
        (folder / f"index.{part}").write_text("\n".join(["  1 licence", *lines, ""]))


def test_a_damaged_wordnet_leaves_polysemy_out_with_a_warning(tmp_path, monkeypatch, caplog):
    (tmp_path / "index.noun").write_text("fig n four\n")
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    assert sense_counts(MemoryCache()) == {} and "cannot be read" in caplog.text


def test_linguistic_features(fruit, tmp_path, monkeypatch):
    write_wordnet(tmp_path, noun={"fig": 4, "plum": 1, "fall": 9}, verb={"fig": 2, "falls": 3})
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    found = features(search(fruit, "My fig falls on a plum and it"))
    check(found, word_num=8, word_length_max=5, word_length_mean=22 / 8, same_word_num=2, diff_word_num=1)
    check(found, pronouns=2, prepositions=1, conjunctions=1, polysemy_max=6, polysemy_min=3)
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path / "absent"))
    assert np.isnan(features(search(fruit, "fig"))["polysemy_max"])


def test_readability():
    check(  # 2 sentences, 6 words, 8 syllables, 24 letters; one word is long and has three syllables
        readability_of("The cat sat. An elephant slept."),
        flesch=206.835 - 1.015 * 3 - 84.6 * 8 / 6,
        kincaid=0.39 * 3 + 11.8 * 8 / 6 - 15.59,
        fog=0.4 * (3 + 100 / 6),
        smog=1.043 * sqrt(1 * 30 / 2) + 3.1291,
        lix=3 + 100 / 6,
        ari=4.71 * 4 + 0.5 * 3 - 21.43,
        coleman_liau=0.0588 * 400 - 0.296 * 100 * 2 / 6 - 15.8,
    )


def test_position_in_the_comment_network():
    edges = [("a", "me"), ("b", "me"), ("a", "b"), ("me", "c"), ("x", "y")]  # a triangle with a tail, and a pair apart
    position = network_position(edges, "me")
    check(
        position,
        in_degree=2,
        out_degree=1,
        total_degree=3,
        in_largest=1,
        clustering=1 / 3,
        coreness=2,
        closeness=1,
        betweenness=2,
    )
    assert position["eigenvector"] == pytest.approx(0.6116, abs=1e-4)
    check(network_position(edges, "c"), closeness=3 / 5, coreness=1, betweenness=0)
    check(network_position(edges, "x"), in_largest=0)


def test_betweenness_counts_every_pair_and_shares_out_equally_short_paths():
    edges = [(name, hub) for name in "abc" for hub in ("me", "rival")] + [("x", "me"), ("y", "me")]
    # Half of each of the 3 pairs among a, b and c; x with y; and each of x and y with a, b, c and the rival.
    check(network_position(edges, "me"), betweenness=1.5 + 1 + 2 * 4)


def test_eigenvector_centrality_is_found_where_two_groups_are_almost_equally_dense():
    edges = [(f"{hub}{n}", hub) for hub, size in (("me", 100), ("rival", 99)) for n in range(size)]
    assert 0.5 < network_position(edges, "me")["eigenvector"] <= sqrt(0.5)  # a star's centre, in the limit


def test_experience_and_fix_history_count_only_the_past(fruit):
    fruit.commit(60, "Bug 1", {"x/a.py": "fig fig plum\nnew\n"})
    fruit.commit(90, "Bug 50", {"x/a.py": "fig fig plum\nnewer\n"})
    fruit.commit(110, "Bug 50", {"x/a.py": "fig fig plum"})
    remarks = Comment("1", "bob", day(95), "hello"), Comment("2", "eve", day(105), "too late")
    earlier = [
        issue(1, reporter="ann", state="resolved", resolution="FIXED", history=None, resolved_at=day(61)),
        issue(
            50,
            reporter="ann",
            state="resolved",
            resolution="FIXED",
            history=None,
            resolved_at=day(111),
            comments=remarks,
        ),
    ]
    found = features(search(fruit, "plum", earlier=earlier, reporter="ann"))
    check(found, bug_num=2, recent_bug_num=1, valid_rate=0.5, in_degree=1)
    check(found, fix_count_mean=2, fix_developers_mean=1, fix_lines_mean=3, fix_recency_min=10, lines_mean=2)


def test_complexity(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit(0, files={"A.java": "class Fig {\n int a, b;\n void eat(int c) {}\n}", "B.java": "class Plum {}"})
    check(features(search(repo, "fig")), methods_mean=1, variables_mean=3, lines_mean=4)


def test_q2p_has_its_28_features_and_an_empty_report_gives_every_feature(fruit):
    full = features(search(fruit, "fig plum"))
    assert sum(name.partition("_")[0] in Q2P for name in full) == 28
    empty = search(fruit, "")
    assert list(features_of(Ranking(empty, np.ones(4), np.ones(4) / 4))) == list(full)


def test_the_forest_is_kept_only_where_it_adds_something():
    random = np.random.default_rng(0)
    code, belief = random.random(400) < 0.5, random.normal(size=400)
    cases = [{"belief_listed": b, "has_code": c, "polysemy_max": np.nan} for b, c in zip(belief, code, strict=True)]
    model, skill = train_quality(cases, random.random(400) < 0.3 + 0.6 * code)
    assert skill.proven and model.forest and "polysemy_max" not in model.features
    model, skill = train_quality(cases, random.random(400) < 1 / (1 + np.exp(-0.5 - belief)))
    assert skill.proven and not model.forest
    with pytest.raises(CannotTrain, match="too few of one kind"):
        train_quality(cases, np.ones(400, bool))


def test_the_forest_votes_as_scikit_learns_own_does_where_values_are_missing():
    random = np.random.default_rng(0)
    rows = np.where(random.random((300, 6)) < 0.2, np.nan, random.random((300, 6))).astype(np.float32)
    truth = (rows[:, 0] > 0.5) | np.isnan(rows[:, 1])
    own = RandomForestRegressor(200, max_leaf_nodes=32, min_samples_leaf=5, max_features=0.2, random_state=0)
    expected = own.fit(rows[:200], truth[:200]).predict(rows[200:])
    assert Forest.fit(rows[:200], truth[:200]).votes(rows[200:]) == pytest.approx(expected, abs=1e-6)
