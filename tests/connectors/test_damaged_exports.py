"""Tests exports that are cut off or broken: what is whole is read, nothing else is, and the loss is named."""

import csv
import gzip
import io
import json
import zlib

import pytest

from connectors.exports.files import Fault, read_export
from connectors.issue import Issue

WHEN = "2020-01-01T00:00:00Z"
HEADER = "Bug ID,Summary,Opened,Description,Component\n"
BUGS = [{"id": n, "summary": f"Café {n}", "creation_time": WHEN, "keywords": ["a"]} for n in (1, 2, 3)]
BUG_XML = "<bug>\n<bug_id>{0}</bug_id><short_desc>Café {0}</short_desc><creation_ts>2020-01-01</creation_ts></bug>\n"
XML = "<bugzilla>\n" + "".join(map(BUG_XML.format, (1, 2, 3))) + "</bugzilla>"


@pytest.fixture
def read(tmp_path):
    """Gives the issues of a file by id, and its faults as (place, cause)."""

    def read(content):
        (file := tmp_path / "export").write_bytes(content.encode() if isinstance(content, str) else content)
        found = list(read_export(file))
        faults = [(f.where.removeprefix(str(file)).strip(), f.cause) for f in found if isinstance(f, Fault)]
        return {int(issue.id): issue for issue in found if isinstance(issue, Issue)}, faults

    return read


def table(**changed):
    rows = {f"row{n}": f"{n},Crash {n},2020-01-01,Text {n},UI" for n in range(1, 6)} | changed
    return HEADER + "".join(f"{row}\n" for row in rows.values())


@pytest.mark.parametrize(
    ("row", "summary", "description"),
    [
        ('2,"Crash 2,2020-01-01,Text 2,UI', "Crash 2", "Text 2"),
        ('2,"A 5" disk",2020-01-01,Text 2,UI', 'A 5" disk', "Text 2"),
        ('2,"Save" crashes,2020-01-01,Text 2,UI', '"Save" crashes', "Text 2"),
        ('2,"Crash 2,2020-01-01,"One,\ntwo",UI', "Crash 2", "One,\ntwo"),
    ],
)
@pytest.mark.parametrize("later", ["Text 4", '"Text, 4"', 'A size of 4"', '"\nText 4"'])
def test_a_stray_quote_costs_no_row(read, row, summary, description, later):
    issues, faults = read(table(row2=row, row4=f"4,Crash 4,2020-01-01,{later},UI"))
    assert (list(issues), faults) == ([1, 2, 3, 4, 5], [])
    assert (issues[2].summary, issues[2].description, issues[3].description) == (summary, description, "Text 3")


def test_two_stray_quotes_that_pair_up_do_not_merge_the_rows_between(read):
    issues, _ = read(table(row2='2,Crash 2,2020-01-01,"Text 2,UI', row4='4,Crash 4,2020-01-01,Size 4",UI'))
    assert [issue.description for issue in issues.values()] == ["Text 1", "Text 2", "Text 3", 'Size 4"', "Text 5"]


@pytest.mark.parametrize(
    "row",
    [
        '2,Crash 2,2020-01-01,"One, two,UI',
        '2,Crash 2,2020-01-01,One\ntwo",UI',
        "2,Crash 2,2020-01-01,One\ntwo,UI",
        "2,Crash 2,2020-01-01,One, two,UI",
    ],
)
def test_a_row_whose_cells_are_unclear_is_named_and_costs_no_other(read, row):
    issues, faults = read(table(row2=row))
    assert (list(issues), faults) == ([1, 3, 4, 5], [("row 3", "damaged")])


def test_a_description_may_quote_a_row(read):
    pasted = "It exported:\n9,Crash 9,2020-01-01,Text 9,UI\nand stopped"
    issues, faults = read(table(row2=f'2,Crash 2,2020-01-01,"{pasted}",UI'))
    assert (list(issues), issues[2].description, faults) == ([1, 2, 3, 4, 5], pasted, [])


def test_trimmed_rows_and_a_note_under_the_table_are_no_damage(read):
    issues, faults = read(table(row2="2,Crash 2,2020-01-01", row5="5,Crash 5,2020-01-01,Text", note="5 bugs found"))
    assert (list(issues), faults) == ([1, 2, 3, 4, 5], [("row 7", "bad_record")])


def test_joined_pages_are_each_read_by_their_own_header(read):
    second_page = "\ufeffBug ID,Summary,Component,Component,Opened,Description\n6,Crash 6,Core,UI,2020-01-01,Text 6\n"
    issues, faults = read(table() + second_page)
    assert (issues[6].description, issues[6].components, faults) == ("Text 6", ("Core",), [])


def test_a_csv_cut_anywhere_in_a_row_keeps_the_rows_before_and_names_that_one(read):
    rows = [[n, "Café, crash", "2020-01-01", "One,\ntwo", "UI"] for n in (1, 2)]
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows)
    data = (HEADER + text.getvalue()).encode()
    like_an_empty_last_cell = data.rindex(b",") + 1
    for end in set(range(data.index(b"\n2,") + 2, len(data) - 1)) - {like_an_empty_last_cell}:
        issues, faults = read(data[:end])
        assert ([issue.summary for issue in issues.values()], faults) == (["Café, crash"], [("row 3", "cut_off")]), end


def test_a_cut_in_an_unquoted_last_cell_is_found_in_a_date_and_warned_of_in_text(read, caplog):
    issues, faults = read("Bug ID,Summary,Opened\n1,One,2020-01-11\n2,Two,2020-01-1")
    assert (list(issues), faults) == ([1], [("row 3", "cut_off")])
    assert read("Bug ID,Opened,Summary\n1,2020-01-11,On")[1] == []
    assert "check that its last cell is whole" in caplog.text


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(dumps, BUGS)),
        "\n".join(dumps(bug, indent=2) for bug in BUGS),
        dumps(BUGS),
        dumps({"total": 3, "bugs": BUGS}, indent=2),
        XML,
    ],
    ids=["lines", "jq", "array", "reply", "xml"],
)
def test_json_or_xml_cut_anywhere_in_an_issue_keeps_those_before(read, text):
    data = text.encode()
    third = data.rindex(b"<bug>" if text == XML else b"{")
    for end in range(third + 1, data.index(b"</bug>" if text == XML else b"}", third) + 1):
        issues, faults = read(data[:end])
        assert [issue.summary for issue in issues.values()] == ["Café 1", "Café 2"], end
        assert [cause for _, cause in faults] == ["cut_off"], end


@pytest.mark.parametrize("text", [dumps(BUGS)[:-1], XML.removesuffix("</bugzilla>")])
def test_a_cut_between_two_issues_is_noticed(read, text):
    issues, faults = read(text)
    assert (list(issues), [cause for _, cause in faults]) == ([1, 2, 3], ["cut_off"])


@pytest.mark.parametrize(
    ("text", "kept", "fault"),
    [
        (XML.replace("Café 2", "This & that"), [1, 3], ("issue 2", "damaged")),
        (dumps(BUGS, indent=1).replace("Café 2", 'A 5" disk'), [1, 3], ("line 10 issue 2", "damaged")),
        (dumps(BUGS).replace("Café 2", 'A 5" disk'), [1], ("line 1 issue 2", "damaged")),
        (f'{dumps(BUGS[0])}\n{{"id": 2, "keywords": [\n{dumps(BUGS[2])}\n', [1, 3], ("line 2", "bad_record")),
        (f'{dumps(BUGS[0])}\n{{"id": oops}}', [1], ("line 2", "bad_record")),
        (f"{dumps(BUGS[0])}\n[INFO] done\n", [1], ("line 2", "bad_record")),
        (f"Fetching bugs\n{dumps(BUGS[0])}\n", [1], ("line 1", "bad_record")),
    ],
)
def test_a_break_in_json_or_xml_is_named(read, text, kept, fault):
    issues, faults = read(text)
    assert (list(issues), faults) == (kept, [fault])


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("".join(f"{dumps(bug)}\n" for bug in BUGS[:2]), [1, 2]),
        (dumps(BUGS)[:-20], [1, 2]),
        (XML[:-30], [1, 2]),
        (table()[:-2], [1, 2, 3, 4]),
    ],
)
def test_gzip_data_that_is_cut_off_gives_what_it_holds_and_one_fault(read, text, kept):
    packer = zlib.compressobj(wbits=31)
    issues, faults = read(packer.compress(text.encode()) + packer.flush(zlib.Z_SYNC_FLUSH))
    assert (list(issues), [cause for _, cause in faults]) == (kept, ["cut_off"])


def test_a_csv_that_fails_its_gzip_checksum_is_not_trusted(read):
    data = gzip.compress(table().encode(), compresslevel=0).replace(b"Crash 2", b"Crush 2")
    assert read(data) == ({}, [("", "damaged")])


def test_a_stray_byte_far_into_json_lines_costs_only_its_line(read, monkeypatch):
    monkeypatch.setattr("connectors.exports.contents.BLOCK", 50)
    first, second, third = (dumps(bug).encode() for bug in BUGS)
    issues, faults = read(b"\n".join([first, first, second.replace(b"\xc3\xa9", b"\xe9"), third]))
    assert ([issue.summary for issue in issues.values()], faults) == (["Café 1", "Café 3"], [("line 3", "damaged")])


def test_only_what_must_be_held_at_once_has_a_size_limit(read, monkeypatch):
    for name, size in {"contents.BLOCK": 16, "contents.LARGEST": 150, "from_json.LARGEST": 150}.items():
        monkeypatch.setattr(f"connectors.exports.{name}", size)
    assert list(read("\n".join(map(dumps, BUGS)))[0]) == [1, 2, 3]
    for text in (table(), XML, dumps(BUGS), dumps(BUGS, indent=1)):
        assert read(text) == ({}, [("", "refused_file")])
    issues, faults = read(f"{dumps(BUGS[0])}\n{'x' * 1000}")
    assert (list(issues), faults) == ([1], [("", "refused_file")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<bugzilla><bug error="NotFound"><bug_id>1</bug_id></bug></bugzilla>', "not_found"),
        ('<bug error="NotPermitted"><bug_id>1</bug_id></bug>', "not_permitted"),
        ('{"error": true, "code": 101, "message": "Bug #1 does not exist."}', "not_found"),
        ('{"bugs": [], "faults": [{"id": 1, "faultCode": 102, "faultString": "Not authorized"}]}', "not_permitted"),
        ('{"errorMessages": ["Issue Does Not Exist"], "errors": {}}', "not_found"),
        ('{"errorMessages": ["Rate limit exceeded"]}', "bad_record"),
    ],
)
def test_a_trackers_stub_is_told_from_an_error_that_hides_an_issue(read, text, cause):
    assert [found for _, found in read(text)[1]] == [cause]
