"""Tells a program's account from a person's by its name."""

import re

PROGRAMS = frozenset(
    """automation automations automated jenkins hudson bamboo teamcity buildkite dependabot renovate noreply sentry
    pagerduty opsgenie""".split()
)
# "Bot" is also a surname, and the end of others such as Talbot. Beside one of these words it is neither.
JOBS = frozenset(
    """admin alert asf auto automation bug bugs bugzilla build ci crash deploy fuzz git github gitlab import jira mail
    merge nag pr pull push qa release report review scan security service slack sync test triage update web""".split()
)
SURNAME = re.compile(r"(?<![a-z])(?:de|den|der|van|von|le|la|du|di)[\W_]+bot(?![a-z])")
TAGGED = re.compile(r"(?:^|[-_\[(])bot(?:$|[-_\])\d])")
PROGRAMS_DOMAIN = re.compile(r"(?:^|\.)bots?\.")


def is_programs_name(name: str) -> bool:
    """Tells whether a login, an e-mail address or a display name is a program's, such as `updatebot@example.org`."""
    own, _, domain = name.lower().partition("@")
    words = re.findall(r"[a-z]+", own.replace("no-reply", "noreply"))
    is_tagged = bool(TAGGED.search(own)) and not SURNAME.search(own)
    return bool(PROGRAMS_DOMAIN.search(domain)) or is_tagged or _names_a_known_program(words) or _names_a_bot(words)


def _names_a_known_program(words: list[str]) -> bool:
    """Tells whether the words are like "Jenkins CI" or "Automation for Jira", and unlike "Jenkins, Ann"."""
    if not words or words[0] not in PROGRAMS:
        return False
    return "automat" in words[0] or {*words} <= PROGRAMS | JOBS | {"bot"}


def _names_a_bot(words: list[str]) -> bool:
    """Tells whether the words join a job to "bot", as "updatebot" and "Release Bot" do."""
    has_job = any(word.removesuffix("bot") in JOBS for word in words)
    return has_job and any(word.removesuffix("bot") in JOBS | {""} for word in words if word.endswith("bot"))
