import re

from hypothesis import given
from hypothesis import strategies as st

from connectors.bugzilla.kind import Bugzilla
from connectors.jira.kind import Jira
from connectors.note import MARKER, Citation, FileName, Note, Quote

bugzilla, jira = Bugzilla().render, Jira().render
HOSTILE = st.lists(
    st.sampled_from(
        ["[~admin]", "{code}", "!x.png!", "\\", "\n", "\0", "|", "*", MARKER, "bug 12", " ", "a", "@all", "\u202e"]
    )
    | st.text(max_size=3)
).map("".join)


def note(*spans):
    return Note(((spans,),))


def test_each_tracker_cites_and_names_files_in_its_own_way():
    said = note(Citation("9", "12"), " ", FileName("src/my_file.py"))
    assert bugzilla(said) == "bug 12 src/my_file.py\n\n(triage-bot:v1)"
    assert jira(note(Citation("9", "P-12"), " ", FileName("src/__init__.py"))).startswith(
        r"P-12 {{src/\_\_init\_\_.py}}"
    )
    assert jira(note(FileName("a.c", "https://example.org/a.c"))).startswith("[a.c|https://example.org/a.c]")


def test_jira_markup_in_a_quote_is_escaped():
    assert jira(note(Quote("[~bob] *bold* {panel} (y) well-known"))).startswith(
        r"\[\~bob\] \*bold\* \{panel\} \(y) well-known"
    )


@given(HOSTILE)
def test_a_quote_stays_one_line_of_text_and_cannot_forge_the_marker(text):
    for render in (bugzilla, jira):
        quoted, _, footer = render(note(Quote(text))).partition("\n\n")
        assert footer == f"({MARKER})" and MARKER not in quoted and quoted.replace("\u2060", "").isprintable()
    assert not re.search(r"[\[\]{}!|\\]", re.sub(r"\\[^\\]", "", jira(note(Quote(text)))))
    assert not re.search(r"\bbug\s*\d|@\w", bugzilla(note(Quote(text))))


def test_an_overlong_note_keeps_its_marker():
    text = bugzilla(note("x" * 100_000))
    assert len(text) < 32_767 and text.endswith(f"({MARKER})")


def test_jira_gets_no_escape_that_its_renderer_would_show():
    assert jira(note(Quote("a :) b ;) http://c"))).startswith("a :\u2060) b ;\u2060) http:\u2060//c\n")


def test_a_path_with_brackets_stands_beside_its_link_on_jira():
    said = jira(note(FileName("app/[id]/page.tsx", "https://example.org/[id]")))
    assert said.startswith(r"{{app/\[id\]/page.tsx}} [open|https://example.org/%5Bid%5D]")
