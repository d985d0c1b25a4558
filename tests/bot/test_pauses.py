"""The bot leaves a tracker alone that has turned it away. Each command here stands for a restart."""

import sqlite3
from datetime import timedelta

import pytest

from connectors.sandbox.state import Reply


def wait(bot, minutes):
    bot.sandbox.clock_offset += timedelta(minutes=minutes)
    with sqlite3.connect(bot.folder / "data/bot.db") as database:
        database.execute("UPDATE pauses SET until = until - ?", [60 * minutes])


def test_a_ban_that_each_request_renews_is_sat_out(install):
    bot = install()
    bot("sync")
    bot.sandbox.ban.enforced, bot.sandbox.ban.until = True, bot.sandbox.now() + timedelta(hours=1)
    filed = bot.sample.file_vague()
    assert "HTTP 429" in bot("poll", succeeds=False).err
    bot.server.requests.clear()
    for command in ("poll", "sync", "doctor", "poll"):
        wait(bot, 15)
        result = bot(command, succeeds=False)
        assert "not tried again for" in result.err + result.out
    assert not bot.server.requests
    wait(bot, 6)
    bot("poll")
    assert bot.sandbox.bot_comments(filed.id)


def test_a_wrong_key_never_earns_a_ban_and_a_new_one_is_tried_at_once(install, monkeypatch):
    bot = install()
    bot.configure(extra="".join(f'[projects.p{n}]\ntracker = "main"\nkey = "SAMPLE"\n' for n in range(6)))
    bot("sync")
    bot.sandbox.ban.enforced = True
    with monkeypatch.context() as patch:
        patch.setattr(type(bot), "environment", {"TEST_TOKEN": "revoked"})
        for _ in range(5):
            assert "trackers.main.token_env" in bot("poll", succeeds=False).err
    assert len(bot.sandbox.ban.wrong_keys) == 3 and bot.on_disk("revoked") == []
    bot("poll")


def test_a_long_retry_after_is_obeyed(fresh):
    fresh.server.intercept = lambda *_: Reply({}, 503, {"Retry-After": "1800"})
    fresh("poll", succeeds=False)
    fresh.server.intercept = lambda _request, carry_out: carry_out()
    wait(fresh, 29)
    assert "not tried again for 1 min" in fresh("poll", succeeds=False).err
    wait(fresh, 2)
    fresh("poll")


def test_comments_that_were_refused_go_out_when_the_right_returns(fresh):
    fresh.sandbox.denied.add("comment")
    filed = [fresh.sandbox.file(f"Help {number}") for number in range(8)]
    assert "was refused" in fresh("poll", succeeds=False).err
    fresh.server.requests.clear()
    fresh("poll")
    assert sum(request.method == "POST" for request in fresh.server.requests) == 3
    assert len(fresh("status", "--json").json[0]["set_aside"]) == 8
    fresh.sandbox.denied.clear()
    newer = fresh.sandbox.file("Help again")
    assert fresh("poll", "--json").json[-1]["issue"] == newer.key
    assert [len(fresh.sandbox.bot_comments(each.id)) for each in filed] == [1] * 8
    assert fresh("status", "--json").json[0]["set_aside"] == {}


def test_a_refused_comment_is_given_up_once_the_bug_is_too_old(fresh):
    fresh.sandbox.denied.add("comment")
    filed = fresh.sample.file_vague()
    fresh("poll", succeeds=False)
    fresh.sandbox.denied.clear()
    wait(fresh, 4 * 24 * 60)
    assert [row["reason"] for row in fresh("poll", "--json").json] == ["it is too old"]
    assert not fresh.sandbox.bot_comments(filed.id)


@pytest.mark.parametrize("dialect", ["jira-dc"])
def test_a_401_for_one_issue_is_not_taken_for_a_bad_token(fresh):
    locked, other = fresh.sample.file_vague(), fresh.sample.file_vague()
    path = f"/issue/{locked.id}/comment"
    fresh.server.intercept = lambda request, carry_out: Reply({}, 401) if path in request.path else carry_out()
    assert "was refused" in fresh("poll", succeeds=False).err
    assert fresh.sandbox.bot_comments(other.id) and fresh("poll").status == 0


def test_a_bug_with_nothing_to_say_waits_while_the_repository_cannot_be_read(install):
    bot = install()
    bot("sync")
    filed, away = bot.sample.file_vague(), bot.sample.repository.rename(bot.folder / "unmounted")
    bot("poll")
    away.rename(bot.sample.repository)
    bot("poll")
    assert bot.sandbox.bot_comments(filed.id)
