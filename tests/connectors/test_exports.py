"""Tests the export formats, and fuzzes their parsers by replacing any one part of a valid record with any JSON."""

import csv
import json
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.store.issues import RECORD, serialise
from connectors.exports.files import Fault, read_export
from connectors.issue import rewind
from models.text.report import Report

WHEN = "2020-01-01T00:00:00Z"
BUG = {
    **{
        "id": 1,
        "summary": "s",
        "product": "P",
        "creation_time": WHEN,
        "component": "C",
        "keywords": ["k"],
        "dupe_of": 2,
    },
    "comments": [{"count": 0, "text": "t"}, {"count": 1, "text": "t", "creator": "a", "creation_time": WHEN}],
    "history": [{"when": WHEN, "who": "a", "changes": [{"field_name": "component", "removed": "B", "added": "C"}]}],
    "attachments": [{"file_name": "a", "content_type": "b", "creation_time": WHEN}],
}
ITEM = {"field": "status", "from": "1", "fromString": "Open", "to": "2", "toString": "Closed"}
ISSUE = {
    **{
        "id": "1",
        "key": "P-1",
        "changelog": {"total": 1, "histories": [{"id": "1", "created": WHEN, "items": [ITEM]}]},
    },
    "fields": {
        **{"summary": "s", "created": WHEN, "status": {"id": "2", "name": "Closed"}, "components": [{"name": "C"}]},
        "description": {"type": "doc", "content": [{"type": "text", "text": "t"}]},
        "issuelinks": [{"type": {"name": "Duplicate"}, "outwardIssue": {"key": "P-2"}}],
        "comment": {"comments": [{"id": "1", "author": {"name": "a"}, "created": WHEN, "body": "b"}]},
    },
}
LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["0001-01-01", "\ud83d", "\0"])
)
ANY_JSON = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


@settings(max_examples=600)
@given(record=st.sampled_from([BUG, ISSUE]), data=st.data())
def test_a_damaged_record_is_a_named_fault_or_an_issue_that_can_be_stored_and_read(tmp_path, record, data):
    record = json.loads(json.dumps(record))
    holder, key = data.draw(st.sampled_from(list(places(record))))
    holder[key] = data.draw(ANY_JSON)
    (tmp_path / "export.jsonl").write_text(json.dumps(record))
    (found,) = read_export(tmp_path / "export.jsonl")
    if isinstance(found, Fault):
        assert "line 1" in found.where and found.reason
    else:
        stored = RECORD.validate_json(serialise(found))
        assert (stored.id, stored.key) == (found.id, found.key) and (stored.id + stored.key).isprintable()
        assert rewind(stored).state == "open" and Report(stored).text.encode()


@pytest.mark.parametrize(
    "record",
    [
        ISSUE | {"id": "\x1f"},
        ISSUE | {"fields": ISSUE["fields"] | {"issuelinks": [{"type": "Duplicate", "outwardIssue": {"key": None}}]}},
    ],
)
def test_what_fuzzing_found_is_a_named_fault(tmp_path, record):
    (tmp_path / "export.jsonl").write_text(json.dumps(record))
    assert [type(found) for found in read_export(tmp_path / "export.jsonl")] == [Fault]


HEADER = ["Summary", "Issue key", "Issue id", "Created", "Resolution", "Component/s", "Component/s", "Comment"]
ROWS = [
    [
        "Crash, on\nsave",
        "P-1",
        "10001",
        "01/Feb/24 1:45 PM",
        "Fixed",
        "UI",
        "Core",
        "02/Feb/24 9:00 AM;ann;Private; maybe",
    ],
    ["Typo", "P-2", "10002", "13/Feb/24 12:05 AM", "", "", "", ""],
]


def read_csv(tmp_path, rows, separator=",", **options):
    with (tmp_path / "export.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return list(read_export(tmp_path / "export.csv", **options))


def with_dates(*dates):
    return [HEADER, *([*row[:3], date, *row[4:]] for row, date in zip(ROWS, dates, strict=True))]


def test_a_jira_csv_has_repeated_columns_and_local_times(tmp_path):
    first, second = read_csv(tmp_path, [HEADER, *ROWS], zone=ZoneInfo("Europe/Berlin"))
    assert (first.key, first.summary, first.components, first.is_fixed) == (
        "P-1",
        "Crash, on\nsave",
        ("Core", "UI"),
        True,
    )
    assert (first.created.isoformat(), first.history, second.state) == ("2024-02-01T12:45:00+00:00", None, "open")
    assert [(comment.author, comment.text) for comment in first.comments] == [("ann", "")]


@pytest.mark.parametrize(
    ("rows", "separator"),
    [
        ([["My export"], [], [name.upper() for name in HEADER], ROWS[0], [""] * 8, HEADER, ROWS[1]], ";"),
        (with_dates("01/02/2024 13:45", "13/02/2024 00:05"), "\t"),
        (with_dates("2/1/24 1:45 PM", "2/13/24 12:05 AM"), ","),
        (with_dates("01.02.2024 13:45", "13.02.2024 00:05"), ";"),
        (with_dates("2024-02-01 13:45:00", "2024-02-13T00:05"), ","),
    ],
)
def test_a_csv_saved_by_a_spreadsheet_reads_like_the_original(tmp_path, rows, separator):
    assert read_csv(tmp_path, rows, separator) == read_csv(tmp_path, [HEADER, *ROWS])


def test_dates_are_never_guessed(tmp_path):
    (fault,) = read_csv(tmp_path, with_dates("01/02/2024 13:45", "03/02/2024 00:05"))
    assert "'01/02/2024 13:45', could be day or month first" in fault.reason
    fault, kept = read_csv(tmp_path, with_dates("13:45", "2024-02-13"))
    assert fault.where.endswith("row 2") and "not a whole date" in fault.reason and kept.key == "P-2"


@pytest.mark.parametrize(
    "text",
    [json.dumps([BUG], indent=1), json.dumps({"bugs": [BUG]}), json.dumps(BUG, indent=1), f"[\n{json.dumps(BUG)}\n]"],
)
def test_json_may_be_an_array_a_search_reply_or_one_issue(tmp_path, text):
    (tmp_path / "export.json").write_text(text)
    assert [found.components for found in read_export(tmp_path / "export.json")] == [("C",)]


def test_xml_marks_what_is_private_and_expands_no_entity(tmp_path):
    when = "2020-01-01 02:00 +0200"
    (file := tmp_path / "export.xml").write_text(
        f"<bugzilla><bug><bug_id>1</bug_id><short_desc>s\x1b</short_desc><creation_ts>{when}</creation_ts><group>x</group>"
        f'<long_desc isprivate="1"><bug_when>{when}</bug_when><thetext>secret</thetext></long_desc></bug></bugzilla>'
    )
    (bug,) = read_export(file)
    assert (bug.restricted, bug.description, bug.created.isoformat()) == (True, "", "2020-01-01T00:00:00+00:00")
    file.write_text('<!DOCTYPE rss [<!ENTITY a "aaaa">]><rss>&a;</rss>')
    assert [type(found) for found in read_export(file)] == [Fault]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("jira-dc-all-fields.csv", 302),
        ("jira-cloud-all-fields.csv", 66),
        ("jira-cloud-rss.xml", 5),
        ("jira-dc-issues.json", 19),
        ("jira-search-with-changelog.json", 50),
        ("bugzilla-mozilla-rest.jsonl", 58),
        ("bugzilla-show-bug.xml", 5),
        ("jira-cloud-v3-issue.json", "it has no 'created' field"),
        ("bugzilla-buglist.csv", "it has no 'Opened' column: export it again with that"),
    ],
)
def test_a_real_export_is_read_whole_or_its_missing_column_is_named(shared, name, expected):
    found = list(read_export(shared / "exports" / f"{name}.gz"))
    faults = [each.reason for each in found if isinstance(each, Fault)]
    assert (len(found), faults) == ((expected, []) if isinstance(expected, int) else (1, [expected]))


SUMMARY = "Café “menu” costs 5 €"
ONE_BUG = (
    f"<bug><bug_id>1</bug_id><short_desc>{SUMMARY}</short_desc><creation_ts>2020-01-01 00:00 +0000</creation_ts></bug>"
)
AS_JSON = json.dumps(BUG | {"summary": SUMMARY}, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"Bug ID,Summary,Opened\r\n1,{SUMMARY},2020-01-01\r\n",
        f"{AS_JSON}\r\n",
        ONE_BUG,
        f'<?xml version="1.0" encoding="ISO-8859-1"?>\n<bugzilla>{ONE_BUG}</bugzilla>',
    ],
)
def test_an_export_may_be_in_any_usual_encoding(tmp_path, text, encoding):
    (tmp_path / "export").write_bytes(text.encode(encoding))
    assert [found.summary for found in read_export(tmp_path / "export")] == [SUMMARY]


@pytest.mark.parametrize(
    "part",
    [
        AS_JSON,
        json.dumps(BUG, indent=2) + "\n",
        json.dumps({"bugs": [BUG]}, indent=2) + "\n",
        "\ufeff" + json.dumps([BUG]) + "\n",
        f'<?xml version="1.0"?>\n<bugzilla>{ONE_BUG}</bugzilla>\n',
    ],
)
def test_exports_may_be_joined_end_to_end(tmp_path, part):
    (tmp_path / "export").write_bytes(part.encode() * 3)
    assert [found.id for found in read_export(tmp_path / "export")] == ["1", "1", "1"]
