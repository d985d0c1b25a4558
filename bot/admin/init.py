"""Carries out `bot init`, which reads a tracker and writes a commented configuration for it."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from urllib.parse import unquote_plus

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.config import read_token, variable_name, web_address
from bot.mapping import propose_classes
from connectors.detect import detect
from connectors.errors import InputError, Refused, RepositoryError, TrackerError, nearest
from connectors.git.mirror import is_url
from connectors.git.repository import Repository
from connectors.issue import FIXED, is_bug_type
from connectors.kind import Detected
from connectors.note import one_line
from connectors.tracker import Site, Vocabulary
from models.labels.scales import PRIORITY, SEVERITY, Scale

MOST_PROJECTS_LISTED = 40
EMAIL_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
# From the setting that a tracker's error blames to the option that gives it.
OPTIONS = {"key": "--project", "token_env": "--token-env", "user": "--user"}


@dataclass(frozen=True)
class Answers:
    """The user's choices. One that the command line did not give is None until it has been asked for."""

    project: str | None
    token_env: str | None
    user: str | None
    repositories: list[str] | None
    show_files: bool | None
    quote_summaries: bool | None


@dataclass(frozen=True)
class Dialogue:
    """The means of talking to the user. Without a terminal, `ask` gives the default and `confirm` says no."""

    say: Callable[[str], None]
    ask: Callable[[str, str], str]
    confirm: Callable[[str], bool]
    interactive: bool


@dataclass(frozen=True)
class _Classified:
    """A tracker's severities or priorities, each with its class."""

    classes: list[str]
    known: dict[str, str]  # the values that need no mapping
    proposed: dict[str, str | None]  # a guess for each of the others, where there is one

    def summary(self) -> str:
        pairs = {**self.known, **self.proposed}.items()
        return ", ".join(f"{one_line(value)} = {name or '?'}" for value, name in pairs) or "none"


def write_config(address: str, answers: Answers, path: Path, dialogue: Dialogue) -> None:
    """Writes a configuration for the tracker at an address, and asks for what `answers` leave open.

    It changes nothing on the tracker, and never overwrites a file.
    """
    if path.exists():
        raise InputError(f"{path} already exists: edit it, or name a new file with `bot --config FILE init`")
    try:
        detected = detect(_checked(web_address, address if "://" in address else f"https://{address}", "the URL"))
        dialogue.say(f"Found {one_line(detected.name)} at {detected.url}")
        answers = _ask_about_account(answers, detected, dialogue)
        site = Site(detected.url, read_token(answers.token_env or "", "--token-env"), answers.user or "")
        key = _choose_project(answers.project, detected.kind.connect(site, "").projects(), address, dialogue)
        severity_field, vocabulary = _read_vocabulary(detected, site, key)
        public = _is_public(detected, site, key)
    except TrackerError as error:
        raise InputError(f"{OPTIONS.get(error.setting, 'the URL')}: {error}") from None
    scales = {
        "severities": _classify(SEVERITY, vocabulary.severities, ordered=detected.kind.orders_severities),
        "priorities": _classify(PRIORITY, vocabulary.priorities, ordered=True),
    }
    for setting, scale in scales.items():
        dialogue.say(f"{setting.capitalize()}: {scale.summary()}")
    answers = _ask_about_code(answers, path, dialogue)
    answers = _ask_about_quoting(answers, public, dialogue)
    text = _render(
        detected=detected,
        answers=answers,
        name=re.sub(r"[^a-z0-9]+", "-", key.lower()).strip("-") or "project",
        key=key,
        severity_field=severity_field,
        vocabulary=vocabulary,
        scales=scales,
        listed=_values_by_meaning(vocabulary),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    dialogue.say(f"Wrote {path}. Read it, then run: bot sync, bot retrain, bot doctor, bot report")


def _render(**values: object) -> str:
    templates = Environment(
        loader=PackageLoader("bot.admin", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["line"] = one_line
    templates.filters["toml"] = lambda value: json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return templates.get_template("config.toml.jinja").render(values)


def _checked(check: Callable[[str], str], value: str, name: str) -> str:
    try:
        return check(value)
    except ValueError as error:
        raise InputError(f"{name} {error}") from None


def _ask_about_account(answers: Answers, detected: Detected, dialogue: Dialogue) -> Answers:
    """Settles which variable holds the token and, where the tracker needs it, whose token that is."""
    token_env, user = answers.token_env, answers.user
    if token_env is None:
        token_env = dialogue.ask("Environment variable that holds the bot's token (empty to read anonymously)", "")
    token_env = _checked(variable_name, token_env, "--token-env")
    if token_env and detected.needs_user:
        user = _ask_for_email_address(dialogue) if user is None else user
        if not EMAIL_ADDRESS.fullmatch(user):
            raise InputError(f"--user: {detected.name} needs the e-mail address of the token's account")
    elif user and not token_env:
        raise InputError("--user: it names the account that a token belongs to, so give --token-env too")
    return replace(answers, token_env=token_env, user=user)


def _ask_for_email_address(dialogue: Dialogue) -> str:
    while True:
        answer = dialogue.ask("E-mail address of the token's account, such as bot@example.org", "")
        if EMAIL_ADDRESS.fullmatch(answer) or not dialogue.interactive:
            return answer


def _choose_project(given: str | None, projects: dict[str, str], address: str, dialogue: Dialogue) -> str:
    """Gives the key of the project that the user means, by its key or its name in any letter case."""
    if not projects:
        raise InputError("--token-env: no project can be seen without an account, or by this one")
    keys = {name.lower(): key for key, name in projects.items()} | {key.lower(): key for key in projects}
    if not given:
        dialogue.say(f"Projects: {_project_list(projects)}")
        likely = _likely_project(projects, address)
        while (given := dialogue.ask("Project", likely)).lower() not in keys and dialogue.interactive:
            dialogue.say(f"Give one of the projects' names{nearest(given, projects)}.")
        if not given:
            raise InputError("choose one of the projects with --project")
    if given.lower() not in keys:
        raise InputError(f"--project: there is no project {given}{nearest(given, projects)}")
    return keys[given.lower()]


def _project_list(projects: dict[str, str]) -> str:
    names = [one_line(key if key == name else f"{key} ({name})") for key, name in sorted(projects.items())]
    left_out = len(names) - MOST_PROJECTS_LISTED
    return ", ".join(names[:MOST_PROJECTS_LISTED]) + (f", and {left_out} more" if left_out > 0 else "")


def _likely_project(projects: dict[str, str], address: str) -> str:
    """Gives the key to offer as the default: that of the only project, or the only one that the address holds."""
    likely = [key for key in projects if len(projects) == 1 or key in re.split(r"[/=&?-]", unquote_plus(address))]
    return likely[0] if len(likely) == 1 else ""


def _read_vocabulary(detected: Detected, site: Site, key: str) -> tuple[str, Vocabulary]:
    """Reads the project's values, after the id of the custom field that holds its severity, if it uses one."""

    def read(severity_field: str) -> Vocabulary:
        tracker = detected.kind.connect(replace(site, severity_field=severity_field), key)
        tracker.check_in()
        return tracker.vocabulary()

    usual = read("")
    if usual.severities:
        return "", usual
    for id, name in usual.custom_fields.items():
        with suppress(Refused):  # a field of another project cannot be searched in this one
            if "severity" in name.lower() and (vocabulary := read(id)).severities:
                return id, vocabulary
    return "", usual


def _is_public(detected: Detected, site: Site, key: str) -> bool:
    """Tells whether the project's issues can be read without signing in, judging by the first unrestricted one."""
    if not site.token:
        return True
    tracker = detected.kind.connect(site, key)
    tracker.check_in()
    first = next(
        (issue for page in islice(tracker.changed(None), 1) for issue in page.issues if not issue.restricted), None
    )
    return first is not None and tracker.anyone_may_read(first.id)


def _ask_about_quoting(answers: Answers, public: bool, dialogue: Dialogue) -> Answers:
    """Settles whether comments may quote other issues. It need not ask where anyone may read them."""
    if answers.quote_summaries is not None:
        return answers
    question = "May comments quote other issues' summaries? Say yes only if whoever reads one issue may read them all"
    return replace(answers, quote_summaries=not public and dialogue.confirm(question))


def _classify(scale: Scale, values: list[str], ordered: bool) -> _Classified:
    known = {value: name for value in values if (name := scale.classify(value))}
    return _Classified(list(scale.classes), known, propose_classes(scale, values, ordered))


def _values_by_meaning(vocabulary: Vocabulary) -> dict[str, list[str]]:
    """Groups the statuses, types and resolutions by how the bot will take them, for the user to check."""
    return {
        "Open statuses": [name for name, done in vocabulary.statuses.items() if not done],
        "Statuses that end an issue": [name for name, done in vocabulary.statuses.items() if done],
        "Types taken for bugs": [name for name in vocabulary.kinds if is_bug_type(name)],
        "Other types": [name for name in vocabulary.kinds if not is_bug_type(name)],
        "Resolutions taken for fixed": [name for name in vocabulary.resolutions if name.lower() in FIXED],
        "Other resolutions": [name for name in vocabulary.resolutions if name.lower() not in FIXED],
    }


def _ask_about_code(answers: Answers, path: Path, dialogue: Dialogue) -> Answers:
    """Settles which repositories to read, and whether comments may name their files."""
    given = answers.repositories or [dialogue.ask("Path or URL of the git repository (empty for none)", "")]
    sources = [source if is_url(source) else _checked_folder(source, path) for source in given if source]
    question = "May everyone who reads the issues see the repository's file names?"
    shown = bool(sources) and dialogue.confirm(question) if answers.show_files is None else answers.show_files
    return replace(answers, repositories=sources, show_files=shown)


def _checked_folder(source: str, config: Path) -> str:
    """Checks that a folder is a repository, and gives its path as the configuration file must spell it."""
    folder = Path(source).expanduser()
    try:
        Repository(folder).refresh()
    except RepositoryError as error:
        raise InputError(f"--repository: {error}") from None
    return str(folder) if folder.is_absolute() else os.path.relpath(folder.resolve(), config.parent.resolve())
