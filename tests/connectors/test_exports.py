"""Fuzzing the export parsers: any one part of a valid record is replaced with any JSON."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.store.issues import RECORD, serialise
from connectors.exports import Fault, read_export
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
        assert found.where.endswith("line 1") and found.reason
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
