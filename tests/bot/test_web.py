"""The web page and the report, in a real browser, and the JSON API."""

import os
import re
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
import requests
from playwright.sync_api import sync_playwright

HOSTILE = '</textarea></pre></title><img src=x onerror="document.title=1"><script>document.title=1</script> {{ 7*7 }}'
TOKEN = "a-long-enough-token"


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser.new_page()


@contextmanager
def serving(bot, service="", **project):
    bot.configure(extra=f"[service]\nport = 0\n{service}", **project)
    with bot.start("serve") as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def test_a_triager_goes_from_the_list_to_an_issue_its_preview_and_a_draft(trained, page):
    typo = trained.sandbox.file("The ruler has a typo on open", "A cosmetic spelling mistake in the tooltip.")
    crash = trained.sample.file_detailed()
    hostile = trained.sandbox.file(HOSTILE, HOSTILE)
    trained.sandbox.file(HOSTILE, HOSTILE)
    trained.sandbox.file("A secret", restricted=True)
    with serving(trained, post=False) as url:
        trained("poll")
        page.goto(url)
        listed = page.locator("td a").all_inner_texts()
        assert len(listed) == 4 and listed[0] == crash.key and typo.key in listed
        page.get_by_role("link", name=crash.key).click()
        assert "Component: Debugger rather than General" in page.inner_text("#comment")
        assert "with model 1, which advised component Debugger, severity severe" in page.inner_text("#written")
        file, function, *_ = page.locator("tr", has_text="debugger/BreakpointController.java").all_inner_texts()
        assert "in the stack trace" in file and function.split()[::2] == ["toggleBreakpoint", "10"]
        for path in ("issues", "previews", f"issues/{hostile.key}"):
            page.goto(f"{url}projects/app/{path}")
            assert HOSTILE in page.text_content("main") and not page.locator("img, script").count()
        page.get_by_role("link", name="Try a draft").click()
        page.fill("textarea", HOSTILE)
        page.get_by_role("button").click()
        assert page.input_value("textarea") == HOSTILE and not page.locator("img, script").count()
        assert re.match(r"\d+% chance", page.inner_text("#quality"))
    assert all(request.method == "GET" for request in trained.server.requests)


def test_the_api_agrees_with_suggest_and_forgets_a_purged_issue(trained):
    first = trained.sample.file_detailed()
    twin = trained.sample.file_duplicate(first)
    expected = trained.suggest(twin)
    with serving(trained) as url:
        api = f"{url}api/projects/app"
        assert requests.get(f"{url}api/projects").json() == ["app"]
        assert expected.items() < requests.get(f"{api}/issues/{twin.key}").json().items()
        draft = requests.post(f"{api}/draft", json={"text": f"{first.summary}\n{first.description}"}).json()
        assert draft["files"][0]["path"].endswith("BreakpointController.java") and draft["query_quality"] > 0.5
        trained.sandbox.edit(first.id, restricted=True)
        trained("sync")
        (only,) = requests.get(f"{api}/issues").json()
        assert first.key in str(expected["duplicates"]) and first.key not in [d["issue"] for d in only["duplicates"]]
        bad = [
            requests.get(f"{api}/issues/{first.key}"),
            requests.get(f"{url}api/projects/other/issues"),
            requests.post(f"{api}/draft", json=["text"]),
            requests.post(f"{api}/draft", json={"text": "x" * 1_000_000}),
            requests.delete(f"{api}/issues/{twin.key}"),
            requests.get(f"{api}/issues", headers={"Host": "elsewhere.example.org"}),
        ]
        assert [(reply.status_code, *reply.json()) for reply in bad] == [
            (n, "error") for n in (404, 404, 400, 413, 405, 400)
        ]


def test_beyond_loopback_takes_a_token_which_every_page_then_needs(install, monkeypatch):
    bot = install()
    bot.configure(extra='[service]\nhost = "0.0.0.0"')
    for command in ("serve", "run"):
        assert "service.host: listening beyond loopback needs a token" in bot.start(command).communicate()[0]
    monkeypatch.setenv("PAGE_TOKEN", TOKEN)
    with serving(bot, 'token_env = "PAGE_TOKEN"') as url:
        for path in ("", "metrics", "api/projects/app/issues", "projects/app/draft"):
            assert (
                requests.get(url + path, auth=("", "wrong")).status_code == requests.get(url + path).status_code == 401
            )
        assert requests.get(url, auth=("anyone", TOKEN)).ok and requests.get(f"{url}health").json() == {}
        assert requests.get(f"{url}api/projects", headers={"Authorization": f"Bearer {TOKEN}"}).json() == ["app"]


def test_the_report_is_one_file_with_figures_plots_and_samples(trained, page):
    for bug in list(trained.sandbox.issues.values())[96:]:
        trained.sandbox.add(replace(bug, summary=f"{bug.summary} <img src=x>", updated=trained.sandbox.now()))
    trained.sandbox.edit("157", components=("Elsewhere",))
    trained("sync")
    (summary,) = trained("report", "--output", trained.folder / "report.html", "--json").json
    # Of the newest 64 sample bugs, 10 are vague and stay in General. The other 54 were moved, one of them twice.
    said = summary["kinds"][0]["said"]
    assert summary["bugs"] == 64 and 45 < said <= 54 and summary["kinds"][0]["right"] == said - 1
    assert summary["figures"]["component_right"] == {"value": (10 + said - 1) / 64, "cases": 64, "trivial": 10 / 64}
    fetched = []
    page.on("request", fetched.append)
    page.goto((trained.folder / "report.html").as_uri())
    assert len(fetched) == 1 and not page.locator("img").count() and page.locator("svg polyline").count() >= 4
    text = page.inner_text("main")
    assert "Component: wrong" in text and "Component: right" in text and "<img src=x>" in text
