"""XML: Bugzilla's `show_bug.cgi?ctype=xml`, and Jira's RSS export."""

import html
import re
from functools import partial
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from connectors.errors import InputError
from connectors.exports.records import Options, Records, iso_time, whole
from connectors.tracker import Json

BUGZILLA_FIELDS = {
    **{"id": "bug_id", "summary": "short_desc", "creator": "reporter", "status": "bug_status", "dupe_of": "dup_id"},
    **{"severity": "bug_severity", "platform": "rep_platform"},
    **{name: name for name in ("product", "component", "version", "op_sys", "resolution", "priority", "assigned_to")},
}
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # both trackers let pasted terminal output through


def xml_records(file: IO[str], options: Options) -> Records:
    try:
        root = fromstring(NOT_XML.sub("", whole(file)).lstrip())
    except (ParseError, DefusedXmlException) as error:
        raise InputError(f"it is not XML that can be read: {error}") from None
    if root.tag not in ("bugzilla", "rss"):
        raise InputError(f"it is XML of <{root.tag}>, not Bugzilla's <bugzilla> or Jira's <rss>")
    build, elements = (_bug, root.iter("bug")) if root.tag == "bugzilla" else (_issue, root.iter("item"))
    return ((f"issue {number}", partial(build, element, options)) for number, element in enumerate(elements, 1))


def _text(element: Element, tag: str) -> str:
    if (text := element.findtext(tag)) is None:
        raise InputError(f"it has no <{tag}>")
    return text.strip()


def _bug(bug: Element, options: Options) -> Json:
    if error := bug.get("error"):
        raise InputError(f"Bugzilla exported only the error {error}")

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
        "comments": comments,
        "attachments": attachments,
    }


def _issue(item: Element, options: Options) -> Json:
    def time(text: str | None) -> str | None:
        return text and iso_time(text, options.zone)

    def set_value(tag: str) -> Element | None:
        """Jira writes "Unresolved" and "Unassigned", in the user's language, with an id of -1."""
        element = item.find(tag)
        return None if element is None or "-1" in element.attrib.values() else element

    def account(tag: str) -> Json | None:
        element = set_value(tag)
        return None if element is None else {"name": element.get("accountid") or element.get("username")}

    key, category, resolution = _text(item, "key"), item.find("statusCategory"), set_value("resolution")
    links = (kind for kind in item.iter("issuelinktype") if "duplicat" in (kind.findtext("name") or "").lower())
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
            for kind in links
            for other in kind.findall("outwardlinks//issuekey")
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
