"""At most one comment, none missed, and none where it is not wanted."""

import re
import shutil
import sqlite3
from datetime import timedelta

import pytest

from bot.store.outbox import State
from bot.store.suggestions import Suggestion
from connectors.issue import Attachment
from connectors.note import MARKER
from connectors.sandbox.state import Reply
from tests.factories import issue


def on_post(bot, handle):
    bot.server.intercept = lambda request, carry_out: handle(carry_out) if request.method == "POST" else carry_out()


def age_sends(bot, seconds):
    with sqlite3.connect(bot.folder / "data/bot.db") as database:
        database.execute("UPDATE comments SET sent = sent - ?", [seconds])


def comments(bot, filed):
    return len(bot.sandbox.bot_comments(filed.id))


def test_a_preview_is_the_default_and_is_never_posted_later(fresh):
    fresh.config.write_text(fresh.config.read_text().replace("post = true", ""))
    filed = fresh.sample.file_vague()
    assert "It would help to add" in fresh("poll").out
    fresh.configure()
    fresh("poll")
    assert comments(fresh, filed) == 0


def test_sync_never_comments_and_does_not_make_poll_miss_the_bug(fresh):
    filed = fresh.sample.file_vague()
    fresh("sync")
    assert comments(fresh, filed) == 0
    fresh("poll")
    assert comments(fresh, filed) == 1


def test_bugs_from_before_the_first_sync_get_nothing(install, dialect):
    bot = install(dialect)
    filed = bot.sample.file_vague()
    bot("poll")
    bot.sandbox.comment(filed.id, "Any news?")
    bot("poll")
    assert comments(bot, filed) == 0


def test_an_imported_bug_gets_nothing(install):
    bot = install()
    bot("sync")
    filed = bot.sample.file_vague()
    (bot.folder / "bugs.jsonl").write_text(
        f'{{"id": {filed.id}, "summary": "x", "creation_time": "{filed.created.isoformat()}"}}'
    )
    bot("import", bot.folder / "bugs.jsonl")
    bot("poll")
    assert comments(bot, filed) == 0


def test_ineligible_bugs_get_nothing(fresh):
    fresh.configure(ignore_reporters=["CI@example.org"])
    file = fresh.sandbox.file
    triaged = file("Help")
    fresh.sandbox.comment(triaged.id, "Known, and not urgent.", "lead@example.org")
    quiet = [
        file("Help", kind="Task"),
        file("Help", restricted=True),
        file("Help", reporter="ci@example.org"),
        file("Help", keywords=("no-triage-bot",)),
        file("Help", "no-triage-bot"),
        file("Help", reporter="release-bot@example.org"),
        fresh.sandbox.edit(triaged.id, "lead@example.org", priority="Low"),
        fresh.sandbox.edit(file("Help").id, state="resolved", resolution="INVALID"),
    ]
    eligible = file("Help")
    fresh("poll")
    assert [comments(fresh, each) for each in [*quiet, eligible]] == [0] * 8 + [1]


def test_a_bug_settles_first_and_ages_out_after_downtime(fresh):
    fresh.configure(settle_minutes=3)
    settling = fresh.sample.file_vague()
    fresh("poll")
    assert comments(fresh, settling) == 0
    fresh.sandbox.clock_offset = timedelta(minutes=4)
    fresh("poll")
    stale = fresh.sample.file_vague()
    fresh.sandbox.clock_offset = timedelta(days=4)
    fresh("poll")
    assert (comments(fresh, settling), comments(fresh, stale)) == (1, 0)


def test_the_hourly_cap_delays_comments_and_drops_none(fresh):
    fresh.configure(comments_per_hour=2)
    filed = [fresh.sample.file_vague() for _ in range(3)]
    fresh("poll")
    fresh("poll")
    assert [comments(fresh, each) for each in filed] == [1, 1, 0]
    age_sends(fresh, 3601)
    fresh.sandbox.clock_offset = timedelta(days=4)
    fresh("poll")
    assert [comments(fresh, each) for each in filed] == [1, 1, 1]


def test_a_reply_lost_after_the_write_is_settled_by_reading_back(fresh):
    filed = fresh.sample.file_vague()
    on_post(fresh, lambda carry_out: carry_out() and None)
    fresh("poll", succeeds=False)
    age_sends(fresh, 3600)
    fresh("poll")
    assert comments(fresh, filed) == 1
    assert fresh("status", "--json").json[0]["comments"] == {"posted": 1}


def test_a_write_that_may_still_arrive_is_not_repeated_until_it_cannot(fresh):
    filed = fresh.sample.file_vague()
    on_post(fresh, lambda _: None)
    fresh("poll", succeeds=False)
    on_post(fresh, lambda carry_out: carry_out())
    fresh("poll")
    assert comments(fresh, filed) == 0
    age_sends(fresh, 301)
    fresh("poll")
    assert comments(fresh, filed) == 1


def test_a_rate_limited_post_goes_out_in_the_next_round(fresh):
    filed, replies = fresh.sample.file_vague(), [Reply({}, 429)]
    on_post(fresh, lambda carry_out: replies.pop() if replies else carry_out())
    fresh("poll", succeeds=False)
    fresh("poll")
    assert comments(fresh, filed) == 1


def test_a_refused_post_is_listed_and_stops_nothing(fresh):
    refused, other, replies = fresh.sample.file_vague(), fresh.sample.file_vague(), [Reply({}, 403)]
    on_post(fresh, lambda carry_out: replies.pop() if replies else carry_out())
    assert "was refused" in fresh("poll", succeeds=False).err
    assert (comments(fresh, refused), comments(fresh, other)) == (0, 1)
    assert "HTTP 403" in fresh("status", "--json").json[0]["set_aside"][refused.id]


@pytest.mark.parametrize("database", ["restored", "lost"])
def test_an_old_or_lost_database_posts_nothing_twice(fresh, database):
    shutil.copytree(fresh.folder / "data", fresh.folder / "backup")
    filed = fresh.sample.file_vague()
    fresh("poll")
    shutil.rmtree(fresh.folder / "data")
    if database == "restored":
        (fresh.folder / "backup").rename(fresh.folder / "data")
    fresh("poll")
    assert comments(fresh, filed) == 1


def test_a_second_instance_leaves_alone_what_the_first_is_posting(fresh):
    filed = fresh.sample.file_vague()

    def meanwhile(carry_out):
        on_post(fresh, lambda carry_out: carry_out())
        assert fresh.start("poll").wait() == 0
        return carry_out()

    on_post(fresh, meanwhile)
    fresh("poll")
    assert comments(fresh, filed) == 1


def test_a_bug_moved_between_two_of_the_bots_projects_gets_one_comment(install):
    bot = install()
    bot.sandbox.add(issue(1))
    bot.sandbox.edit("1", project="OTHER")
    bot.configure(
        extra='[projects.other]\ntracker = "main"\nkey = "OTHER"\nrepositories = ["code"]\n'
        "post = true\nsettle_minutes = 0"
    )
    bot("sync")
    early, late = bot.sample.file_vague(), bot.sample.file_vague()
    bot("sync")
    bot.sandbox.edit(early.id, project="OTHER")
    bot("poll")
    bot.sandbox.edit(late.id, project="OTHER")
    bot("poll")
    assert (comments(bot, early), comments(bot, late)) == (1, 1)


def test_a_forged_marker_does_not_silence_the_bot_and_its_own_comment_is_not_stored(fresh):
    filed = fresh.sample.file_vague()
    fresh.sandbox.comment(filed.id, MARKER, "someone@example.org")
    for _ in range(2):
        fresh("poll")
    assert comments(fresh, filed) == 1
    assert fresh.project().store.issues.get(filed.id).comments[-1].author == "someone@example.org"


def test_an_outage_or_a_lagging_search_loses_no_bug(fresh):
    filed, before = fresh.sample.file_vague(), fresh.project().store.cursors.get()
    fresh.server.intercept = lambda request, carry_out: (
        Reply({}, 503) if "search" in request.path or request.path == "/rest/bug" else carry_out()
    )
    fresh.sandbox.clock_offset = timedelta(minutes=1)
    assert "HTTP 503" in fresh("poll", succeeds=False).err
    assert fresh.project().store.cursors.get() == before
    on_post(fresh, lambda carry_out: carry_out())
    fresh.sandbox.search_lag = timedelta(minutes=5)
    fresh("poll")
    fresh.sandbox.clock_offset = timedelta(minutes=6)
    fresh("poll")
    assert comments(fresh, filed) == 1


def test_an_attached_file_does_not_make_one_empty_report_the_duplicate_of_another(install):
    bot = install()
    bot("sync")
    _, second = (bot.sandbox.file("Help") for _ in range(2))
    bot.sandbox.edit(second.id, attachments=(Attachment("screen.png", "image/png", second.created),))
    assert bot.suggest(second)["said"]["duplicate"] is None


def test_the_warning_is_dropped_once_the_reporter_has_supplied_what_was_lacking(fresh):
    followed_up, attached, told = (fresh.sandbox.file(f"Help {n}") for n in range(3))
    fresh.sandbox.comment(followed_up.id, "Steps: open the window, then press save")
    fresh.sandbox.edit(
        attached.id, attachments=(Attachment("crash.log", "text/plain", fresh.sandbox.now() + timedelta(seconds=5)),)
    )
    fresh.sandbox.comment(told.id, "Which steps did you take?", "triager@example.org")
    fresh("poll")
    assert [comments(fresh, each) for each in (followed_up, attached, told)] == [0, 0, 1]


def test_advice_is_dropped_on_a_field_that_a_person_has_touched(trained):
    filed = trained.sample.file_detailed()
    trained.sandbox.edit(filed.id, components=("Debugger",), severity="critical")
    trained.sandbox.edit(filed.id, who="lead@example.org", severity="normal")
    trained("poll")
    (text,) = trained.sandbox.bot_comments(filed.id)
    assert "Priority:" in text and "Component:" not in text and "Severity:" not in text


def test_a_change_made_while_the_models_load_is_seen_before_posting(trained):
    filed = trained.sample.file_detailed()

    def resolve_after_the_first_read(request, carry_out):
        reply = carry_out()
        if request.path == f"/rest/bug/{filed.id}":
            trained.sandbox.edit(filed.id, state="resolved", resolution="INVALID")
        return reply

    trained.server.intercept = resolve_after_the_first_read
    trained("poll")
    assert comments(trained, filed) == 0


def test_lines_can_be_turned_off_and_retired_components_are_not_proposed(trained):
    filed = trained.sample.file_detailed()
    trained.configure(hide_lines=["priority"], retired_components=["Debugger"])
    record = trained.suggest(filed)
    assert record["advice"] == {"severity": "severe"} and "Priority" not in record["comment"]


def test_a_value_that_people_have_never_changed_is_left_alone(trained):
    filed = trained.sandbox.file("The margin has a typo on open", "A cosmetic spelling mistake.", severity="critical")
    assert "severity" not in trained.suggest(filed)["advice"]


def test_a_component_that_the_tracker_has_retired_is_not_proposed(trained):
    trained.sandbox.retired.add("Debugger")
    filed = trained.sample.file_detailed()
    trained("poll")
    (text,) = trained.sandbox.bot_comments(filed.id)
    assert "Severity:" in text and "Component:" not in text


def test_an_instance_that_loses_a_bug_to_another_leaves_its_scorecard_alone(trained):
    filed, project = trained.sample.file_detailed(), trained.project()
    theirs = Suggestion(filed.id, "component", ("Editor",), 0, True, False)

    def let_another_win_while_the_examples_are_checked(request, carry_out):
        if re.fullmatch(r"/rest/bug/\d+", request.path) and not request.path.endswith(filed.id):
            for entry in project.store.outbox.entries(State.WAITING):
                project.store.outbox.advance(entry, state=State.POSTED)
                project.store.suggestions.record(filed.id, [theirs])
        return carry_out()

    trained.server.intercept = let_another_win_while_the_examples_are_checked
    trained("poll")
    assert project.store.suggestions.all() == [theirs] and comments(trained, filed) == 0
