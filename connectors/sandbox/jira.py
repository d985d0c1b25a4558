"""The sandbox as Jira Cloud or Data Center over REST v2, with the habits that trip clients up."""

import re
from base64 import b64encode
from dataclasses import replace

from connectors.issue import Issue
from connectors.jira.parse import INTERNAL
from connectors.sandbox.jira_records import SEVERITY_FIELD, STATUSES, Records, timestamp
from connectors.sandbox.state import Reply, Request, Sandbox

JQL = re.compile(
    r'project = "(?P<project>\w+)"(?: AND updated >= (?P<updated>\d+))?(?: AND created >= (?P<created>\d+))?'
    r" ORDER BY created ASC, key ASC"
)
LONGEST_COMMENT = 32_767


def answer(sandbox: Sandbox, request: Request) -> Reply:
    cloud, given = sandbox.dialect == "jira-cloud", request.headers.get("authorization")
    basic = "Basic " + b64encode(f"{sandbox.account}:{sandbox.token}".encode()).decode()
    signed_in = given == (basic if cloud else f"Bearer {sandbox.token}")
    if given and not signed_in and not cloud:
        return _error(401, "The token is not valid.")
    reply = _route(sandbox, request, Records(sandbox, signed_in))
    # Cloud runs the call anonymously, and only a header says so.
    return (
        replace(reply, headers={"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}) if given and not signed_in else reply
    )


def _route(sandbox: Sandbox, request: Request, records: Records) -> Reply:
    path = request.path.removeprefix("/rest/api/2/")
    if path == "serverInfo":
        kind, version = ("Cloud", [1001, 0, 0]) if records.cloud else ("Server", [10, 3, 0])
        clock = {"serverTime": timestamp(sandbox.now())} if records.signed_in else {}
        return Reply({"deploymentType": kind, "versionNumbers": version, **clock})
    if path == "myself":
        return Reply(records.user(sandbox.account)) if records.signed_in else _error(401, "You are not authenticated.")
    if path == "status":
        return Reply(list(STATUSES.values()))
    if path == "field":
        return Reply([{"id": SEVERITY_FIELD, "name": "Severity", "custom": True}])
    if path == f"project/{sandbox.project}":
        kind = "service_desk" if sandbox.service_desk else "software"
        components = [{"name": name} for name in sandbox.components() if name not in sandbox.retired]
        return Reply({"id": "10000", "key": sandbox.project, "projectTypeKey": kind, "components": components})
    if path == "search" and records.cloud:
        return _error(410, "The requested API has been removed. Please migrate to /rest/api/3/search/jql.")
    if path == ("search/jql" if records.cloud else "search"):
        return _search(sandbox, request, records)
    if found := re.fullmatch(r"issue/([\w-]+)(?:/(comment|changelog))?", path):
        issue = sandbox.issues.get(found[1]) or next((i for i in sandbox.issues.values() if i.key == found[1]), None)
        if issue and sandbox.sees(issue, records.signed_in):
            return _issue(sandbox, request, records, issue, found[2])
        return _error(404, "Issue does not exist or you do not have permission to see it.")
    return _error(404, "No such resource.")


def _search(sandbox: Sandbox, request: Request, records: Records) -> Reply:
    if not (jql := JQL.fullmatch(request.get("jql"))):
        return _error(400, "The sandbox does not understand this JQL.")
    issues = (
        sandbox.search(jql["project"], records.signed_in)
        if records.signed_in or "authorization" not in request.headers
        else []
    )
    issues = [
        i for i in issues if all(getattr(i, f).timestamp() * 1000 >= int(jql[f] or 0) for f in ("updated", "created"))
    ]
    issues.sort(key=lambda issue: (issue.created, int(issue.id)))
    size = min(int(request.get("maxResults", "50")), sandbox.page_size)
    if not records.cloud:
        start = int(request.get("startAt", "0"))
        page = [records.issue(issue, request, in_search=True) for issue in issues[start : start + size]]
        return Reply({"startAt": start, "maxResults": size, "total": len(issues), "issues": page})
    if token := request.get("nextPageToken"):
        created, id = token.split("/")
        issues = [issue for issue in issues if (issue.created.timestamp(), int(issue.id)) >= (float(created), int(id))]
    more = {"nextPageToken": f"{issues[size].created.timestamp()}/{issues[size].id}"} if len(issues) > size else {}
    page = [records.issue(issue, request, in_search=True) for issue in issues[:size]]
    return Reply({"issues": page, "isLast": not more, **more})


def _issue(sandbox: Sandbox, request: Request, records: Records, issue: Issue, part: str | None) -> Reply:
    if request.method == "POST":
        if not records.signed_in:
            return _error(401, "You are not authenticated.")
        if not 0 < len(request.body.get("body", "").strip()) <= LONGEST_COMMENT:
            return _error(400, f"The comment must hold between 1 and {LONGEST_COMMENT} characters.")
        internal = any(p["key"] == INTERNAL and p["value"]["internal"] for p in request.body.get("properties", ()))
        comment = sandbox.comment(issue.id, request.body["body"], sandbox.account, internal and sandbox.service_desk)
        return Reply(records.comment(comment, request), 201)
    start, size = int(request.get("startAt", "0")), min(int(request.get("maxResults", "100")), sandbox.page_size)
    if part == "comment":
        return Reply(records.comments(issue, request, start, size))
    if part == "changelog":
        if not records.cloud:
            return _error(404, "No such resource.")
        entries = records.histories(issue)
        place = {"startAt": start, "maxResults": size, "total": len(entries), "isLast": start + size >= len(entries)}
        return Reply(place | {"values": entries[start : start + size]})
    return Reply(records.issue(issue, request, in_search=False))


def _error(status: int, message: str) -> Reply:
    return Reply({"errorMessages": [message], "errors": {}}, status)
