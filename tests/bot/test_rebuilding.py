"""Whatever can be rebuilt is rebuilt, and what cannot be reached for now costs nothing that was learnt."""

import shutil
from types import SimpleNamespace

import pytest
from sqlalchemy import delete, make_url

from bot.admin.backup import back_up
from bot.store import tables
from bot.triage import triage_all
from connectors.errors import DamagedModel, InputError
from connectors.git.command import git


def summary(bot):
    return bot("status", "--json").json[0]["model"]["summary"]


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[-4] ^= 1
    file.write_bytes(content)


def encoder_folder(bot):
    return bot.folder / "data/encoders" / summary(bot)["parts"]["encoder"]["version"]


@pytest.mark.parametrize("name", ["encoders/*/adapter.safetensors", "encoders/*/recipe.json", "models/app/1.json"])
def test_a_damaged_file_fails_poll_and_doctor_in_one_line_and_leaves_the_bug_waiting(trained, name):
    file, filed = next((trained.folder / "data").glob(name)), trained.sample.file_detailed()
    sound = file.read_bytes()
    for damage in (flip_a_bit, lambda file: file.write_bytes(sound[:50]), lambda file: file.unlink()):
        damage(file)
        error = trained("poll", succeeds=False).err
        assert "missing or damaged: run `bot retrain`" in error and "\n" not in error
    assert "missing or damaged" in trained("doctor", "--json", succeeds=False).out
    file.write_bytes(sound)
    trained("poll")
    assert len(trained.sandbox.bot_comments(filed.id)) == 1


def test_a_changed_digit_in_a_model_file_is_noticed(trained):
    file = trained.folder / "data/models/app/1.json"
    file.write_text(file.read_text().replace("0.1", "0.9", 1))
    with pytest.raises(DamagedModel):
        trained.project().memory.model()


@pytest.mark.parametrize("encoder", [{}, {"tuning": "none"}])
def test_a_retrain_replaces_a_damaged_encoder_and_holds_over_no_head_that_needs_it(trained, encoder):
    flip_a_bit(encoder_folder(trained) / "adapter.safetensors")
    trained.configure(encoder=encoder)
    for number in range(81, 161):  # with a sound encoder, the live priority head would now be kept
        trained.sandbox.edit(str(number), who=str(number), priority=("Highest", "Medium", "Low")[number % 3])
    trained("sync")
    trained("retrain")
    assert summary(trained)["encoders"] == [encoder_folder(trained).name]
    assert trained.suggest(trained.sample.file_detailed())["advice"]["component"] == "Debugger"


def test_a_reused_encoder_is_copied_again_or_else_replaced(trained):
    source = shutil.copytree(encoder_folder(trained), trained.folder / "ours")
    trained.configure(encoder={"reuse": str(source), "tuning": "none"})
    trained("retrain")
    flip_a_bit(copy := trained.folder / "data/encoders/ours/adapter.safetensors")
    trained("retrain")
    assert copy.read_bytes() == (source / "adapter.safetensors").read_bytes() and "ours" in summary(trained)["encoders"]
    flip_a_bit(copy)
    shutil.rmtree(source)
    trained("retrain")
    assert "ours" not in summary(trained)["encoders"]


def test_a_new_model_with_the_number_of_a_forgotten_one_is_picked_up(install):
    bot = install(bugs=3)
    bot("sync")
    bot("retrain")
    running = bot.project()
    assert running.memory.model()[1].locator.technique == "learnt"
    with bot.workspace().engine.begin() as connection:
        connection.execute(delete(tables.models))
    bot.configure(technique="bm25")
    bot("retrain")
    version, model = running.memory.model()
    assert (version, model.locator.technique) == (1, "bm25")


def test_the_cache_and_mirrors_can_go_while_the_service_runs(install):
    bot = install(bugs=30)
    bot.configure(repositories=[bot.sample.repository.as_uri()])
    bot("sync")
    running, issues = bot.project(), list(bot.sandbox.issues.values())

    def files(project, issue):
        return [(file.path, file.score) for file in next(triage_all(project.memory, [issue])).files]

    assert files(running, issues[0])
    shutil.rmtree(bot.folder / "data/mirrors")
    (bot.folder / "data/cache.db").write_text("garbage")
    found = files(running, issues[-2])
    assert len(found) == 20 and found == files(bot.project(), issues[-2])


@pytest.mark.parametrize("outage", ["path gone", "remote down", "blobs lost", "emptied"])
def test_a_retrain_without_the_repository_keeps_what_it_learnt_from_it(trained, outage, caplog):
    before, model = summary(trained), trained.project().memory.model()[1]
    code = trained.sample.repository
    if outage == "blobs lost":  # which shows only once the training is under way
        git(code, "config", "uploadpack.allowFilter", "true")
        git(trained.folder, "clone", "-q", "--bare", "--filter=blob:none", code.as_uri(), "partial")
        (trained.folder / "data/cache.db").unlink()
    shutil.rmtree(code)
    if outage == "emptied":
        git(trained.folder, "init", "-q", "--bare", "code")
    source = {"remote down": code.as_uri(), "blobs lost": "partial"}.get(outage, "code")
    trained.configure(repositories=[source], encoder={"tuning": "lora"})  # a reason to tune again, given the code
    trained("retrain")
    after, new = summary(trained), trained.project().memory.model()[1]
    assert "training only what needs no code" in caplog.text
    assert after["parts"]["files"]["outcome"] == "kept the live one: a repository cannot be read"
    assert new.locator == model.locator and new.quality.blend == model.quality.blend != (1, 0, 0)
    assert new.warning == model.warning
    assert after["fixes"] == trained("status", "--json").json[0]["linked"] == 160
    assert after["parts"]["severity"]["outcome"] == "promoted" and after["encoders"] == before["encoders"]


def test_a_poll_without_the_repository_gives_labels_and_the_warning_but_no_files(trained):
    trained.configure(show_files=True)
    shutil.rmtree(trained.sample.repository)
    detailed, vague = trained.sample.file_detailed(), trained.sandbox.file("Nothing works")
    trained("poll")
    (comment,) = trained.sandbox.bot_comments(detailed.id)
    assert "Component: Debugger" in comment and ".java" not in comment
    assert "may not be enough" in "".join(trained.sandbox.bot_comments(vague.id))


def test_an_encoder_that_had_to_be_made_without_the_code_is_replaced_when_it_is_back(install):
    bot = install(bugs=60)
    bot.configure(encoder={"tuning": "none"})
    bot("sync")
    away = bot.sample.repository.rename(bot.folder / "away")
    assert "projects.app.repositories: " in bot("retrain", succeeds=False).err
    assert summary(bot)["parts"]["severity"]["outcome"].startswith("promoted")
    away.rename(bot.sample.repository)
    bot("retrain")
    assert summary(bot)["parts"]["encoder"]["outcome"] == "left untuned"  # and not "kept"


def test_a_damaged_cache_does_not_stop_a_backup(install):
    bot = install(bugs=1)
    bot("sync")
    (bot.folder / "data/cache.db").write_text("garbage" * 100)
    bot("backup", bot.folder / "copy")
    assert (bot.folder / "copy/bot.db").exists()


def test_a_missing_pg_dump_is_explained_and_leaves_nothing_behind(install, tmp_path, monkeypatch):
    workspace = install().workspace()
    workspace.engine = SimpleNamespace(dialect=SimpleNamespace(name="postgresql"), url=make_url("postgresql:///bot"))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    with pytest.raises(InputError, match="pg_dump is not installed"):
        back_up(workspace, tmp_path / "backups/today")
    assert not list((tmp_path / "backups").iterdir())
