"""Tests the sandbox against replies recorded from Bugzilla 5.2, and against Atlassian's OpenAPI files."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import requests

from connectors.bugzilla.parse import parse_bug
from connectors.issue import Attachment, rewind
from connectors.jira.kind import Jira
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Sandbox
from connectors.tracker import Edit, Rights, Site
from tests.factories import client, day, issue


def recording(shared, prefix):
    files = list((shared / "trackers/bugzilla-recordings").glob(f"{prefix}-*"))
    assert files, f"recording {prefix} is missing from the reference data"
    return json.loads(files[0].read_text())


def shape(value, path=""):
    """Lists every path in a JSON value with its type. Bug numbers as keys are all alike."""
    if isinstance(value, dict):
        return {(path, "object")}.union(
            *(shape(item, f"{path}.{re.sub(r'^[0-9]+$', 'N', k)}") for k, item in value.items())
        )
    if isinstance(value, list):
        return {(path, "array")}.union(*(shape(item, f"{path}[]") for item in value))
    return {(path, type(value).__name__)}


@pytest.mark.parametrize("prefix", [f"{number:02}" for number in range(1, 12)])
def test_bugzilla_replies_have_the_recorded_status_and_shape(shared, prefix):
    recorded = recording(shared, prefix)
    request, expected = recorded["request"], recorded["response"]
    sandbox = Sandbox("bugzilla", request["query"].get("product", "Widget"))
    for number in (*range(99, 105), *range(201, 207)):
        sandbox.add(issue(number, filed=36_500))
    sandbox.edit("202", severity="critical", state="resolved", resolution="FIXED")
    sandbox.hidden.add("204")
    with SandboxServer(sandbox) as server:
        query = request["query"] | {"Bugzilla_api_key": sandbox.token if recorded["as_user"] else "wrong"}
        reply = requests.request(
            request["method"], server.url + request["path"][1:], params=query, json=request["body"]
        )
    assert reply.status_code == expected["status"]
    if prefix == "01":  # the sandbox gives only the fields that the bot reads
        assert shape(reply.json()) < shape(expected["body"])
    else:
        assert shape(reply.json()) == shape(expected["body"])
    if prefix == "03":
        assert [bug["id"] for bug in reply.json()["bugs"]] == [101, 102, 103]
    if expected["status"] >= 400:
        assert reply.json() == expected["body"]


def test_the_recorded_history_rewinds_to_the_bug_as_filed(shared):
    bug = recording(shared, "01")["response"]["body"]["bugs"][0]
    bug |= {"product": "Gadget", "component": "UI", "severity": "critical", "keywords": ["perf", "regression"]}
    bug["history"] = recording(shared, "04")["response"]["body"]["bugs"][0]["history"]
    bug["comments"] = recording(shared, "05")["response"]["body"]["bugs"]["202"]["comments"]
    parsed = parse_bug(bug)
    filed = rewind(parsed)
    assert (filed.project, filed.components, filed.severity, filed.keywords) == ("Widget", ("Core",), "enhancement", ())
    assert (filed.summary, filed.priority, filed.versions) == ("Saving crashes the editor", "", ())
    assert [change.added for change in parsed.changes("state")] == ["resolved", "open"]
    assert [comment.text for comment in parsed.comments] == [""]  # the duplicate notice would give the answer away


def test_a_follow_up_is_not_taken_for_a_private_description(shared):
    bug = recording(shared, "01")["response"]["body"]["bugs"][0]
    parsed = parse_bug(bug | recording(shared, "06")["response"]["body"]["bugs"]["205"])
    assert (parsed.description, [comment.text for comment in parsed.comments]) == ("", ["Public follow-up"])


@pytest.mark.parametrize(
    ("dialect", "file", "prefix"),
    [("jira-cloud", "jira-cloud-v3", "/rest/api/3"), ("jira-dc", "jira-dc-10.3", "/api/2")],
)
def test_jira_requests_and_replies_follow_the_specification(shared, dialect, file, prefix):
    """Checks Cloud's v2 against the file for v3, which differs from it only in how text is written."""
    spec = json.loads(gzip.decompress((shared / f"trackers/{file}.openapi.json.gz").read_bytes()))
    # Data Center's file calls every field an object, which its own example contradicts.
    spec["components"]["schemas"]["IssueBean"]["properties"]["fields"] = {"type": "object"}
    # Cloud's describes `expand=projectKeys`, and leaves the property that it adds out of the schema.
    spec["components"]["schemas"].get("Project", {"properties": {}})["properties"]["projectKeys"] = {"type": "array"}
    sandbox, exchanges = Sandbox(dialect, "P"), []
    sandbox.page_size = 30
    for number in range(1, 36):
        sandbox.add(issue(number, attachments=(Attachment("a.log", "text/plain", day(1)),)))
    for number in range(45):
        sandbox.edit("1", who=str(number), priority=str(number), state=("open", "resolved")[number % 2])
        sandbox.comment("1", "text", private=number == 3)
    with SandboxServer(sandbox) as server:
        server.intercept = lambda request, carry_out: exchanges.append((request, carry_out())) or exchanges[-1][1]
        tracker = client(server, severity_field="Severity", visibility="role:Developers")
        list(tracker.changed(day(0)))
        tracker.post(tracker.read("1"), "text")
        tracker.edit(tracker.read("2"), Edit({"priority": "High", "severity": "S1", "components": "UI"}, ("tag",)))
        assert tracker.assignable(tracker.read("2"), sandbox.account)
        tracker.edit(tracker.read("2"), Edit({"assignee": sandbox.account}, ()))
        assert tracker.projects() == {"P": "P"} and tracker.rights() == Rights(True, True, True)
        assert tracker.vocabulary().severities == ["S1"] and tracker.choices().severity == ("S1",)
        tracker.reword(posted := tracker.read("1"), posted.comments[-1], "other text")
        assert len(tracker.listing()) == 35 and tracker.anyone_may_read("1") and not tracker.has_left("1")
        assert client(server, jql="labels = tag").read("2")
    changed = sandbox.issues["2"]
    assert (changed.priority, changed.components, changed.keywords) == ("High", ("UI",), ("tag",))

    def check(value, content):
        schema = content["application/json"]["schema"]
        # Data Center's file gives one item's schema where the reply is a list of them.
        for item in value if isinstance(value, list) and "$ref" in schema else [value]:
            jsonschema.Draft4Validator(schema | {"components": spec["components"]}).validate(item)

    for request, reply in exchanges:
        path = re.sub(r"^/issue/\d+", "/issue/{issueIdOrKey}", request.path.removeprefix("/rest/api/2"))
        path = re.sub(r"/comment/\d+", "/comment/{id}", path)
        path = path.replace("/createmeta/P/issuetypes/1", "/createmeta/{projectIdOrKey}/issuetypes/{issueTypeId}")
        operation = spec["paths"][prefix + path.replace("/project/P", "/project/{projectIdOrKey}")][
            request.method.lower()
        ]
        assert set(request.query) <= {parameter["name"] for parameter in operation.get("parameters", ())}
        if "createmeta" in path and dialect == "jira-dc":  # its file gives one field's schema for the page of them
            check(reply.body["values"], operation["responses"]["200"]["content"])
        elif reply.status != 204:
            check(reply.body, operation["responses"][str(reply.status)]["content"])
        if request.method != "GET" and dialect == "jira-cloud":  # Data Center's calls a property's JSON a string
            check(request.body, operation["requestBody"]["content"])
    assert len({request.path for request, _ in exchanges}) >= 8


def test_the_sandbox_command_serves_the_types_of_an_export_that_has_no_history(tmp_path):
    export = tmp_path / "issues.csv"
    rows = [f"P-{n},{n},Help,2020-01-0{n} 10:00,{kind}\n" for n, kind in enumerate(["Task", "Bug", "Defect"], 1)]
    export.write_text("Issue key,Issue id,Summary,Created,Issue Type\n" + "".join(rows))
    command = [sys.executable, "-m", "bot", "sandbox", export, "--port", "0", "--new", "1"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as sandbox:
        try:
            tracker = Jira().connect(Site(sandbox.stdout.readline().split()[-1]), "P")
            tracker.check_in()
            list(tracker.changed(day(0)))  # a poll, after which the newest bug is filed afresh
            next(line for line in sandbox.stdout if line.startswith("Filed"))
            assert [tracker.read(id).kind for id in "123"] == ["Task", "Bug", "Defect"]
        finally:
            sandbox.kill()
