import json
import sqlite3
import time

import pytest

from bot.learning.promotion import promote
from bot.learning.setup import start_training
from models.model import Model
from models.progress import silent
from models.skill import Skill


def parts(bot):
    return bot("status", "--json").json[0]["model"]["summary"]["parts"]


def live_version(bot):
    return bot("status", "--json").json[0]["model"]["version"]


def test_links_predictions_and_comments_are_recorded(trained):
    filed = trained.sample.file_detailed()
    trained("poll")
    with sqlite3.connect(trained.folder / "data/bot.db") as database:
        assert database.execute("SELECT count(*) FROM links").fetchone() == (160,)
        version, record = database.execute("SELECT model_version, record FROM predictions").fetchone()
        assert database.execute("SELECT state, text FROM comments").fetchall() == [
            ("posted", *trained.sandbox.bot_comments(filed.id))
        ]
    assert (version, json.loads(record)["advice"]["component"]) == (1, "Debugger")


def test_an_interrupted_backfill_resumes(install, dialect):
    bot = install(dialect, bugs=30)
    bot.sandbox.page_size = 10

    def searches():
        return [request for request in bot.server.requests if "search" in request.path or request.path == "/rest/bug"]

    bot.server.intercept = lambda _request, carry_out: carry_out() if len(searches()) <= 2 else None
    bot("sync", succeeds=False)
    bot.server.intercept = lambda _request, carry_out: carry_out()
    assert any(f"read {count} issues; 30 are stored" in out for out in [bot("sync").out] for count in range(10, 15))


def test_the_encoder_is_tuned_again_only_when_its_settings_change(trained):
    first = parts(trained)["encoder"]["version"]
    trained("retrain")
    assert parts(trained)["encoder"]["outcome"].startswith(f"kept {first}")
    trained.configure(encoder={"tuning": "lora"})
    trained("retrain")
    assert parts(trained)["encoder"]["version"] != first
    trained.configure(encoder={"reuse": first})
    trained("retrain")
    assert parts(trained)["encoder"]["version"] == first


def test_projects_can_share_one_encoder(trained):
    trained.configure(encoder={"shared": True}, extra='[projects.twin]\ntracker = "main"\nkey = "SAMPLE"')
    trained("sync")
    app, twin = (record["summary"]["parts"]["encoder"] for record in trained("retrain", "--json").json)
    assert app["version"] == twin["version"] and "key sentences and whole reports" in app["outcome"]


def test_a_head_that_got_worse_is_not_promoted_and_the_others_are(trained):
    for number in range(81, 161):
        bug = trained.sandbox.issues[str(number)]
        trained.sandbox.edit(bug.id, who=bug.id, priority=("Highest", "Medium", "Low")[number % 3])
    trained("sync")
    trained("retrain")
    assert parts(trained)["priority"]["outcome"].startswith("kept the live one")
    assert parts(trained)["severity"]["outcome"] == "promoted"
    assert trained.suggest(trained.sample.file_detailed())["advice"]["priority"] == "high"


def test_a_full_disk_leaves_the_live_model_serving(trained):
    (trained.folder / "data/models/app/2.json").symlink_to("/dev/full")
    assert "No space left" in trained("retrain", succeeds=False).err
    assert live_version(trained) == 1 and trained.suggest(trained.sample.file_detailed())["advice"]


def test_a_rollback_holds_until_released_and_old_models_are_pruned(install):
    bot = install(bugs=3)
    bot("sync")
    for _ in range(2):
        bot("retrain")
    bot("rollback")
    for _ in range(8):
        bot("retrain")
    assert live_version(bot) == 1
    assert [record["version"] for record in bot("models", "--json").json] == [1, *range(4, 11)]
    assert len(list((bot.folder / "data/models/app").iterdir())) == 8
    assert "no such model" in bot("rollback", 2, succeeds=False).err
    bot("rollback", "--release")
    assert live_version(bot) == 10


@pytest.mark.parametrize(
    "choices",
    [
        {"classifier": "svm", "technique": "bluir"},
        {"classifier": "layer", "technique": "blizzard"},
        {"classifier": "cnn", "balance": True},
    ],
)
def test_the_papers_other_choices_train_and_serve(install, choices):
    bot = install(bugs=60)
    bot.configure(**choices)
    bot("sync")
    bot("retrain")
    record = bot.suggest(bot.sample.file_detailed())
    assert record["files"][0]["path"].endswith("BreakpointController.java")
    assert sum(record["severity"].values()) == pytest.approx(1, abs=1e-3)


def test_evaluate_scores_the_newest_part_and_changes_no_model(trained):
    (tables_,) = trained("evaluate", "--json").json
    figures = {row["figure"]: (row["value"], row["cases"]) for row in tables_["figures"]}
    # Of the newest 64 sample bugs, the 10 whose number divides by 6 are vague; the others name their file and area.
    assert figures["files_top1"][1] == 64 and figures["files_top1"][0] >= 54 / 64
    assert figures["component_top1"] == (1, 54) and figures["advice_precision"][0] > 0.9
    assert {row["field"] for row in tables_["thresholds"]} == {"severity", "priority", "component"}
    assert live_version(trained) == 1 and "files_top1" in trained("evaluate", "--only", "files").out
    assert "component_top1" in trained("evaluate", "--only", "labels").out


def test_evaluate_follows_the_papers_beside_the_constant_guess(trained):
    options = "--protocol", "paper", "--technique", "bm25", "--seeds", 2, "--base", trained.base, "--json"
    (found,) = trained("evaluate", *options).json
    assert (found["labels"][0]["high"], found["labels"][0]["low"]) == (134, 26)
    accuracy = {(row["classifier"], row["smote"], row["features"]): row["accuracy"] for row in found["classifiers"]}
    assert accuracy["constant guess", "none", "none"] == 134 / 160 < accuracy["random forest", "inside folds", "all"]
    assert len(accuracy) == 14 and len(found["importance"]) == 5
    severity = {
        (row["method"], row["classifier"]): row["macro_f1"] for row in found["Keys4BR"] if row["task"] == "severity"
    }
    assert len(severity) == 11 and severity["constant guess", ""] < 0.5 < 0.9 < severity["TF-IDF", "svm"]


def test_a_retrain_killed_halfway_leaves_the_live_model_serving_and_no_lock_behind(trained):
    trained.configure(encoder={"pooling": "first"})
    with trained.start("retrain") as process:
        while len(list((trained.folder / "data/encoders").iterdir())) < 2 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert live_version(trained) == 1 and trained.suggest(trained.sample.file_detailed())["advice"]
    trained("retrain")
    assert live_version(trained) == 2


def test_a_part_that_is_worse_than_the_trivial_answer_gives_way_to_the_built_in_one(trained):
    project = trained.project()
    training = start_training(project.memory, "", None, silent)
    training.model = project.memory.model()[1]
    training.skills["query_quality"] = Skill("AUC", 0.3, 0.5, error=0.05, cases=40)
    promotion = promote(training, Model.built_in(project.config), {})
    assert training.model.quality.blend != promotion.model.quality.blend == (1, 0, 0)
    assert promotion.parts["query_quality"].outcome.startswith("rejected") and not promotion.promoted


def test_the_file_ranker_rests_until_enough_fixes_are_new_or_its_settings_change(trained):
    trained("retrain")
    found = parts(trained)
    assert found["files"]["outcome"] == found["query_quality"]["outcome"] == "kept the live one: too few fixes are new"
    assert found["severity"]["outcome"] == "promoted" and trained.project().memory.model()[1].quality.blend != (1, 0, 0)
    trained.configure(exclude_paths=["docs/*"])
    trained("retrain")
    assert parts(trained)["files"]["outcome"] == "promoted"


def test_evaluate_works_with_a_retired_component(trained):
    trained.configure(retired_components=["Debugger"])
    (found,) = trained("evaluate", "--only", "labels", "--json").json
    assert 0.5 < next(row["value"] for row in found["figures"] if row["figure"] == "component_top1") < 0.9
