"""A comment quotes only what its readers may see, and takes a quote back when that changes."""

import pytest

TEXT = "Opening the treasury vault twice corrupts every ledger entry"


def pair(bot):
    return bot.sandbox.file("Vault corrupts the quarterly ledger", TEXT), bot.sandbox.file(
        "Vault corrupts the ledger", TEXT
    )


def duplicate_line(bot, filed):
    (text,) = bot.sandbox.bot_comments(filed.id)
    return next(line for line in text.splitlines() if line.startswith("Possible duplicate"))


def key_alone(bot, cited):
    return f"Possible duplicate: {'bug ' * (bot.sandbox.dialect == 'bugzilla')}{cited.key}"


def exposed(bot):
    return [(row["issue"], row["quotes"]) for row in bot("status", "--json").json[0]["exposed_quotes"]]


@pytest.mark.parametrize(("public", "opted_in"), [(True, False), (False, False), (False, True)])
def test_a_summary_is_quoted_only_where_anyone_may_read_it_or_the_project_opts_in(fresh, public, opted_in):
    fresh.sandbox.public = public
    fresh.configure(quote_summaries=opted_in)
    original, twin = pair(fresh)
    fresh("poll")
    quote = f", {original.summary} (open)" if public or opted_in else ""
    assert duplicate_line(fresh, twin) == key_alone(fresh, original) + quote
    assert ("quarterly" in fresh.suggest(twin)["comment"]) == bool(quote)


def test_the_check_is_not_signed_in_from_a_netrc_file(install, monkeypatch, tmp_path):
    bot = install("jira-cloud")
    bot.sandbox.public = False
    (tmp_path / "netrc").write_text(f"machine 127.0.0.1 login {bot.sandbox.account} password {bot.sandbox.token}")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    bot("sync")
    original, twin = pair(bot)
    bot("poll")
    assert duplicate_line(bot, twin) == key_alone(bot, original)


def test_an_issue_closed_as_invalid_is_never_quoted(fresh):
    fresh.configure(quote_summaries=True, show_files=True)
    detailed = fresh.sample.file_detailed()
    fresh.sandbox.edit(detailed.id, state="resolved", resolution="Invalid")
    trace = detailed.description[detailed.description.index("java.lang") :]
    alike = fresh.sandbox.file("Vault corrupts the ledger", f"{TEXT}\n{trace}")
    fresh("poll")
    (text,) = fresh.sandbox.bot_comments(alike.id)
    assert key_alone(fresh, detailed).replace("Possible duplicate", "Similar") in text.splitlines()
    assert fresh.suggest(alike)["comment"] == text


@pytest.mark.parametrize("fate", ["restricted", "hidden", "invalid", "forgotten"])
def test_a_posted_quote_is_cut_out_when_its_issue_is_withdrawn(fresh, fate):
    fresh.sandbox.comments_are_editable = True
    original, twin = pair(fresh)
    fresh("poll")
    (before,) = fresh.sandbox.bot_comments(twin.id)
    if fate == "hidden":
        fresh.sandbox.hidden.add(original.id)
    elif fate == "forgotten":
        fresh("forget", original.key)
    else:
        closed = {"state": "resolved", "resolution": "INVALID"}
        fresh.sandbox.edit(original.id, **{"restricted": True} if fate == "restricted" else closed)
    fresh("sync")
    assert exposed(fresh) == [(twin.key, original.key)] and "quarterly" in duplicate_line(fresh, twin)
    fresh("poll")
    assert fresh.sandbox.bot_comments(twin.id) == [before.replace(f", {original.summary} (open)", "")]
    assert exposed(fresh) == [] and fresh.project().store.outbox.entry(twin.id).text is None


def test_where_it_cannot_be_edited_the_admin_is_told_until_the_comment_is_hidden(fresh):
    fresh.sandbox.comments_are_editable = False
    original, twin = pair(fresh)
    fresh("poll")
    fresh.sandbox.edit(original.id, restricted=True)
    fresh("poll")
    assert f"the comment on {twin.key} quotes {original.key}" in fresh("status").out
    fresh.server.requests.clear()
    fresh("poll")
    assert all(request.method == "GET" for request in fresh.server.requests)
    fresh.sandbox.edit(twin.id, comments=())
    fresh.project().store.cursors.update(rescanned=0)
    fresh("poll")
    assert exposed(fresh) == []


def test_a_quote_of_an_issue_that_moved_but_is_still_public_stays(fresh):
    original, twin = pair(fresh)
    fresh("poll")
    fresh.sandbox.edit(original.id, project="OTHER")
    fresh("sync")
    fresh("poll")
    assert "quarterly" in duplicate_line(fresh, twin) and exposed(fresh) == []


def test_a_purge_blanks_a_preview_that_names_the_issue_only_as_an_example(trained):
    trained.configure(post=False)
    filed = trained.sample.file_detailed()
    (row,) = trained("poll", "--json").json
    example = row["comment"].partition("like bug ")[2].partition(" and ")[0]
    trained.sandbox.edit(example, restricted=True)
    trained("sync")
    assert trained.project().store.outbox.entry(filed.id).text is None


def test_the_page_shows_neither_a_hidden_issue_nor_a_preview_that_names_it(fresh):
    from bot.web.app import create_app

    fresh.configure(post=False)
    original, twin = pair(fresh)
    fresh("poll")
    page = create_app(fresh.workspace(), "", None).test_client()

    def quoting():
        paths = "issues", "previews", f"issues/{original.key}", f"issues/{twin.key}"
        return ["quarterly" in page.get(f"/projects/app/{path}").text for path in paths]

    assert quoting() == [True] * 4
    fresh.sandbox.hidden.add(original.id)
    fresh("sync")
    assert quoting() == [False] * 4


def test_a_damaged_model_does_not_hold_up_taking_a_quote_back(trained):
    trained.sandbox.comments_are_editable = True
    original, twin = pair(trained)
    trained("poll")
    assert "quarterly" in duplicate_line(trained, twin)
    (trained.folder / "data/models/app/1.json").write_text("damaged")
    trained.sandbox.edit(original.id, restricted=True)
    trained.sample.file_detailed()
    trained("poll", succeeds=False)
    assert duplicate_line(trained, twin) == key_alone(trained, original)
