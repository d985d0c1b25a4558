"""A data folder that the released commit wrote opens whole. `tests/released/` says how it was made."""

import json
import sqlite3
import tarfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from bot.store.outbox import State
from connectors.issue import Issue
from connectors.sandbox.sample import Sample
from connectors.sandbox.state import Sandbox

ENCODER = {"base": "example/tiny-roberta", "synonyms": "distilbert/distilroberta-base"}


@pytest.fixture
def released(install, tmp_path, monkeypatch):
    """Its tracker is as it was then, an hour later. `printed` is what that commit's commands gave."""
    with tarfile.open(Path(__file__).parents[1] / "released/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    issues = TypeAdapter(list[Issue]).validate_json((tmp_path / "tracker.json").read_bytes())
    sandbox = Sandbox("bugzilla", "SAMPLE", issues)
    sandbox.clock_offset = issues[-1].created + timedelta(hours=1) - datetime.now(UTC)
    bot = install(sample=Sample(sandbox, tmp_path / "code"))
    bot.configure(encoder=ENCODER, show_files=True)
    bot.printed = json.loads((tmp_path / "printed.json").read_text())
    return bot


def rows(bot, table):
    with sqlite3.connect(bot.folder / "data/bot.db") as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {table}")]


def test_every_issue_comment_record_and_scorecard_row_is_there(released):
    issues, comments, suggestions = (rows(released, table) for table in ("issues", "comments", "suggestions"))
    project = released.project()
    assert {issue.id: (issue.summary, len(issue.history or ())) for issue in project.store.issues.all()} == {
        row["id"]: (record["summary"], len(record["history"] or ()))
        for row in issues
        for record in [json.loads(row["record"])]
    }
    assert {
        entry.issue_id: (entry.state, entry.text, entry.comment_id) for entry in project.store.outbox.entries(*State)
    } == {row["issue_id"]: (row["state"], row["text"], row["comment_id"]) for row in comments}
    assert (len(issues), len(comments), len(project.store.suggestions.all())) == (107, 6, len(suggestions))

    def totals(printed):
        names = "kind", "month", "made", "followed", "overruled"  # "undecided" turns into "left" as the folder ages
        return [[row[name] for name in names] for row in printed[0]["scorecard"]]

    assert totals(released("scorecard", "--json").json) == totals(released.printed["scorecard"])
    assert released.printed["status"][0].items() <= released("status", "--json").json[0].items()
    assert not released.server.requests


@pytest.mark.parametrize("version", [1, 2])
def test_each_model_and_its_tuned_encoder_predict_as_they_did(released, version):
    (released.folder / "data/cache.db").unlink()  # so that the encoder has to run
    assert released("models", "--json").json == released.printed["models"]
    released("rollback", version)
    (before,), (after,) = released.printed["suggest"], released("suggest", "102", "--json").json
    for name in ("severity", "priority", "component", "reopen", "query_quality"):
        assert after[name] == pytest.approx(before[name], abs=0.02)
    assert (after["advice"], after["files"][0]["path"]) == (before["advice"], before["files"][0]["path"])
    assert after["duplicates"][0]["issue"] == "101"


def test_it_goes_on_polling_and_training_and_mends_what_a_quote_of_the_bot_erased(released):
    assert released.project().store.issues.get("102").comments == ()
    # Of the bugs that it had seen, 101 and 102 have their comments, 104 a preview, 105 was refused and 106 waits.
    assert [row["issue"] for row in released("poll", "--json").json if row["state"] == "posted"] == ["105", "106"]
    assert [len(released.sandbox.bot_comments(str(id))) for id in range(101, 107)] == [1, 1, 0, 0, 1, 1]
    (quoting,) = released.project().store.issues.get("102").comments
    assert quoting.author == "lead@example.org" and quoting.text.endswith("I disagree.")
    (trained,) = released("retrain", "--json").json
    assert trained["version"] == 3 and trained["summary"]["parts"]["encoder"]["outcome"].startswith("kept")


def test_a_purge_reaches_the_comments_that_it_had_stored(released):
    released.sandbox.edit("101", restricted=True)
    released.sandbox.hidden |= {"105", "106"}
    released("poll")
    assert [row["text"] for row in rows(released, "comments") if row["issue_id"] in ("102", "104")] == [None, None]
    assert "the comment on 102 quotes 101" in released("status").out


def test_it_is_not_taken_for_another_trackers(released):
    released.sandbox.issues.clear()
    for number in range(1, 30):
        released.sandbox.add(Issue(str(number), str(number), "", *[released.sandbox.now()] * 2, "Another tracker's"))
    assert "bot forget --project app --all" in released("poll", succeeds=False).err
    assert released.on_disk("Another tracker's") == []


def test_an_issue_that_was_set_aside_still_is(released):
    with sqlite3.connect(released.folder / "data/bot.db") as database:
        database.execute("INSERT INTO problems VALUES ('app', '950', 'it has no summary')")
    assert released("status", "--json").json[0]["set_aside"]["950"] == "it has no summary"


@pytest.mark.parametrize("synced", [True, False])
def test_its_project_may_be_renamed_at_the_upgrade(released, synced):
    with sqlite3.connect(released.folder / "data/bot.db") as database:
        database.execute("DELETE FROM cursors WHERE NOT ?", [synced])
    released.config.write_text(released.config.read_text().replace("projects.app", "projects.studio"))
    (status,) = released("status", "--json").json
    assert (status["issues"], status["model"]["version"], status["comments"]["posted"]) == (107, 2, 2)
