"""Tests repositories that are damaged, hung, partial or someone else's."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from connectors.errors import InputError, RepositoryError
from connectors.git.codebase import Codebase
from connectors.git.command import TookTooLong, interrupt_remotes
from connectors.git.mirror import Mirror, update_mirror
from tests.factories import MemoryCache, Repo, codebase, day, search

HUNG = "git@hung.invalid:app.git"  # never contacted: the stand-in for ssh ignores it


@pytest.fixture
def repo(tmp_path):
    made = Repo(tmp_path / "app")
    for when, text in enumerate(["one", "two", "three"], 1):
        made.commit(when, files={"a.py": text, f"src/{text}.py": f"only {text}", "logo.png": f"picture {text}"})
    return made


def text_at(code, when, path="a.py"):
    code.refresh()
    (blob,) = (edit.new for edit in code.difference(None, code.revision_at(day(when).timestamp())) if edit.path == path)
    return dict(code.read([blob]))[blob]


def mirrored(repo, folder):
    mirror = Mirror(repo.folder.as_uri(), folder)
    mirror.update()
    return Codebase({"app": mirror}, MemoryCache())


def loose(repo, git_dir, name):
    id = repo.git("rev-parse", name)
    return git_dir / "objects" / id[:2] / id[2:]


def replace(file, content):
    file.unlink()  # git's objects are read-only
    file.write_bytes(content)


def give_away(folder, monkeypatch):
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", "12345", folder], check=True)
    else:
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")


def partial_clone(repo, folder, omitted="blob:none"):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--bare", f"--filter={omitted}", repo.folder.as_uri(), folder)
    return folder


DAMAGE = {
    "deleted": lambda _, folder: shutil.rmtree(folder.parent),
    "no objects": lambda _, folder: shutil.rmtree(folder / "objects"),
    "no branch": lambda _, folder: (folder / "refs/heads/main").unlink(),
    "empty branch": lambda _, folder: (folder / "refs/heads/main").write_text(""),
    "bad config": lambda _, folder: (folder / "config").write_text("[\0"),
    "lost commit": lambda repo, folder: loose(repo, folder, "HEAD~").unlink(),
    "lost tree": lambda repo, folder: loose(repo, folder, "HEAD~^{tree}").unlink(),
    "lost blob": lambda repo, folder: loose(repo, folder, "HEAD~:a.py").unlink(),
    "cut blob": lambda repo, folder: replace(blob := loose(repo, folder, "HEAD~:a.py"), blob.read_bytes()[:-6]),
}


@pytest.mark.parametrize("in_use", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_mirror_is_made_again(repo, tmp_path, damage, in_use):
    code = mirrored(repo, folder := tmp_path / "mirrors/app")
    if in_use:
        assert text_at(code, 1) == "one"
    DAMAGE[damage](repo, folder)
    assert text_at(code, 2) == "two" and len(code.history) == 3


@pytest.mark.parametrize("damage", ["deleted", "lost commit", "lost tree", "stale lock"])
def test_a_damaged_mirror_still_gets_new_commits(repo, tmp_path, damage):
    code = mirrored(repo, folder := tmp_path / "mirrors/app")
    assert text_at(code, 1) == "one"
    DAMAGE.get(damage, lambda *_: (folder / "refs/heads/main.lock").touch())(repo, folder)
    repo.commit(4, files={"a.py": "four"})
    code.repositories["app"].update()
    assert (text_at(code, 4), text_at(code, 2)) == ("four", "two")


def test_a_remote_that_is_down_never_looks_like_an_empty_one(repo, tmp_path):
    mirror = Mirror(repo.folder.as_uri(), tmp_path / "mirror")
    repo.folder.rename(tmp_path / "away")
    for attempt in (mirror.update, mirror.refresh):
        with pytest.raises(RepositoryError, match="ls-remote"):
            attempt()
    (tmp_path / "away").rename(repo.folder)
    mirror.update()
    assert mirror.refresh() == repo.git("rev-parse", "HEAD")


@pytest.mark.parametrize("name", ["HEAD", "HEAD:a.py"])
def test_an_object_lost_from_a_local_repository_is_an_error_and_not_a_thinner_index(repo, name):
    loose(repo, repo.folder / ".git", name).unlink()
    with pytest.raises(RepositoryError):
        search(repo, "three")


def test_a_remote_with_sha256_names_is_mirrored_even_if_it_once_had_sha1(repo, tmp_path):
    mirrored(repo, tmp_path / "mirror")
    shutil.rmtree(repo.folder / ".git")
    repo.git("init", "-q", "--object-format=sha256")
    commit = repo.commit(1, files={"a.py": "longer"})
    for name in ("mirror", "new"):
        code = mirrored(repo, tmp_path / name)
        assert text_at(code, 1) == "longer" and code.history[0].id == commit and len(commit) == 64


@pytest.mark.parametrize(("omitted", "requests"), [("blob:none", 1), ("tree:0", 2)])
def test_a_partial_clone_gets_its_source_files_in_bulk_and_nothing_else(repo, tmp_path, omitted, requests):
    clone, log = partial_clone(repo, tmp_path / "clone", omitted), tmp_path / "requests"
    repo.git("-C", clone, "config", "remote.origin.uploadpack", f"echo >> {log}; git upload-pack")
    code = codebase(clone)
    assert [text_at(code, when) for when in (1, 2, 3)] == ["one", "two", "three"]
    assert text_at(code, 3, "src/two.py") == "only two" and log.read_text().count("\n") == requests
    assert repo.git("-C", clone, "rev-list", "--objects", "--missing=print", "HEAD").count("?") == 3  # the pictures


def test_another_users_repository_is_read_and_runs_none_of_its_commands(repo, tmp_path, monkeypatch):
    clone, ran = partial_clone(repo, tmp_path / "clone"), tmp_path / "ran"
    repo.git("clone", "-q", "--bare", "--no-hardlinks", repo.folder, tmp_path / "bare")
    (repo.folder / ".git/info/attributes").write_text("* diff=own filter=own\n")
    settings = "core.fsmonitor core.pager core.alternateRefsCommand diff.external diff.own.textconv filter.own.clean"
    for folder in (repo.folder, clone, tmp_path / "bare"):
        for setting in (*settings.split(), "remote.origin.uploadpack", "uploadpack.packObjectsHook"):
            repo.git("-C", folder, "config", setting, f"touch {ran}; false")
        give_away(folder, monkeypatch)
    assert text_at(codebase(repo.folder), 2) == text_at(codebase(tmp_path / "bare"), 2) == "two"
    if os.geteuid() == 0:  # otherwise the mirror too would pass for someone else's
        assert text_at(mirrored(repo, tmp_path / "mirror"), 2) == "two"
    with pytest.raises(RepositoryError, match="name its URL or a full clone"):
        text_at(codebase(clone), 2)
    assert not ran.exists()


@pytest.fixture
def hung(tmp_path, monkeypatch):
    """Makes ssh hang while holding a named pipe, whose reader sees its end only once every holder is gone."""
    os.mkfifo(pipe := tmp_path / "pipe")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.setenv("GIT_SSH_COMMAND", f"exec 3> {pipe}; trap '' TERM; sleep 30 && echo survived >&3; :")
    return pipe


def test_a_hung_remote_is_ended_with_all_that_it_started(tmp_path, hung, monkeypatch):
    monkeypatch.setattr("connectors.git.mirror.LATER_FETCH", 0.5)
    pipe = os.open(hung, os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(TookTooLong):
        update_mirror(HUNG, tmp_path / "mirror")
    os.set_blocking(pipe, True)
    with os.fdopen(pipe) as opened:
        assert opened.read() == ""


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_hung_remote_does_not_outlive_the_bot(tmp_path, hung, ending):
    script = f"from connectors.git.mirror import *; update_mirror({HUNG!r}, Path({str(tmp_path / 'mirror')!r}))"
    with subprocess.Popen([sys.executable, "-c", script]) as bot, hung.open() as pipe:
        getattr(bot, ending)()
        assert pipe.read() == ""


def test_a_stopping_service_can_interrupt_a_hung_remote(tmp_path, hung):
    with ThreadPoolExecutor() as threads:
        fetch = threads.submit(update_mirror, HUNG, tmp_path / "mirror")
        with hung.open() as pipe:
            interrupt_remotes()
            assert pipe.read() == ""
    assert type(fetch.exception()) is InputError
