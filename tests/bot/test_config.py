"""The configuration file means what it appears to say, or is refused."""

from datetime import time

import pytest

from bot.config import load_config
from connectors.errors import InputError

WORKING = """
[trackers.main]
kind = "bugzilla"
url = "https://bugzilla.example.org/"
user = "bot@example.org"
[projects.app]
tracker = "main"
key = "Café"
"""


def load(tmp_path, more="", encoding="utf-8"):
    (tmp_path / "config.toml").write_text(WORKING + more, encoding=encoding)
    return load_config(tmp_path / "config.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_it_may_be_saved_in_any_usual_encoding(tmp_path, encoding):
    assert load(tmp_path, encoding=encoding).projects["app"].key == "Café"


@pytest.mark.parametrize(
    ("written", "meant"), [("3", time(3)), ('"23"', time(23)), ('"3:30"', time(3, 30)), ("04:15:00", time(4, 15))]
)
def test_the_retrain_time_may_be_an_hour(tmp_path, written, meant):
    assert load(tmp_path, f"[service]\nretrain_at = {written}").service.retrain_at == meant


@pytest.mark.parametrize("written", ["24", "300", "3.30", "true", '"03:00+02:00"', '"3pm"'])
def test_a_retrain_time_that_is_unclear_is_refused(tmp_path, written):
    with pytest.raises(InputError, match=r"service\.retrain_at: must be a time of day"):
        load(tmp_path, f"[service]\nretrain_at = {written}")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("comments_per_hour = true", "projects.app.comments_per_hour: must be a number"),
        ("thresholds = { duplicate = false }", "projects.app.thresholds.duplicate: must be a number"),
        ('[[projects.app.apply]]\non = "priority"\nabove = false', "projects.app.apply.0.above: must be a number"),
        ("[encoder]\nepochs = true", "encoder.epochs: must be a number"),
        ("[service]\nport = false", "service.port: must be a number"),
        ("[service]\npoll_seconds = inf", "service.poll_seconds: Input should be a finite number"),
    ],
)
def test_a_switch_or_infinity_is_no_number(tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, more)
