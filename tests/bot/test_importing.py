"""What `bot import` stores, counts and fails on."""

import json

import pytest

WHEN = "2020-01-01T00:00:00Z"


def bug(id, **more):
    return {"id": id, "summary": f"Crash {id}", "creation_time": WHEN, "product": "Studio"} | more


@pytest.fixture
def bot(install):
    bot = install()
    bot.configure(key="Studio")
    return bot


def export(bot, *records, name="bugs.jsonl"):
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    (bot.folder / name).write_text("\n".join(lines))
    return bot.folder / name


def test_each_skip_is_counted_by_reason_and_none_of_these_fails(bot):
    stubs = [{"error": True, "code": code} for code in (101, 101, 102)]
    file = export(bot, bug(1), bug(2, groups=["x"]), bug(3, product="Mail"), {"id": 4}, *stubs)
    result = bot("import", file, "--json")
    counts = {"imported": 1, "restricted": 1, "unreadable": 1, "not_found": 2, "not_permitted": 1}
    assert result.json == [counts | {"other_products": {"Mail": 1}}]
    assert result.err == f"skipped {file} line 4: it has no 'creation_time' field\n"
    assert bot("import", file).out == (
        "Imported 1 issues; left out 1 restricted; left out 1 unreadable; left out 2 not found; "
        "left out 1 not permitted; left out 1 of other products ('Mail': 1).\n"
    )
    assert bot("import", export(bot, *stubs[:2]), "--json").json == [{"imported": 0, "not_found": 2}]


def test_a_file_that_is_cut_off_fails_once_the_rest_is_stored(bot):
    file = export(bot, "Bug ID,Summary,Opened", "1,One,2020-01-01", '2,"Half of', name="bugs.csv")
    result = bot("import", file, export(bot, bug(3)), "--json", succeeds=False)
    assert (result.status, result.json) == (1, [{"imported": 2, "unreadable": 1, "file_faults": {"cut_off": 1}}])
    assert result.err.startswith(f"error: {file} row 3: the file ends inside a quote")
    assert bot.project().store.issues.ids() == {"1", "3"}


def test_a_refused_file_fails_though_another_was_stored(bot):
    result = bot("import", export(bot, bug(1)), bot.folder / "typo.csv", succeeds=False)
    assert "typo.csv: it cannot be read" in result.err and "Imported 1 issues" in result.out


def test_many_bad_records_fail(bot):
    bot("import", export(bot, bug(1), *[{"id": 2}] * 10))
    assert "11 of its 12 records cannot be read" in bot("import", export(bot, bug(1), *[{}] * 11), succeeds=False).err


def test_ambiguous_dates_are_refused_until_their_order_is_given(bot):
    file = export(bot, "Bug ID,Opened,Summary", "1,24/01/02,One", "", name="bugs.csv")
    assert "pass --date-order dmy or ymd" in bot("import", file, succeeds=False).err
    bot("import", file, "--date-order", "ymd")
    assert str(bot.project().store.issues.get("1").created.date()) == "2024-01-02"


def test_only_the_projects_own_issues_are_stored(bot):
    bot("import", export(bot, bug(1, product="STUDIO"), bug(2, product=None), bug(3, product="Mail")))
    assert bot.project().store.issues.ids() == {"1", "2"}


def test_an_export_of_another_product_fails_and_names_the_setting(bot):
    error = bot("import", export(bot, bug(1, product="Mail"), bug(2, product="Mail")), succeeds=False).err
    assert "another product ('Mail': 2)" in error and "projects.app.key is 'Studio'" in error


def test_another_products_restricted_issue_purges_a_stored_one_only_if_it_is_that_issue_moved(bot):
    bot("import", export(bot, bug(1), bug(2)))
    moved = bug(1, product="Security", groups=["x"])
    stranger = bug(2, product="Mail", groups=["x"], creation_time="2015-01-01T00:00:00Z")
    bot("import", export(bot, moved, stranger, bug(3)))
    assert bot.project().store.issues.ids() == {"2", "3"}


def test_an_empty_download_is_called_that(bot):
    assert bot("import", export(bot), succeeds=False).err.endswith("bugs.jsonl: it is empty")
