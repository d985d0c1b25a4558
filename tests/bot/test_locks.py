"""The poller and the page share a project, and a slow page must not hold up comments."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from bot import memory, triage
from bot.intake.poller import poll
from bot.web import queue
from bot.web.app import create_app

PATIENCE = 60  # seconds, after which a test that is stuck fails


@pytest.fixture
def service(install, monkeypatch):
    """Two projects with ten open bugs, as one process holds them."""
    bot = install()
    bot.configure(extra='[projects.twin]\ntracker = "main"\nkey = "SAMPLE"', post=False)
    for number in range(10):
        bot.sandbox.file(f"Old bug {number}", created=bot.sandbox.now().replace(year=2020))
    bot("sync")
    monkeypatch.setenv("TEST_TOKEN", bot.sandbox.token)
    workspace = bot.workspace()
    return bot, workspace, create_app(workspace, "", None).test_client()


def comments_while_the_page_is_stuck(service, monkeypatch, project, module, step, is_the_place):
    bot, workspace, client = service
    stuck, go_on, working = threading.Event(), threading.Event(), getattr(module, step)

    def slow(*arguments, **options):
        if is_the_place(*arguments):
            stuck.set()
            go_on.wait()
        return working(*arguments, **options)

    monkeypatch.setattr(module, step, slow)
    with ThreadPoolExecutor(2) as threads:
        try:
            page = threads.submit(client.get, f"/api/projects/{project}/issues")
            assert stuck.wait(PATIENCE)
            bot.sandbox.edit("1", restricted=True)
            bot.sample.file_vague()
            finished = threads.submit(poll, workspace.project("app")).result(PATIENCE).finished
        finally:
            go_on.set()
        return [entry.state for _, entry in finished], page.result(PATIENCE)


def test_another_projects_page_holds_nothing_up(service, monkeypatch):
    def is_old(report, *_):
        return report.summary.startswith("Old")

    states, page = comments_while_the_page_is_stuck(service, monkeypatch, "twin", triage, "triage", is_old)
    assert states == ["previewed"] and page.status_code == 200


def test_the_projects_own_page_gives_way_and_then_names_nothing_that_was_purged_meanwhile(service, monkeypatch):
    def is_a_later_batch(_memory, issues):
        return issues[0].id != "1"

    states, page = comments_while_the_page_is_stuck(service, monkeypatch, "app", queue, "triage_all", is_a_later_batch)
    named = {key for case in page.json for key in (case["issue"], *(each["issue"] for each in case["duplicates"]))}
    assert states == ["previewed"] and named == set(map(str, range(2, 11)))


def test_threads_that_ask_at_once_get_the_same_memory(install, monkeypatch):
    project = install().workspace().project("app")
    both_inside, make = threading.Barrier(2), memory.Memory

    def make_when_the_other_thread_has_had_its_chance(*arguments):
        with suppress(threading.BrokenBarrierError):
            both_inside.wait(0.5)
        return make(*arguments)

    monkeypatch.setattr(memory, "Memory", make_when_the_other_thread_has_had_its_chance)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: project.memory, range(2))
    assert first is second
