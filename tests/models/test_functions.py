"""Finding a file's functions, ranking them, and learning from the functions that fixes changed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.git.links import fixing_commits
from models.localization.fixed_bugs import fixed_bugs
from models.localization.functions.outline import changed, outline
from models.localization.functions.ranker import functions_of
from models.localization.grammars import GRAMMARS
from models.localization.locator import Locator
from models.localization.training import learn_to_locate
from models.progress import silent
from models.settings import ModelSettings
from models.text.report import Report
from tests.factories import MemoryCache, Repo, day, issue, search, searcher

BUILT_IN = Locator.built_in(ModelSettings())
SOCKET = """class Socket {
    Socket() {
        state = IDLE;
    }

    /** Gives up on a proxy that does not answer. */
    void abandon() {
        state = IDLE;
    }

    void sendFrame(Frame frame) {
        if (frame.size > limit) fail("The payload exceeds the negotiated limit");
    }

    void close() {
        state = CLOSED;
    }
}
"""


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


def best_functions(found, locator=BUILT_IN):
    return locator.functions.rank(functions_of(locator.rank(found)))


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.java", "class A {\n A() {}\n @Override\n void f() {\n }\n void g(); }", {"A": (2, 2), "f": (3, 5)}),
        ("a.cs", "class A {\n int P { get => 1; }\n int Q { get; }\n int f() => 1; }", {"P": (2, 2), "f": (4, 4)}),
        ("a.c", "int g(void);\nstatic char **f(int a)\n{\n}", {"f": (2, 4)}),
        ("a.cpp", "A& A::f() {\n}", {"A::f": (1, 2)}),
        ("a.py", "class A:\n  def f(self):\n    def inner():\n      pass\n", {"f": (2, 4)}),
        ("a.js", "(function () {\n x.f = function () {};\n const g = () => 1;\n})()", {"f": (2, 2), "g": (3, 3)}),
        ("a.ts", "function f(a: number) {\n}", {"f": (1, 2)}),
        ("a.tsx", "class A {\n f() { return <b/>; } }", {"f": (2, 2)}),
        ("a.go", "package p\nfunc (a A) f() {\n}", {"f": (2, 3)}),
        ("a.rs", "impl A {\n fn f() {} }", {"f": (2, 2)}),
        ("a.kt", "class A {\n fun f() {}\n}\n", {"f": (2, 2)}),
        ("a.scala", "object A {\n def f() = 1\n}", {"f": (2, 2)}),
        ("a.rb", "def self.f\nend", {"f": (1, 2)}),
        ("a.php", "<?php\nfunction f() {}", {"f": (2, 2)}),
        ("a.sh", "f() {\n :\n}", {"f": (1, 3)}),
        ("A.JAVA", "// naïve\r\nclass A {\r\n void größe() {\r\n }\r\n}", {"größe": (3, 4)}),
        ("a.xml", "<a>void f() {}</a>", {}),
    ],
)  # fmt: skip
def test_functions_are_found_with_their_lines(path, source, expected):
    assert {each.name: (each.first_line, each.last_line) for each in outline(path, source)} == expected


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(GRAMMARS), st.integers(0, len(SOCKET)), st.text('{}()\n"é;def f', max_size=20))
def test_broken_source_gives_functions_that_are_in_order_and_inside_the_file(grammar, place, noise):
    source = SOCKET[:place] + noise + SOCKET[place:]
    found = outline(f"a.{grammar.extensions.split()[0]}", source)
    lines = [1, *(line for each in found for line in (each.first_line, each.last_line)), source.count("\n") + 1]
    assert lines == sorted(lines)


def test_an_edit_changes_only_the_functions_whose_text_differs():
    edited = "// A licence\n" + SOCKET.replace("state = CLOSED;", "flush();").replace("    ", "\t")
    before = outline("Socket.java", SOCKET)
    assert [each.name for each in changed(before, outline("Socket.java", edited))] == ["close"]
    assert changed(before, []) == before


@pytest.mark.parametrize(
    ("new_version", "expected"),
    [(None, ["Socket", "abandon", "sendFrame", "close"]), (SOCKET + "// padding\n" * 100_000, [])],
    ids=["removed", "too large to read"],
)
def test_a_removed_file_loses_its_functions_and_an_unreadable_one_tells_nothing(repo, new_version, expected):
    repo.commit(0, files={"Socket.java": SOCKET})
    repo.commit(1, files={"Socket.java": new_version})
    known = searcher(repo)
    found = known.index.functions.changed_by(known.changes.history[-1].edits)
    assert [function.name for _, function in found] == expected


@pytest.mark.parametrize(
    ("summary", "description", "expected"),
    [
        ("Socket.close() leaks", "", "close"),
        ("A socket waits for ever on a proxy that gives no answer", "", "abandon"),
        ("Uploads fail", "It says: The payload exceeds the negotiated limit", "sendFrame"),
        ("Crash", "java.lang.Error\n at a.Socket.close(Socket.java:9)\n at a.Socket.abandon(Socket.java:4)", "close"),
        ("Crash", "java.lang.Error\n at net.Socket.<init>(Socket.java:3)\n at net.Main.run(Main.java:4)", "Socket"),
        ("Crash", "java.lang.Error\n at net.Socket.lambda$close$0(Socket.java:3)\n at a.B.run(B.java:4)", "close"),
    ],
)  # fmt: skip
def test_the_function_that_a_report_points_at_comes_first(repo, summary, description, expected):
    repo.commit(0, files={"net/Socket.java": SOCKET, "ui/Window.java": "class Window { void close() { } }"})
    best = best_functions(search(repo, summary, description))[0]
    assert (best.path, best.name) == ("net/Socket.java", expected)


def test_lines_are_those_of_the_code_at_filing(repo):
    repo.commit(0, files={"Socket.java": SOCKET})
    repo.commit(50, files={"Socket.java": "\n\n" + SOCKET})
    first_lines = [best_functions(search(repo, "Fails in sendFrame", filed=when))[0].first_line for when in (10, 60)]
    assert first_lines == [11, 13]


def test_files_without_functions_give_none(repo):
    repo.commit(0, files={"server.conf": "port = 80", "Empty.java": "class Empty { int port; }"})
    assert best_functions(search(repo, "The port is wrong")) == []


def test_a_file_is_parsed_once(repo, monkeypatch):
    repo.commit(0, files={"Socket.java": SOCKET})
    cache, report = MemoryCache(), Report(issue(9, "Fails in sendFrame"))
    first = best_functions(searcher(repo, cache=cache).search(report))
    monkeypatch.setattr("models.localization.functions.store.outline", None)
    assert best_functions(searcher(repo, cache=cache).search(report)) == first != []


def test_a_project_teaches_which_functions_its_fixes_change(repo):
    """Here the fault is always in the constructor, whereas the built-in weights favour the longer function."""

    def source(version):
        return f"class Box {{\n Box() {{ scale = {version}; }}\n void tick() {{\n scale += 1; }}\n}}"

    repo.commit(0, files={"Box.java": source(0)})
    bugs = [issue(number, "The scale is wrong", state="resolved") for number in range(10, 70)]
    for bug in bugs:
        repo.commit(int(bug.id) + 0.5, f"Bug {bug.id}: mend it", {"Box.java": source(bug.id)})
    known = searcher(repo, bugs)
    fixed = fixed_bugs(known.archive.reports, fixing_commits(bugs, known.links, day(100).timestamp()))
    learnt = learn_to_locate(known, fixed, ModelSettings(), silent).locators.locator

    found = known.search(Report(issue(100, "The scale is wrong")))
    assert [best_functions(found, locator)[0].name for locator in (BUILT_IN, learnt)] == ["tick", "Box"]
