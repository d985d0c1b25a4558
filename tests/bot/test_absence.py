"""An issue that goes missing is hidden at once, deleted only when that is confirmed, and comes back if it can."""

import json
from datetime import timedelta

import pytest

from bot.intake.receiving import Receiver
from bot.store.suggestions import Suggestion
from connectors.sandbox.state import Reply
from tests.factories import issue

TEXT = "Opening the treasury vault twice corrupts every ledger entry"


@pytest.fixture
def bot(install, dialect):
    """It has 20 old issues, each with a row on the scorecard."""
    bot = install(dialect)
    for number in range(1, 21):
        bot.sandbox.add(issue(number, f"Old report {number}"))
    bot("sync")
    for id in bot.sandbox.issues:
        bot.project().store.suggestions.record(id, [Suggestion(id, "files", ("a.c",), 0, True, False)])
    return bot


def later(bot, **time):
    bot.sandbox.clock_offset += timedelta(**time)


def held(bot):
    """How many issues are in sight, how many are stored, and how many have their scorecard row."""
    project = bot.project()
    return len(project.store.issues.all()), project.store.issues.count(), len(project.store.suggestions.all())


def reads_of(bot, id):
    return [request for request in bot.server.requests if request.path.endswith((f"/bug/{id}", f"/issue/{id}"))]


def test_lost_access_fails_each_poll_deletes_nothing_and_ends_when_access_returns(bot):
    bot.sandbox.has_access = False
    filed = bot.sample.file_vague()
    for _ in range(2):
        later(bot, days=1)
        assert "projects.app.key: this account sees no" in bot("poll", succeeds=False).err
    assert held(bot) == (0, 20, 20) and "is hidden" in bot("suggest", bot.sandbox.issues["1"].key, succeeds=False).err
    assert "all hidden" in bot("retrain", succeeds=False).err
    bot.sandbox.has_access = True
    bot("poll")
    assert held(bot) == (21, 21, 21) and bot.sandbox.bot_comments(filed.id)


def test_a_project_that_lists_nothing_is_never_emptied(bot):
    bot.sandbox.hidden = set(bot.sandbox.issues)
    for _ in range(2):
        later(bot, days=30)
        assert "trackers.main.token_env: this account sees none of the 20" in bot("poll", succeeds=False).err
    assert held(bot) == (0, 20, 20) and bot("status", "--json").json[0]["hidden"] == 20
    bot.sandbox.hidden.remove("1")  # the others' week only starts now
    bot("poll")
    assert held(bot) == (1, 20, 20)
    bot.sandbox.hidden.clear()
    bot("sync")
    assert held(bot) == (20, 20, 20)


def test_many_that_vanish_together_are_kept_for_a_week_whatever_the_tracker_says(bot):
    gone = {id: bot.sandbox.issues.pop(id) for id in map(str, range(1, 16))}
    bot("sync")
    later(bot, days=6)
    bot("sync")
    assert held(bot) == (5, 20, 20)
    bot.sandbox.add(gone["1"])
    later(bot, days=2)
    bot("sync")
    assert held(bot) == (6, 6, 6)


def test_an_issue_out_of_sight_is_hidden_within_the_hour_and_returns_with_what_changed_meanwhile(bot):
    bot.sandbox.hidden.add("3")
    bot.sandbox.edit("3", summary="Edited out of sight")
    later(bot, minutes=55)
    bot("poll")
    assert held(bot) == (19, 20, 20)
    assert bot("retrain", "--json").json[0]["summary"]["issues"] == 19
    bot.sandbox.hidden.clear()
    later(bot, minutes=55)
    bot("poll")
    assert held(bot) == (20, 20, 20) and bot.project().store.issues.get("3").summary == "Edited out of sight"


def test_hundreds_return_without_being_read_one_by_one(install, dialect):
    bot = install(dialect)
    for number in range(1, 251):
        bot.sandbox.add(issue(number))
    bot("sync")
    bot.sandbox.hidden = set(map(str, range(2, 251)))
    bot("sync")
    bot.sandbox.edit("7", restricted=True)
    later(bot, hours=1)
    bot("sync")
    bot.sandbox.hidden.clear()
    bot.server.requests.clear()
    bot("sync")
    assert held(bot)[:2] == (249, 249) and len(bot.server.requests) < 30


def test_an_imported_issue_that_the_tracker_does_not_show_is_hidden_and_never_deleted(install):
    bot = install(bugs=3)
    record = {"id": 50, "summary": "Since restricted", "creation_time": "2020-01-01T00:00:00Z"}
    (bot.folder / "bugs.json").write_text(json.dumps(record))
    bot("import", bot.folder / "bugs.json")
    assert bot("suggest", "50").status == 0
    for _ in range(2):
        bot("sync")
        later(bot, days=30)
    assert held(bot)[:2] == (3, 4)


def test_a_new_bug_that_is_out_of_sight_for_a_while_still_gets_its_comment(bot):
    filed = bot.sample.file_vague()
    bot("sync")
    bot.sandbox.hidden.add(filed.id)
    bot("poll")
    bot.sandbox.hidden.clear()
    later(bot, hours=1)
    bot("poll")
    assert len(bot.sandbox.bot_comments(filed.id)) == 1


def test_an_archived_issue_is_read_once_and_kept(bot):
    bot.sandbox.archived.add("3")
    for _ in range(4):
        later(bot, days=5)
        bot("poll")
    assert len(reads_of(bot, "3")) == 1 and held(bot) == (19, 20, 20)
    bot.sandbox.archived.clear()
    bot("sync")
    assert held(bot) == (20, 20, 20)


@pytest.mark.parametrize(("failed_listings", "kept"), [(3, 20), (4, 19)])
def test_a_passing_server_error_does_not_purge_an_issue_whose_week_is_up(bot, waits, failed_listings, kept):
    bot.sandbox.archived.add("3")
    bot.sandbox.broken["3"] = 500
    bot("sync")
    later(bot, days=8)
    for _ in range(failed_listings):
        bot("sync")
    bot.sandbox.broken.clear()
    bot("sync")
    assert held(bot) == (19, kept, kept)


def test_a_restricted_issue_that_the_bot_can_see_is_not_read_at_every_listing(bot):
    bot.sandbox.edit("3", restricted=True)
    for _ in range(3):
        bot("sync")
        later(bot, hours=1)
    assert reads_of(bot, "3") == [] and held(bot) == (19, 19, 19)
    bot.sandbox.edit("3", restricted=False)
    bot("sync")
    assert held(bot)[0] == 20


@pytest.mark.parametrize("status", [403, 500])
def test_an_issue_that_fails_for_good_stops_no_other_and_is_read_when_it_can_be(bot, status):
    queued = bot.sample.file_vague()
    bot("sync")
    unseen, sound = bot.sample.file_vague(), bot.sample.file_vague()
    bot.sandbox.broken = dict.fromkeys([queued.id, unseen.id], status)
    for _ in range(3):
        bot("poll")
        later(bot, hours=1)
    assert [id for id in bot.sandbox.issues if bot.sandbox.bot_comments(id)] == [sound.id]
    reasons = bot("status", "--json").json[0]["set_aside"]
    assert list(reasons) == [queued.id, unseen.id] and f"HTTP {status}" in reasons[queued.id]
    bot.sandbox.broken.clear()
    bot("poll")
    assert [len(bot.sandbox.bot_comments(each.id)) for each in (queued, unseen, sound)] == [1, 1, 1]


def test_an_issue_that_cannot_be_read_is_not_cited_and_holds_up_no_comment(fresh):
    original = fresh.sandbox.file("Vault corrupts the quarterly ledger", TEXT)
    fresh("poll")
    later(fresh, minutes=20)
    fresh("poll")
    fresh.sandbox.broken[original.id] = 500
    twin = fresh.sandbox.file("Vault corrupts the ledger", TEXT)
    (row,) = fresh("poll", "--json").json
    assert row["issue"] == twin.key and "duplicate" not in (row["comment"] or "")


def test_an_outage_is_not_taken_for_every_issues_fault(bot):
    bot.sample.file_vague()
    bot("sync")

    def fail_from_the_first_single_read(request, carry_out):
        return Reply({}, 500) if reads_of(bot, "21")[1:] else carry_out()

    bot.server.intercept = fail_from_the_first_single_read
    assert "HTTP 500" in bot("poll", succeeds=False).err
    assert held(bot)[0] == 21


def test_a_clock_that_jumps_ahead_and_back_stops_nothing(bot):
    bot.configure(settle_minutes=3)
    before = bot.sample.file_vague()
    later(bot, days=400)
    during = bot.sample.file_vague()
    bot.sandbox.edit("1", summary="Edited in the future")
    bot("poll")
    later(bot, days=-400, minutes=5)
    bot.sandbox.edit("1", summary="Edited afterwards")
    bot.sandbox.hidden.add("2")
    bot("poll")
    issues = bot.project().store.issues
    assert (issues.get("1").summary, issues.get("2")) == ("Edited afterwards", None)
    assert [len(bot.sandbox.bot_comments(each.id)) for each in (before, during)] == [1, 1]


def test_a_first_sync_by_a_clock_that_was_ahead_does_not_make_new_bugs_old(install):
    bot = install()
    later(bot, days=400)
    bot("sync")
    later(bot, days=-400)
    filed = bot.sample.file_vague()
    bot("poll")
    assert bot.sandbox.bot_comments(filed.id)


def test_a_lagging_search_is_not_taken_for_a_filter_that_no_longer_matches(install):
    bot = install("jira-cloud")
    bot.configure(jql="labels = public")
    bot("sync")
    filed = bot.sandbox.file("Help", keywords=("public",))
    bot("sync")
    bot.sandbox.search_lag = timedelta(minutes=5)
    bot("poll")
    assert bot.sandbox.bot_comments(filed.id)


def test_a_forgotten_issue_stays_forgotten_when_a_look_at_it_finds_nothing(bot, monkeypatch):
    bot("forget", bot.sandbox.issues["1"].key)
    monkeypatch.setenv("TEST_TOKEN", bot.sandbox.token)
    project = bot.project()
    bot.sandbox.hidden.add("1")
    assert Receiver(project.feed, project.store, project.feed.tracker.check_in()).look_up("1") is None
    bot.sandbox.hidden.clear()
    bot.sandbox.edit("1", summary="Changed, so that a sync reads it")
    bot("sync")
    assert not project.store.issues.get("1")
