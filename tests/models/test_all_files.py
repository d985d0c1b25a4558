"""Scripts, build files and resources: which are indexed, and how a report leads to them or through them."""

from dataclasses import replace

import pytest

from connectors.git.sources import is_indexed, main_files, role_of
from models.localization.locator import Locator
from models.localization.signals import associations, names, past, related, strings
from models.localization.start import leading
from models.settings import ModelSettings
from tests.factories import Repo, issue, search, searcher

BUILT_IN = Locator.built_in(ModelSettings())
FILES = {
    "src/Archive.java": 'class Archive { void pack(Notebook notebook) { say("archive.too_big"); } }',
    "src/Notebook.java": "class Notebook { String name; /* a space for notes */ }",
    "src/Notebook.xml": "<layout/>",
    "src/messages.properties": "archive.too_big = This would not fit on the disk\nnotebook.new = Start a new page\n",
    "bin/notebook": "#!/bin/sh\nexec java -cp $CLASSPATH Notebook",
    "tools/note-pack": '#!/bin/sh\ntar -czf $1.tgz $1 || echo "cannot pack"',
    "conf/logging.properties": "level = INFO",
    "Makefile.in": "all:\n\tjavac src/*.java",
    ".editorconfig": "indent_size = 4",
    "pom.xml": "<project/>",
    "web/pom.xml": "<project/>",
}


@pytest.fixture
def app(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit(0, "Start", FILES)
    return repo


def scored(found, signal):
    return {path for path, score in zip(found.code.paths.all, signal(found), strict=True) if score}


def best(found, signal):
    return found.code.paths.all[signal(found).argmax()]


@pytest.mark.parametrize(
    "path",
    """CHANGES.txt ChangeLog src/ChangeLog-2010 CHANGELOG.md NEWS HISTORY.rst RELEASE_NOTES release-notes-3.4.txt
    webapps/docs/changelog.xml src/changes/changes.xml docs/releasenotes.html changelog.d/12.fix.md .changeset/a.md
    releasenotes/notes/fix-12.yaml debian/changelog logo.PNG lib/a.jar package-lock.json Cargo.lock go.sum""".split(),
)
def test_changelogs_and_what_nobody_wrote_are_left_out(path):
    assert not is_indexed(path)


@pytest.mark.parametrize(
    ("role", "paths"),
    {
        "code": "src/ChangeLog.cs changelog.py news/views.py docs/example.java",
        "script": "bin/server run.bat tools/pack start.sh.in",
        "build": "Makefile web/pom.xml App.csproj CMakeLists.txt configure.ac debian/rules Dockerfile",
        "translation": "po/de.po messages_fr.properties Strings.pt-BR.resx",
        "document": "README.md docs/admin.xml man/server.1",
        "resource": "db/changelog.xml templates/history.html messages.properties conf/server.yaml .editorconfig",
    }.items(),
)
def test_every_other_text_file_is_indexed_and_has_a_role(role, paths):
    assert {(is_indexed(path), role_of(path)) for path in paths.split()} == {(True, role)}


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("tools/note-pack cannot pack a notebook", "tools/note-pack"),
        ("note-pack leaves no archive", "tools/note-pack"),
        ("/opt/app/bin/notebook does not start", "bin/notebook"),
        ("The level in conf\\Logging.properties is ignored.", "conf/logging.properties"),
        ("The Makefile has no install target", "Makefile.in"),
        ("Wrong indentation in .editorconfig", ".editorconfig"),
        ("web/pom.xml has an old version", "web/pom.xml"),
    ],
)
def test_a_file_that_the_report_names_comes_first(app, summary, expected):
    first = BUILT_IN.rank(search(app, summary)).files(1)[0]
    assert (first.path, first.reasons[0].text) == (expected, "named in the report")


def test_a_named_script_is_shown_even_where_code_has_more_of_the_words(app):
    files = BUILT_IN.rank(search(app, "tools/note-pack fails on a notebook whose name has a space")).files(3)
    assert "tools/note-pack" in [file.path for file in leading(files)]


def test_a_word_is_no_mention_of_the_script_that_bears_it(app):
    found = search(app, "The notebook is empty, see https://example.org/notebook")
    assert not scored(found, names.file_mentioned)


def test_a_frame_is_in_code_and_not_in_a_layout_of_the_same_name(app):
    found = search(app, "Crash", "System.Exception: x\n at App.Notebook.Open () [0x0] in <filename unknown>:0")
    assert scored(found, names.stack_position) == {"src/Notebook.java"}


@pytest.mark.parametrize(
    ("path", "entry"),
    [
        ("src/messages.properties", "archive.too_big = This would not fit on the disk"),
        ("res/strings.xml", '<string name="too_big">This would not fit on the disk</string>'),
        ("Strings.resx", '<data name="too_big" xml:space="preserve">\n <value>This would not fit on the disk</value>'),
        ("en.json", '{\n  "too_big": "This would not fit on the disk"\n}'),
    ],
)
def test_a_quoted_message_leads_through_its_resource_file_to_the_code(app, path, entry):
    app.commit(1, files={"src/messages.properties": None} | {path: entry})
    found = search(app, "Wrong complaint", 'I get "This would not fit on the disk" with 2 TB free.')
    assert scored(found, strings.quoted_strings) == {path}
    assert scored(found, strings.resource_keys) == {"src/Archive.java"}


def test_a_fix_without_code_links_and_a_file_that_only_follows_code_is_not_learnt(app):
    app.commit(11, "Bug 10: quote the name", {"tools/note-pack": "#!/bin/sh", "CHANGES.txt": "Bug 10"})
    app.commit(21, "Bug 20: close it", {"src/Archive.java": "class Archive {}", "pom.xml": "<project></project>"})
    app.commit(31, "Bug 30: note it", {"CHANGES.txt": "Bug 10, bug 30"})
    earlier = [issue(number, "Packing fails") for number in (10, 20, 30)]
    assert {link.issue_id for link in searcher(app, earlier).links} == {"10", "20"}
    assert scored(search(app, "Packing fails", earlier=earlier), past.similar_bugs) == {
        "tools/note-pack",
        "src/Archive.java",
    }
    assert main_files(["pom.xml", "run.sh"]) == {"pom.xml", "run.sh"}


def test_words_and_components_lead_to_the_folders_and_roles_that_they_have_gone_with(app):
    earlier = []
    for number in range(10, 20):
        summary, path = ("Too verbose", "conf/logging.properties") if number % 2 else ("Lost page", "src/Notebook.java")
        earlier.append(issue(number, summary, components=("Logs" if number % 2 else "Editor",)))
        app.commit(number + 0.5, f"Bug {number}: {summary}", {path: f"{FILES[path]} {number}"})
    found = search(app, "Verbose at start", earlier=earlier, components=("Editor",))
    assert best(found, associations.folder_by_bugs) == "conf/logging.properties"
    assert best(found, associations.folder_by_commits) == "conf/logging.properties"
    assert scored(found, associations.folder_by_component) == {path for path in FILES if path.startswith("src/")}
    roles = dict(zip(found.code.paths.all, associations.role_by_bugs(found)[found.code.paths.roles], strict=True))
    assert roles["conf/logging.properties"] > roles["src/Notebook.java"] == roles["pom.xml"] == 0


def test_the_callers_of_a_named_class_are_candidates(app):
    assert "src/Archive.java" in scored(search(app, "Notebook is null"), related.uses_named)


def test_the_published_techniques_rank_only_code(app):
    files = replace(BUILT_IN, technique="bm25").rank(search(app, "A new notebook page does not fit")).files(0)
    assert {file.path for file in files} == {"src/Archive.java", "src/Notebook.java"}


def test_weights_that_an_earlier_release_trained_on_other_signals_do_not_rank(app):
    outdated = replace(BUILT_IN, weights={"content.bm25_prose.share": 5.0})
    found = search(app, "note-pack leaves no archive")
    assert outdated.is_outdated and outdated.rank(found).files(0) == BUILT_IN.rank(found).files(0)
