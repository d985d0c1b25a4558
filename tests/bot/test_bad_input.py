import pytest

from bot import triage

AWKWARD = {
    "empty": ("", ""),
    "other languages": ("保存するとクラッシュします", "При сохранении файла программа падает. مرحبا"),
    "emoji and controls": ("\U0001f4a5\x00\x1b[31m", "\u202e\x07\ud83d breakpoint"),
    "10 MB log": ("Log", "2024-01-01 12:00:00 INFO the breakpoint was toggled\n" * 200_000),
    "10,000 frames": (
        "Overflow",
        "java.lang.StackOverflowError\n" + "\tat a.ProxyController.run(ProxyController.java:1)\n" * 10_000,
    ),
    "one endless line": ("x" * 300_000, "aB." * 1_000_000),
    "nested markup": ("Nested", "{quote}[{code" * 50_000),
}


def test_awkward_reports_are_triaged_and_learnt_from(trained):
    filed = [trained.sandbox.file(*report, severity="Unheard of", components=("???",)) for report in AWKWARD.values()]
    ordinary = trained.sample.file_detailed()
    trained("poll")
    trained("retrain")
    status = trained("status", "--json").json[0]
    assert status["set_aside"] == {} and "waiting" not in status["comments"]
    assert len(trained("suggest", *(each.key for each in filed), "--json").json) == len(AWKWARD)
    assert trained.sandbox.bot_comments(ordinary.id)


def test_an_issue_that_breaks_triage_is_set_aside_and_stops_nothing(fresh, monkeypatch):
    poisoned, other, working = fresh.sandbox.file("Poison"), fresh.sample.file_vague(), triage.triage
    monkeypatch.setattr(
        triage, "triage", lambda report, *rest: 1 / 0 if report.summary == "Poison" else working(report, *rest)
    )
    fresh("poll")
    assert fresh.sandbox.bot_comments(other.id)
    fresh("poll")
    fresh("poll")
    assert f"Set aside: issue {poisoned.id}: triage raised ZeroDivisionError" in fresh("status").out


@pytest.mark.parametrize("dialect", ["jira-dc"])
def test_a_record_that_cannot_be_read_is_set_aside_until_it_can(fresh):
    filed, other = fresh.sample.file_vague(), fresh.sample.file_vague()

    def spoil(request, carry_out):
        reply = carry_out()
        for record in reply.body.get("issues", [reply.body]) if isinstance(reply.body, dict) else ():
            if record.get("id") == filed.id:
                record["fields"]["updated"] = "the other day"
        return reply

    fresh.server.intercept = spoil
    fresh("poll")
    assert list(fresh("status", "--json").json[0]["set_aside"]) == [filed.id] and fresh.sandbox.bot_comments(other.id)
    fresh.server.intercept = lambda _request, carry_out: carry_out()
    fresh("poll")
    assert fresh("status", "--json").json[0]["set_aside"] == {} and fresh.sandbox.bot_comments(filed.id)
