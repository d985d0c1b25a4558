"""Tests links to fixes on release branches."""

from dataclasses import replace

import pytest

from bot.config import Config
from bot.workspace import Workspace
from connectors.bugzilla.kind import Bugzilla
from connectors.cache import NoCache
from connectors.git.branches import release_branches, release_tips
from connectors.git.codebase import Codebase
from connectors.git.links import Linker, fixing_commits
from connectors.git.mirror import Mirror
from connectors.issue import Comment
from models.archive import Archive
from models.localization.branch_paths import with_main_line_paths
from models.localization.history import ChangeLog, FixLog
from tests.factories import MemoryCache, Repo, codebase, day, issue

BUGS = [issue(number, filed=2, state="resolved", resolution="FIXED") for number in (11, 12)]


@pytest.fixture
def repo(tmp_path):
    made = Repo(tmp_path / "app")
    made.commit(1, files={"a.py": "one", "b.py": "two"})
    return made


def commit_on(repo, branch, when, message, files):
    """Commits to a branch, which is started from main if it is new, and goes back to main."""
    repo.git("checkout", "-q", *([] if repo.git("branch", "--list", branch) else ["-b"]), branch)
    commit = repo.commit(when, message, files)
    repo.git("checkout", "-q", "main")
    return commit


def links_in(code, bugs=BUGS):
    code.refresh()
    return Linker(NoCache(), Bugzilla()).links(bugs, code.history, branch_history=code.branch_history)


def fixes(code, when=99, bugs=BUGS):
    found = fixing_commits(bugs, links_in(code, bugs), day(when).timestamp())
    return {id: [commit.id for commit in commits] for id, commits in found.items()}


def mirrored(repo, folder):
    mirror = Mirror(repo.folder.as_uri(), folder)
    mirror.update()
    return Codebase({"app": mirror}, MemoryCache())


def lose(repo, name):
    id = repo.git("rev-parse", name)
    (repo.folder / ".git/objects" / id[:2] / id[2:]).unlink()


def test_release_branches_are_told_from_work_in_progress():
    releases = """branch-3.4 release/2.x 8.5.x maint-4.1 v1.2-stable 3.12 v2 7-0-stable REL_12_STABLE R3_8_maintenance
        branch_8x stable/queens releases/gcc-13 maint app-1.2 tool-5.0-branch lib-1.0 lib-1.1 lib-2.x""".split()
    others = """main develop 356694 1234-2 fix-1.2 fix-1.3 fix-1.4 feature/2.0 alice/release-2.0 pr/8297 KEY-12 bug20530
        python-3.12 crash-2.x release-notes release-8.2-fix-crash backport-pr-9-to-release-8.4 prepare-release-2.0
        revert-12-branch-3.4 dependabot/maven/9.0.x/h2-2.6 hotfix/1.2""".split()
    assert release_branches(releases + others, "App") == set(releases)


def test_forks_tags_and_pull_requests_among_the_remotes_are_not_read():
    listing = "a refs/remotes/origin/1.x\nb refs/remotes/alice/2.x\nc refs/remotes/origin/pr/3\nd refs/remotes/4.x\n"
    assert release_tips(listing) == [("1.x", "a"), ("4.x", "d")]
    assert release_tips("a refs/remotes/github/1.x\nb refs/remotes/tags/release-1.0\n") == [("1.x", "a")]


@pytest.mark.parametrize("kind", ["work tree", "bare", "clone", "mirror", "blob:none", "tree:0"])
def test_a_fix_on_a_release_branch_links_and_one_on_a_feature_branch_does_not(repo, tmp_path, kind):
    fix = commit_on(repo, "release/2.x", 5, "Bug 11: stop it", {"a.py": "mended"})
    commit_on(repo, "my-idea", 6, "Bug 12: a try", {"b.py": "tried"})
    repo.git("config", "uploadpack.allowFilter", "true")
    options = {"bare": ["--bare"], "clone": []}.get(kind, ["--no-checkout", f"--filter={kind}"])
    if kind == "work tree":
        code = codebase(repo.folder)
    elif kind == "mirror":
        code = mirrored(repo, tmp_path / "copy")
    else:
        repo.git("clone", "-q", *options, repo.folder.as_uri(), tmp_path / "copy")
        code = codebase(tmp_path / "copy")
    assert (fixes(code, 4), fixes(code, 5)) == ({}, {"11": [fix]})
    ((path, old, new),) = links_in(code)[0].commit.edits
    assert (path, dict(code.read([old, new]))) == ("a.py", {old: "one", new: "mended"})
    assert len(code.history) == 1 and code.revision_at(day(9).timestamp()) == (repo.git("rev-parse", "main"),)


def test_a_branch_stands_in_only_while_the_main_line_has_no_fix(repo):
    early = commit_on(repo, "1.x", 3, "Bug 11: stop it", {"a.py": "mended", "old/c.py": "mended"})
    fix = repo.commit(5, "Bug 11: stop it", {"a.py": "mended"})
    repo.commit(7, f"Revert it\n\nThis reverts commit {fix}.", {"a.py": "one"})
    code = codebase(repo.folder)
    assert [fixes(code, when)["11"] for when in (4, 6, 8)] == [[early], [fix], [early]]


def test_copies_on_several_branches_count_once_with_their_follow_ups(repo):
    first = commit_on(repo, "2.x", 3, "Bug 11: stop it", {"a.py": "mended"})
    commit_on(repo, "1.x", 4, "Bug 11: stop it", {"a.py": "mended"})
    follow_up = commit_on(repo, "2.x", 5, "Bug 11: and here", {"b.py": "mended"})
    code = codebase(repo.folder)
    assert fixes(code) == {"11": [first, follow_up]} and len(links_in(code)) == 2


def test_a_revert_on_a_branch_undoes_its_own_fix_and_not_the_main_lines(repo):
    on_main = repo.commit(3, "Bug 12: stop that", {"b.py": "mended"})
    undone = commit_on(repo, "2.x", 4, "Bug 11: stop it", {"a.py": "mended"})
    copy = commit_on(repo, "1.x", 5, "Bug 11: stop it", {"a.py": "mended"})
    commit_on(repo, "2.x", 6, f"This reverts commit {undone}.\nThis reverts commit {on_main}.", {"a.py": "one"})
    code = codebase(repo.folder)
    assert (fixes(code, 5), fixes(code, 6)) == ({"11": [undone], "12": [on_main]}, {"11": [copy], "12": [on_main]})


def test_a_fix_is_known_from_its_merge_into_the_branch_and_never_before_its_parent(repo):
    repo.git("branch", "1.x")
    merged = commit_on(repo, "side", 3, "Bug 11: stop it", {"a.py": "mended"})
    repo.git("checkout", "-q", "1.x")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "side", when=8)
    backdated = commit_on(repo, "1.x", 4, "Bug 12: stop that", {"b.py": "mended"})
    code = codebase(repo.folder)
    assert (fixes(code, 7), fixes(code, 8)) == ({}, {"11": [merged], "12": [backdated]})


def test_merging_a_branch_into_the_main_line_changes_nothing_about_the_past(repo):
    fix = commit_on(repo, "1.x", 3, "Bug 11: stop it", {"a.py": "mended"})
    code = codebase(repo.folder)
    repo.git("merge", "-q", "--no-ff", "--no-edit", "1.x", when=8)
    for each in (code, codebase(repo.folder)):
        assert [fixes(each, when) for when in (2, 4, 9)] == [{}, {"11": [fix]}, {"11": [fix]}]
        assert [(c.landed, c.branch) for c in each.history if c.id == fix] == [(day(8).timestamp(), "")]


def test_a_comment_can_cite_a_fix_on_a_branch_but_not_the_commit_that_only_includes_it(repo):
    fix = commit_on(repo, "1.x", 3, "no number", {"a.py": "mended"})
    bump = repo.commit(4, "Update the library", {"versions": "abcdef12"})
    texts = f"Fixed in {fix}", f"Fixed in abcdef12 (library)\nIncluded in commit {bump}"
    bugs = [replace(bug, comments=(Comment("1", "a", day(6), text),)) for bug, text in zip(BUGS, texts, strict=True)]
    code = codebase(repo.folder)
    assert (fixes(code, 5, bugs), fixes(code, 6, bugs)) == ({}, {"11": [fix]})


@pytest.mark.parametrize("is_mirror", [False, True])
def test_a_branch_that_is_force_pushed_or_deleted_takes_its_links_along(repo, tmp_path, is_mirror):
    commit_on(repo, "stable", 3, "Bug 11: stop it", {"a.py": "mended"})
    code = mirrored(repo, tmp_path / "mirror") if is_mirror else codebase(repo.folder)

    def linked():
        if is_mirror:
            code.repositories["app"].update()
        return set(fixes(code))

    assert linked() == {"11"}
    repo.git("branch", "-f", "stable", "main")
    commit_on(repo, "stable", 4, "Bug 12: stop that", {"b.py": "mended"})
    assert linked() == {"12"}
    repo.git("branch", "-D", "stable")
    commit_on(repo, "stable/1.x", 5, "Bug 11: again", {"a.py": "again"})
    assert linked() == {"11"}


@pytest.mark.parametrize("lost", ["1.x", "1.x~", "1.x^{tree}"])
@pytest.mark.parametrize("is_mirror", [False, True])
def test_a_broken_branch_stops_neither_the_main_line_nor_other_branches(repo, tmp_path, lost, is_mirror, caplog):
    commit_on(repo, "1.x", 3, "first", {"a.py": "first"})
    commit_on(repo, "1.x", 4, "Bug 11: stop it", {"a.py": "mended"})
    fix = commit_on(repo, "2.x", 5, "Bug 12: stop that", {"b.py": "mended"})
    lose(repo, lost)
    code = mirrored(repo, tmp_path / "mirror") if is_mirror else codebase(repo.folder)
    assert fixes(code) == {"12": [fix]} and len(code.history) == 1
    # A remote does not even list a branch whose tip it has lost.
    assert "branch 1.x" in caplog.text or (is_mirror and lost == "1.x")


@pytest.mark.parametrize("lost", ["1.x", "1.x^{tree}", "1.x:a.py"])
def test_a_mirror_that_loses_part_of_a_branch_is_made_again(repo, tmp_path, lost):
    fix = commit_on(repo, "1.x", 3, "Bug 11: stop it", {"a.py": "mended"})
    code, id = mirrored(repo, tmp_path / "mirror"), repo.git("rev-parse", lost)
    (tmp_path / "mirror/objects" / id[:2] / id[2:]).unlink()
    assert fixes(code) == {"11": [fix]}
    assert [text for _, text in code.read([code.branch_history[0].edits[0].new])] == ["mended"]


def test_a_file_lost_from_a_branch_is_left_out_with_a_warning(repo, caplog):
    commit_on(repo, "1.x", 3, "Bug 11: stop it", {"a.py": "mended"})
    lose(repo, "1.x:a.py")
    code = codebase(repo.folder)
    ((_, old, new),) = code.branch_history[0].edits
    assert dict(code.read([new, old])) == {old: "one"} and "left out" in caplog.text


def test_a_branchs_files_go_by_the_paths_that_the_main_line_had_at_filing(repo):
    repo.git("branch", "1.x")
    repo.commit(2, files={"a.py": None, "src/a.py": "one"})
    repo.commit(3, files={"b.py": None, "src/b.py": "two"})
    commit_on(repo, "1.x", 5, "Bug 11: stop it", {"a.py": "mended", "b.py": "mended", "never.py": "x", "later.py": "y"})
    repo.commit(7, files={"later.py": "z"})
    code, archive = codebase(repo.folder), Archive(BUGS)
    changes = ChangeLog(code.history, NoCache())
    links = with_main_line_paths(links_in(code), archive, changes)
    assert {edit.path for edit in links[0].commit.edits} == {"src/a.py", "b.py", "never.py", "later.py"}
    log = FixLog(links, archive, changes)
    assert [log.matrix(2, day(when).timestamp()).sum() for when in (4, 6, 7)] == [0, 2, 3]


def test_a_running_project_sees_a_new_fix_on_a_branch_and_otherwise_keeps_its_searcher(repo, tmp_path):
    config = {
        "data_dir": tmp_path / "data",
        "trackers": {"main": {"kind": "bugzilla", "url": "http://tracker.invalid/"}},
        "projects": {"app": {"tracker": "main", "key": BUGS[0].project, "repositories": [str(repo.folder)]}},
    }
    project = Workspace(Config.model_validate(config)).project("app")
    project.store.issues.save(BUGS)
    before = project.memory.knowledge().searcher
    assert not before.links and project.memory.knowledge().searcher is before
    fix = commit_on(repo, "app-1.2", 3, "Bug 11: stop it", {"a.py": "mended"})
    assert [link.commit.id for link in project.memory.knowledge().searcher.links] == [fix]
