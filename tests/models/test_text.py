import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.text.markup import LONGEST, flatten
from models.text.report import Report
from models.text.sentences import learn_abbreviations, sentences
from models.text.series import TextSeries, pack
from models.text.tokens import count_terms, terms
from models.text.traces import find_traces, replace_traces
from tests.factories import issue

# The trace, what replaces it, and each frame's file or else its function, innermost first.
TRACES = {
    "java with a cause": (
        'Exception in thread "main" java.lang.IllegalStateException: no state\n'
        "\tat org.app.Store.load(Store.java:12) ~[app.jar:1.0]\n"
        "\tat java.base/jdk.internal.reflect.Method.invoke0(Native Method)\n"
        "Caused by: java.io.IOException: disk full\n\tat org.app.Disk$1.read(Disk.java:7)\n\t... 12 more",
        "IllegalStateException IOException",
        ["Store.java", "jdk.internal.reflect.Method.invoke0", "Disk.java"],
    ),
    "java on one line": (
        "java.lang.NullPointerException at org.app.A.run(A.java:1) at org.app.B.<init>(B.java:2)",
        "NullPointerException",
        ["A.java", "B.java"],
    ),
    "java wrapped and quoted": (
        "java.lang.NullPointerException\n> at \n> org.app.inter\n> nal.Editor.open(Edit\n> or.java:10)\n> at org.app.B.go(B.java:\n> 2)",
        "NullPointerException",
        ["Editor.java", "B.java"],
    ),
    "mono": (
        "Unhandled Exception: System.ArgumentOutOfRangeException: Cannot be negative.\nParameter name: length\n"
        "  at System.String.Substring (Int32 start, Int32 length) [0x00000] in <filename unknown>:0 \n"
        "  at (wrapper managed-to-native) Gtk.Application:gtk_main ()\n"
        "  at App.Generator.Name (System.String s) [0x0001f] in /src/App/Generator.cs:42",
        "ArgumentOutOfRangeException",
        ["System.String.Substring", "Gtk.Application:gtk_main", "/src/App/Generator.cs"],
    ),
    ".net with an inner exception": (
        "System.InvalidOperationException: outer ---> System.IO.IOException: inner\n"
        "   at App.Disk.Read(String path) in C:\\src\\My App\\Disk.cs:line 8\n"
        "   --- End of inner exception stack trace ---\n   at App.Program.Main()",
        "InvalidOperationException IOException",
        ["C:\\src\\My App\\Disk.cs", "App.Program.Main"],
    ),
    "python chained": (
        'Traceback (most recent call last):\n  File "app/db.py", line 3, in get\n    return rows[0]\n           ~~~~^^^\n'
        "IndexError: list index out of range\n\nDuring handling of the above exception, another exception occurred:\n\n"
        'Traceback (most recent call last):\n  File "main.py", line 9, in <module>\n    run()\n'
        '  File "app/run.py", line 2, in run\n    raise Missing()\napp.errors.MissingError: no row',
        "IndexError MissingError",
        ["app/run.py", "main.py", "app/db.py"],
    ),
    "node": (
        "TypeError: Cannot read properties of undefined (reading 'id')\n    at render (/app/src/view.js:10:5)\n"
        "    at async Router.handle (/app/src/router.ts:3:1)\n    at node:internal/main:1:1",
        "TypeError",
        ["/app/src/view.js", "/app/src/router.ts", "node:internal/main"],
    ),
    "firefox": (
        "ReferenceError: x is not defined\nopen@https://example.org/js/tabs.js:4:9\n@https://example.org/js/main.js:1:1",
        "ReferenceError",
        ["https://example.org/js/tabs.js", "https://example.org/js/main.js"],
    ),
    "go": (
        "panic: runtime error: index out of range [3] with length 3\n\ngoroutine 1 [running]:\n"
        "example.org/app/store.(*Cache).Get(0xc000010000, 0x3)\n\t/src/store/cache.go:41 +0x1d\nmain.main()\n\t/src/main.go:9 +0x25",
        "panic",
        ["/src/store/cache.go", "/src/main.go"],
    ),
    "rust": (
        "thread 'main' panicked at src/parser.rs:14:9:\ncalled `Option::unwrap()` on a `None` value\nstack backtrace:\n"
        "   0: core::panicking::panic\n   1: app::parser::parse\n             at ./src/parser.rs:14:9",
        "panic",
        ["src/parser.rs", "core::panicking::panic", "./src/parser.rs"],
    ),
    "gdb": (
        "Program received signal SIGSEGV, Segmentation fault.\n#0  free_node (node=0x0) at src/tree.c:88\n"
        "#1  0x00007f3a in start_thread () from /lib/libc.so.6\n#2  0x0000555 in main (argc=1,\n    argv=0x7ff) at main.c:5",
        "SIGSEGV",
        ["src/tree.c", "start_thread", "main.c"],
    ),
    "sanitizer": (
        "==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x602\nREAD of size 4 at 0x602 thread T0\n"
        "    #0 0x4f5a in Pool::take(int) /src/pool.cpp:31:12\n    #1 0x4f90 in main /src/main.cpp:7:3\n\n"
        "freed by thread T0 here:\n    #0 0x4c3b in free (/bin/app+0x4c3b)",
        "heap-use-after-free",
        ["/src/pool.cpp", "/src/main.cpp", "free"],
    ),
}


@pytest.mark.parametrize("name", TRACES)
def test_a_trace_becomes_its_exception_name_and_keeps_its_frames(name):
    trace, replacement, frames = TRACES[name]
    report = Report(issue(1, "Crash", f"It fails on save:\n{trace}\n\nThen it exits."))
    assert report.prose == f"Crash\n\nIt fails on save:\n{replacement}\n\nThen it exits."
    assert [frame.file or frame.function for trace in report.traces for frame in trace.frames] == frames


@pytest.mark.parametrize(
    "prose",
    [
        "Look at Editor.open() and the NullPointerException (see above).",
        "Step #1 is fine, #2 (the dialog) is not.",
        "1: std::map is slow",
    ],
)
def test_prose_is_not_a_trace(prose):
    assert find_traces(prose) == []


FRAGMENTS = [line for trace, _, _ in TRACES.values() for line in trace.splitlines()]
FRAGMENTS += ["{code}", "{noformat}", "[a|b]", "!", "*", "\\\\", "||", "\n", " ", "at ", "(", "\0", "{", '"']


@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=8)).map("".join), st.sampled_from(["plain", "wiki", "adf"])
)
def test_any_text_gives_ordered_traces_that_only_shorten_it(text, markup):
    flat = flatten(text, markup)
    traces = find_traces(flat)
    edges = [edge for trace in traces for edge in (trace.start, trace.end)]
    assert edges == sorted(edges) and all(trace.frames for trace in traces)
    assert len(replace_traces(flat, traces)) <= len(flat) <= len(text)


def test_a_huge_trace_is_read_up_to_the_limit():
    report = Report(issue(1, "Overflow", "java.lang.StackOverflowError\n" + "\tat a.B.run(B.java:1)\n" * 500_000))
    assert len(report.description) <= LONGEST and report.traces[0].exceptions == ("StackOverflowError",)


def test_wiki_markup_is_flattened_and_code_is_left_alone():
    wiki = "h2. Steps\n* Open *the* {{my_file_name}} [~bob] !shot.png|thumbnail!\n{code:java}a *b* [c|d]{code}[docs|http://x.test]"
    assert flatten(wiki, "wiki").split() == "Steps Open the my_file_name a *b* [c|d] docs http://x.test".split()


def test_atlassian_documents_are_flattened_at_any_depth():
    def node(kind, *content, **rest):
        return {"type": kind, "content": list(content), **rest}

    first = node("paragraph", node("text", text="One"), node("hardBreak"), node("mention", attrs={"text": "@Bob"}))
    document = node("doc", first, node("codeBlock", node("text", text="x = 1")))
    assert flatten(json.dumps(document), "adf") == "One\n\nx = 1"
    assert len(flatten('{"content": [' * 100_000 + "]}" * 100_000, "adf")) <= LONGEST


def test_identifiers_are_split_stemmed_and_kept_whole():
    assert terms("The parseHTTPHeaders of read_timeouts") == [
        "pars",
        "http",
        "header",
        "parsehttpheaders",
        "read",
        "timeout",
        "readtimeouts",
    ]
    assert count_terms("crashes, Crashed; größe") == {"crash": 2, "größe": 1}


def test_sentences_survive_abbreviations_lists_and_wrapped_lines():
    text = "It fails, e.g. On save in\nthe editor. Why?\n1. Open Foo.java\n2. Save"
    assert sentences(text) == ["It fails, e.g. On save in the editor.", "Why?", "1. Open Foo.java", "2. Save"]


@pytest.mark.parametrize(
    "expected",
    [
        ["it hangs.", "then it exits"],
        ["We upgraded to 3.4.3.", "It broke."],
        ['It says "no disk."', "Why?"],
        ["See http://x.test/page?id=1 and run(a.b?(c):d).", "Thanks"],
        ["Steps: 1. Open it 10. Close it.", "Done."],
    ],
)
def test_a_sentence_ends_at_its_stop_but_not_inside_a_word_or_after_an_item_number(expected):
    assert sentences(" ".join(expected)) == expected


@given(st.lists(st.sampled_from([*".!?)\"' \n\t", "e.g.", "1.", "word", "Word"]) | st.text(max_size=3)).map("".join))
def test_splitting_into_sentences_loses_no_word_and_cuts_none(text):
    assert [word for sentence in sentences(text) for word in sentence.split(" ")] == text.split()


def test_a_line_too_long_to_be_prose_is_left_whole():
    assert [len(sentence) for sentence in sentences("Go. " * 25_000 + "\nGo. Go.")] == [99_999, 3, 3]


def test_a_projects_own_abbreviation_is_learnt_and_a_word_that_ends_one_sentence_is_not():
    texts = [
        f"Build {n} fails when the env. variable is missing from the shell that starts the server" for n in range(30)
    ]
    learnt = learn_abbreviations([*texts, "It ate my ox. then it died"])
    text = "Set the env. Variable for the ox. Then run"
    assert sentences(text, learnt) == ["Set the env. Variable for the ox.", "Then run"]
    assert sentences(text) == ["Set the env.", "Variable for the ox.", "Then run"]
    assert sentences(text, learn_abbreviations([])) == sentences(text)


def test_splitting_sentences_loads_no_heavy_library_and_leaves_nltk_importable():
    script = """
import sys
from models.text.sentences import sentences
assert sentences("It fails. Why?") == ["It fails.", "Why?"]
assert not {"nltk", "sklearn", "scipy.stats"} & sys.modules.keys()
import nltk
assert nltk.wordpunct_tokenize("It fails.") == ["It", "fails", "."]
assert sentences("It fails. Why?") == ["It fails.", "Why?"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@given(st.lists(st.dictionaries(st.sampled_from("abcdef"), st.integers(1, 4)), min_size=1, max_size=8), st.data())
def test_similarity_does_not_depend_on_later_texts(texts, data):
    seen, query = data.draw(st.integers(0, len(texts))), {"a": 2, "c": 1, "z": 1}
    texts = list(map(pack, texts))
    series = TextSeries(texts)
    series.cosines(query, len(texts))
    assert series.cosines(query, seen).tolist() == TextSeries(texts[:seen]).cosines(query, seen).tolist()


def test_the_search_for_traces_stops_at_its_limit():
    assert len(find_traces("at a.B.c(B.java:1)\nthen\n" * 4000)) == 300
