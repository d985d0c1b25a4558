import subprocess
import sys
from math import exp, log
from textwrap import dedent

import numpy as np
import pytest

from models.localization.blizzard import page_rank, rewrite
from models.localization.locator import Locator
from models.localization.search import listed
from models.localization.signals import names, past, text
from models.localization.signals.fields import declarations
from models.localization.techniques import TECHNIQUES
from models.model import Model
from models.settings import ModelSettings, Technique
from models.text.report import Report
from tests.factories import MemoryCache, Repo, issue, needs, search, searcher

BUILT_IN = Model.built_in(ModelSettings()).locator
TRACE = """java.lang.NullPointerException
    at lib.Other.call(Other.java:1)
    at app.net.Socket.open(Socket.java:3)
    at app.Main.run(Main.java:9)"""


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


@pytest.fixture
def app(repo):
    files = {
        "app/net/Socket.java": "class Socket { int timeout; void open() { /* connect to the proxy */ new Buffer(); } }",
        "app/net/Buffer.java": "class Buffer { byte[] bytes; void flush() { } }",
        "app/old/Socket.java": "class Socket { void legacy() { } }",
        "app/Main.java": "class Main { void run() { new Window(); } }",
        "app/ui/Window.java": "class Window { String title; void paintTitle() { /* draw the caption */ } }",
    }
    repo.commit(0, "Start", files)
    return repo


def by_path(found, scores):
    return {path: float(score) for path, score in zip(found.code.paths.all, scores, strict=True) if score}


def ranked(found, scores):
    return [found.code.paths.all[row] for row in listed(scores)]


def test_bm25_matches_the_formula(repo):
    repo.commit(0, files={"a.py": "apple apple pear", "b.py": "pear", "c.py": "plum fig"})
    found = search(repo, "apple pear pear")
    apple, pear = log(1 + 2.5 / 1.5), log(1 + 1.5 / 2.5)  # three files, of mean length 2
    expected = {"a.py": apple * 2 / (2 + 1.65) + 2 * pear / (1 + 1.65), "b.py": 2 * pear / (1 + 0.75)}
    assert by_path(found, text.bm25(found)) == pytest.approx(expected)


def test_the_index_is_the_same_by_any_route_and_reads_each_file_once(repo):
    repo.commit(0, files={"a.py": "apple", "b.py": "pear"})
    repo.commit(2, files={"a.py": "apple plum", "c.py": "plum"})
    repo.commit(4, files={"b.py": None, "d.py": "plum"})
    cache = MemoryCache()
    wandering, read = searcher(repo, cache=cache), []
    reader = wandering.index.code.read
    wandering.index.code.read = lambda blobs: read.extend(blobs) or reader(blobs)
    for when in (5, 1, 3, 5, 1):
        report = Report(issue(9, "apple pear plum", filed=when))
        here, direct = wandering.search(report), searcher(repo).search(report)
        assert by_path(here, text.bm25(here)) == by_path(direct, text.bm25(direct))
    assert len(read) == len(set(read)) == 4
    assert wandering.search(Report(issue(9, filed=-1))) is None


def test_a_force_push_that_prunes_the_indexed_commit_does_not_stop_the_search(repo):
    repo.commit(0, files={"a.py": "apple"})
    repo.commit(1, files={"b.py": "apple"})
    running, report = searcher(repo), Report(issue(9, "apple"))
    running.search(report)
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.commit(2, files={"c.py": "apple"})
    repo.git("reflog", "expire", "--expire-unreachable=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    running.index.code.refresh()
    assert running.search(report).code.paths.all == ["a.py", "c.py"]


def test_stack_frames_pick_the_right_file_of_two_with_one_name(app):
    found = search(app, "Crash", TRACE)
    assert by_path(found, names.stack_position(found)) == {"app/net/Socket.java": 1, "app/Main.java": 0.5}


def test_a_frame_without_a_file_is_found_by_its_class(app):
    found = search(
        app, "Crash", "System.Exception: x\n at App.Window+<Paint>d__1.MoveNext () [0x0] in <filename unknown>:0"
    )
    assert by_path(found, names.stack_position(found)) == {"app/ui/Window.java": 1}


def test_history_follows_a_file_through_a_rename(app):
    content = (app.folder / "app/net/Buffer.java").read_text()
    app.commit(11, "Bug 10: bytes lost", {"app/net/Buffer.java": content + "//"})
    app.commit(12, "Move", {"app/net/Buffer.java": None, "io/Queue.java": content + "//"})
    found = search(app, "Downloads get truncated", earlier=[issue(10, "Downloads are truncated")])
    assert set(by_path(found, past.similar_bugs(found))) == {"io/Queue.java"}
    reason = BUILT_IN.rank(found).files(1)[0].reasons[0]
    assert (reason.text, reason.issue.key) == ("changed for", "10")


def test_a_fix_that_landed_after_the_filing_is_not_seen(app):
    app.commit(101, "Bug 10: downloads truncated", {"app/net/Buffer.java": "class Buffer {}"})
    found = search(app, "Downloads get truncated", earlier=[issue(10, "Downloads are truncated")])
    assert not past.similar_bugs(found).any() and not past.similar_commits(found).any()
    assert not len(BUILT_IN.rank(found).rows)


@pytest.mark.parametrize("technique", sorted(set(Technique.__args__) - {"lucene"}))
@pytest.mark.parametrize(
    ("summary", "description", "expected"),
    [
        ("The caption is not drawn", "", "app/ui/Window.java"),
        ("Fails in paintTitle", "The title stays empty.", "app/ui/Window.java"),
        ("Crash on open with a proxy timeout", TRACE, "app/net/Socket.java"),
    ],
)
def test_every_technique_finds_a_plain_case(app, technique, summary, description, expected):
    assert Locator(technique, BUILT_IN.weights).rank(search(app, summary, description)).files(0)[0].path == expected


def test_reasons_are_true(app):
    def reason(*report):
        first = BUILT_IN.rank(search(app, *report)).files(1)[0].reasons[0]
        return first.text, first.words

    assert reason("Crash", TRACE) == ("in the stack trace", ())
    assert reason("Typo in Window.java") == ("named in the report", ())
    assert reason("Fails in paintTitle") == ("has", ("paintTitle",))


def test_reasons_are_those_that_a_developer_would_give(repo):
    files = {
        "BeeHive.java": "class BeeHive { /* even a form */ }",
        "PrintPreview.java": 'class PrintPreview { String s = "The page is wider than " + paper; }',
    }
    repo.commit(0, files=files)

    def reasons(*report):
        files = BUILT_IN.rank(search(repo, *report, project="BEEHIVE")).files(2)
        return [(reason.text, *reason.words) for file in files for reason in file.reasons]

    assert reasons("BeeHive loses even a form") == []
    assert reasons("Typo in BeeHive.java") == [("named in the report",)]
    assert reasons("The print preview is blank") == [("its name has", "print preview")]
    assert reasons("Fails", "Error: The page is wider than A4") == [("has the message", "The page is wider than")]


def test_a_report_moves_the_ranking_only_as_far_as_its_words_tell_files_apart(repo):
    repo.commit(0, files={f"{name}.py": f"server {name}" for name in ("lease", "quota", "watcher", "journal")})
    common, telling = (BUILT_IN.rank(search(repo, summary)).movement for summary in ("server", "lease"))
    assert common == pytest.approx(0, abs=1e-6) and telling > 0.6


def test_buglocator_gives_a_fifth_to_similar_bugs_and_amalgam_adds_recent_fixes(repo):
    repo.commit(0, files={"A.java": "class A { int apple; }", "B.java": "class B { }", "C.java": "class C { }"})
    repo.commit(95, "Fix bug 10", {"B.java": "class B { } "})
    found = search(repo, "apple rots", earlier=[issue(10, "fruit rots")])
    assert by_path(found, TECHNIQUES["buglocator"](found)) == pytest.approx({"A.java": 0.8, "B.java": 0.2})
    recency = 1 / (1 + exp(12 * (1 - 10 / 15)))
    assert by_path(found, TECHNIQUES["amalgam"](found)) == pytest.approx(
        {"A.java": 0.56, "B.java": 0.14 + 0.3 * recency}
    )


def test_buglocator_favours_the_longer_of_two_equally_similar_files(repo):
    repo.commit(0, files={"a.py": "apple", "b.py": "apple apple apple", "c.py": "pear pear"})
    found = search(repo, "apple")
    # The mean length is 2 and its deviation 0.816, so 0 to 4.449 becomes 0 to 6, and the factors 0.794 and 0.983.
    assert by_path(found, TECHNIQUES["buglocator"](found)) == pytest.approx({"a.py": 0.646, "b.py": 0.8}, abs=1e-3)


def test_brtracer_boosts_frames_and_what_they_refer_to(app):
    found = search(app, "Crash", TRACE)
    scores = by_path(found, TECHNIQUES["brtracer"](found))
    assert scores["app/net/Buffer.java"] == scores["app/ui/Window.java"] == pytest.approx(0.1)
    assert scores["app/net/Socket.java"] > 1


def test_bluir_adds_up_the_fields(repo):
    repo.commit(0, files={"A.java": "class Apple { void apple() { } }", "B.java": "class Pear { void peel() { } }"})
    found = search(repo, "apple")
    assert by_path(found, TECHNIQUES["bluir"](found)) == pytest.approx({"A.java": 2 * log(3 / 1.5) ** 2 / 2})


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.java", "class Box { int size; void fill() {} } // note"),
        ("a.cs", "class Box { int size; void fill() {} } // note"),
        ("a.py", "class Box:\n  def fill():\n    size = 1 # note"),
        ("a.js", "class Box { fill() { let size; } } // note"),
        ("a.ts", "class Box { fill() { let size: number; } } // note"),
        ("a.tsx", "class Box { fill() { let size = <b/>; } } // note"),
        ("a.go", "package p\ntype Box struct { size int }\nfunc fill() {} // note"),
        ("a.rs", "struct Box { size: u8 } fn fill() {} // note"),
        ("a.c", "struct Box { int size; }; void fill() {} // note"),
    ],
)
def test_fields_are_parsed_in_each_language(path, source):
    found = declarations(path, source)
    assert (found["class"], found["method"], found["variable"]) == (["Box"], ["fill"], ["size"])
    assert found["comment"][0].endswith("note")


def test_blizzard_rewrites_by_the_kind_of_report(app):
    assert page_rank([("a", "hub"), ("b", "hub"), ("hub", "a")], 2) == ["hub", "a"]
    with_trace = rewrite(search(app, "Crash", f"Long chatter about the weather.\n{TRACE}")).split()
    assert {"Crash", "java.lang.NullPointerException", "Socket", "open"} <= set(
        with_trace
    ) and "weather" not in with_trace
    assert rewrite(search(app, "The caption is blurry")).split() == "The caption is blurry paint title".split()


def test_the_built_in_bm25_agrees_with_lucene_as_files_come_and_go(repo):
    needs("pyserini")
    random, words = np.random.default_rng(0), [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
    for when in (0, 2, 4):  # Lucene stores a length exactly only up to 40
        repo.commit(
            when,
            files={f"f{n}.py": " ".join(random.choice(words, random.integers(3, 40))) for n in random.choice(30, 15)},
        )
    moving = searcher(repo)
    for when in (1, 3, 5, 1):
        found = moving.search(Report(issue(9, "worda wordb wordb wordq", filed=when)))
        assert TECHNIQUES["lucene"](found) == pytest.approx(text.bm25(found), rel=1e-4)
        assert text.bm25(found).any()


def test_deeply_nested_json_does_not_crash_a_process_that_has_started_lucene():
    needs("pyserini")
    script = """
        from models.localization.lucene import _LuceneIndex
        from models.text.markup import flatten

        _LuceneIndex()
        flatten('{"content": [' * 100_000, "adf")
    """
    assert subprocess.run([sys.executable, "-c", dedent(script)]).returncode == 0
