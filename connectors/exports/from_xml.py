"""Reads XML exports: Bugzilla's `show_bug.cgi?ctype=xml`, and Jira's RSS."""

import html
import re
from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from connectors.bugzilla.parse import ROLES
from connectors.errors import InputError
from connectors.exports.contents import Contents
from connectors.exports.dates import iso_time
from connectors.exports.records import FETCH_AGAIN, Cause, Options, Record, Records, Skipped
from connectors.tracker import Json

BUGZILLA_FIELDS = {
    **{"id": "bug_id", "summary": "short_desc", "creator": "reporter", "status": "bug_status", "dupe_of": "dup_id"},
    **{"severity": "bug_severity", "platform": "rep_platform"},
    **{name: name for name in ("product", "component", "version", "op_sys", "resolution", "priority", "assigned_to")},
}
BUGZILLA_STUBS = {"NotFound": Cause.NOT_FOUND, "InvalidBugId": Cause.NOT_FOUND, "NotPermitted": Cause.NOT_PERMITTED}
RECORD_TAGS = {"bugzilla": "bug", "bug": "bug", "rss": "item", "item": "item"}  # by the root's tag
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # both trackers let pasted terminal output through
# The tags of roots and records. Comments and CDATA are matched too, so that tags inside them are passed over.
LANDMARK = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<(?P<closing>/?)(?P<tag>bugzilla|bug|rss|item)(?:\s[^<>]*|/)?>", re.S
)


def xml_records(contents: Contents, options: Options) -> Records:
    """Reads the records of an XML export. If it is not one sound document, each record is read by itself."""
    text = NOT_XML.sub("", contents.whole())
    try:
        elements = _elements(fromstring(text.lstrip()))
    except DefusedXmlException as error:
        raise InputError(f"it is not XML that can be read: {error}") from None
    except ParseError as error:
        elements = _salvage(text, error)
    for number, element in enumerate(elements, 1):
        yield f"issue {number}", element if isinstance(element, Skipped) else _record(element, options)


def _elements(root: Element) -> Iterator[Element | Skipped]:
    if root.tag not in RECORD_TAGS:
        raise InputError(f"it is XML of <{root.tag}>, not Bugzilla's <bugzilla> or <bug>, or Jira's <rss>")
    return root.iter(RECORD_TAGS[root.tag])


def _salvage(text: str, error: ParseError) -> Iterator[Element | Skipped]:
    """Gives the whole records of a file that is cut off, broken in places, or several documents joined."""
    marks = [mark for mark in LANDMARK.finditer(text) if mark["tag"]]
    if not marks:
        raise InputError(f"it is not XML that can be read: {error}")
    record_tag = RECORD_TAGS[marks[0]["tag"]]
    marks = [mark for mark in marks if RECORD_TAGS[mark["tag"]] == record_tag]
    opened, is_in_root = None, False
    for mark in marks:
        if opened and not (mark["closing"] and mark["tag"] == record_tag):
            yield _broken(text, opened.start(), f"its <{record_tag}> is never closed")
            opened, is_in_root = None, False
        if mark["tag"] != record_tag:
            if is_in_root and not mark["closing"]:
                yield _broken(text, mark.start(), "a new document begins before the last has ended")
            is_in_root = not mark["closing"]
        elif mark["closing"]:
            yield _fragment(text, opened, mark) if opened else _broken(text, mark.start(), "its beginning is missing")
            opened = None
        elif mark[0].endswith("/>"):
            yield _fragment(text, mark, mark)
        else:
            opened = mark
    ends_after_a_tag = not text[marks[-1].end() :].strip()
    if opened or is_in_root or (marks[-1]["tag"] == record_tag and not ends_after_a_tag):
        yield Skipped(Cause.CUT_OFF, f"the file ends before its XML does: {FETCH_AGAIN}")


def _fragment(text: str, first: re.Match[str], last: re.Match[str]) -> Element | Skipped:
    try:
        return fromstring(text[first.start() : last.end()])
    except ParseError as error:
        return _broken(text, first.start(), ErrorString(error.code), lines_below=error.position[0] - 1)


def _broken(text: str, position: int, reason: str, lines_below: int = 0) -> Skipped:
    line = text.count("\n", 0, position) + 1 + lines_below
    return Skipped(Cause.DAMAGED, f"its XML is broken on line {line}: {reason}")


def _record(element: Element, options: Options) -> Record:
    if error := element.get("error"):
        return Skipped(BUGZILLA_STUBS.get(error, Cause.BAD_RECORD), f"Bugzilla exported only the error {error}")
    return partial(_bug if element.tag == "bug" else _issue, element, options)


def _text(element: Element, tag: str) -> str:
    if (text := element.findtext(tag)) is None:
        raise InputError(f"it has no <{tag}>")
    return text.strip()


def _bug(bug: Element, options: Options) -> Json:
    def time(element: Element, tag: str) -> str:
        return iso_time(_text(element, tag), options.zone)

    comments = [
        {
            "count": int(entry.findtext("comment_count") or count),
            "creator": entry.findtext("who"),
            "creation_time": time(entry, "bug_when"),
            "text": entry.findtext("thetext"),
            "is_private": entry.get("isprivate") == "1",
        }
        for count, entry in enumerate(bug.iter("long_desc"))
    ]
    attachments = [
        {
            "file_name": entry.findtext("filename"),
            "content_type": entry.findtext("type"),
            "creation_time": time(entry, "date"),
        }
        for entry in bug.iter("attachment")
        if entry.get("isprivate") != "1"
    ]
    return {name: text for name, tag in BUGZILLA_FIELDS.items() if (text := bug.findtext(tag)) is not None} | {
        "creation_time": time(bug, "creation_ts"),
        "last_change_time": bug.findtext("delta_ts") and time(bug, "delta_ts"),
        "keywords": (bug.findtext("keywords") or "").split(", "),
        "groups": [group.text for group in bug.iter("group")],
        **{
            f"{role}_detail": {"real_name": user.get("name")}
            for role in ROLES
            for user in bug.findall(BUGZILLA_FIELDS[role])
        },
        "comments": comments,
        "attachments": attachments,
    }


def _issue(item: Element, options: Options) -> Json:
    def time(text: str | None) -> str | None:
        return text and iso_time(text, options.zone)

    def set_value(tag: str) -> Element | None:
        """Finds a field's element, or gives None if the field is not set.

        Jira writes "Unresolved" and "Unassigned" in the user's language, but always with an id of -1.
        """
        element = item.find(tag)
        return None if element is None or "-1" in element.attrib.values() else element

    def account(tag: str) -> Json | None:
        if (element := set_value(tag)) is None:
            return None
        return {"name": element.get("accountid") or element.get("username"), "displayName": element.text}

    key, category, resolution = _text(item, "key"), item.find("statusCategory"), set_value("resolution")
    links = (each for each in item.iter("issuelinktype") if "duplicat" in (each.findtext("name") or "").lower())
    wanted = options.severity_field.lower()
    severities = (
        f for f in item.iter("customfield") if wanted in (f.get("id"), (f.findtext("customfieldname") or "").lower())
    )
    fields = {
        "summary": _text(item, "summary"),
        "description": _without_html(item.findtext("description")),
        "created": iso_time(_text(item, "created"), options.zone),
        "updated": time(item.findtext("updated")),
        "resolutiondate": time(item.findtext("resolved")),
        "issuetype": item.findtext("type"),
        "priority": item.findtext("priority"),
        "status": {"name": item.findtext("status")} | ({} if category is None else {"statusCategory": category.attrib}),
        "resolution": None if resolution is None else resolution.text,
        "security": item.findtext("security"),
        "reporter": account("reporter"),
        "assignee": account("assignee"),
        "components": [element.text for element in item.findall("component")],
        "versions": [element.text for element in item.findall("version")],
        "labels": [element.text for element in item.findall("labels/label")],
        "issuelinks": [
            {"type": "Duplicate", "outwardIssue": {"key": other.text}}
            for link in links
            for other in link.findall("outwardlinks//issuekey")
        ],
        "attachment": [
            {"filename": each.get("name"), "created": time(each.get("created"))} for each in item.iter("attachment")
        ],
        # The export does not say which comments are a service desk's internal notes, so none's text is taken.
        "comment": [
            {
                "id": each.get("id"),
                "author": {"name": each.get("author")},
                "created": time(each.get("created")),
                "visibility": each.get("level"),
            }
            for each in item.findall("comments/comment")
        ],
        options.severity_field: next(
            (field.findtext("customfieldvalues/customfieldvalue") for field in severities), None
        ),
    }
    return {"id": next(item.iter("key")).attrib["id"], "key": key, "fields": fields}


def _without_html(text: str | None) -> str:
    lines = re.sub(r"(?i)<br\s*/?>\n?|</(?:p|div|li|pre|tr|h\d)>", "\n", text or "")
    return html.unescape(re.sub(r"<[^<>]{1,2000}>", "", lines)).strip()
