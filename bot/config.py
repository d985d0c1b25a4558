"""The configuration file. `config.example.toml` explains every setting."""

import os
import re
import tomllib
from datetime import time
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, StringConstraints, ValidationError, ValidationInfo, model_validator

from connectors.errors import InputError
from connectors.git.mirror import is_url
from connectors.tracker import Site
from models.settings import EncoderSettings, ModelSettings, Settings

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]
LineName = Literal[
    "component", "severity", "priority", "likely", "reopen", "reassign", "duplicate", "related", "warning"
]


def _from_file(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or Path()) / path.expanduser()).resolve()


def _source(source: str, info: ValidationInfo) -> str:
    return source if is_url(source) else str(_from_file(Path(source), info))


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address that starts with https:// or http://")
    if parts.username or parts.password:
        raise ValueError("must hold no credentials; use token_env")
    return url


def _variable(name: str) -> str:
    if not re.fullmatch(r"([A-Za-z_]\w{0,63})?", name):
        raise ValueError("must be the name of an environment variable, not the token itself")
    return name


def _pattern(pattern: str) -> str:
    try:
        if not re.compile(pattern).groups:
            raise ValueError("needs a (group) around the issue's number or key")
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


def _zone(name: str) -> str:
    if name and name not in available_timezones():
        raise ValueError("is not a time zone such as Europe/Berlin" + nearest(name, available_timezones()))
    return name


class TrackerConfig(Settings):
    kind: Literal["bugzilla", "jira"]
    url: Annotated[str, AfterValidator(_web_address)]
    token_env: Annotated[str, AfterValidator(_variable)] = ""
    user: str = ""
    auth: Literal["auto", "parameter", "header", "bearer"] = "auto"
    timeout_seconds: float = Field(60, gt=0)
    severity_field: str = ""


class ProjectConfig(ModelSettings):
    tracker: str
    key: str = Field(min_length=1)
    repositories: tuple[Annotated[str, AfterValidator(_source)], ...] = ()
    post: bool = False
    settle_minutes: float = Field(3, ge=0)
    show_files: bool = False
    file_urls: dict[str, Annotated[str, AfterValidator(_web_address)]] = {}
    commit_patterns: tuple[Annotated[str, AfterValidator(_pattern)], ...] = ()
    exclude_paths: tuple[str, ...] = ()
    max_age_days: float = Field(3, gt=0)
    comments_per_hour: int = Field(30, ge=1)
    opt_out: str = "no-triage-bot"
    ignore_reporters: tuple[str, ...] = ()
    retired_components: tuple[str, ...] = ()
    hide_lines: tuple[LineName, ...] = ()


class ServiceConfig(Settings):
    poll_seconds: float = Field(60, gt=0)
    retrain_at: time = time(3)
    time_zone: Annotated[str, AfterValidator(_zone)] = ""
    host: str = "127.0.0.1"
    port: int = Field(8765, ge=0, le=65_535)
    stalled_minutes: float = Field(15, gt=0)
    log_format: Literal["text", "json"] = "text"


class Config(Settings):
    data_dir: Annotated[Path, AfterValidator(_from_file)] = Field(Path("data"), validate_default=True)
    database_url: str = Field("", repr=False)
    dask_scheduler: str = ""
    service: ServiceConfig = ServiceConfig()
    encoder: EncoderSettings = EncoderSettings()
    trackers: dict[Name, TrackerConfig]
    projects: dict[Name, ProjectConfig] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_projects(self) -> Self:
        for name, project in self.projects.items():
            if project.tracker not in self.trackers:
                hint = nearest(project.tracker, self.trackers)
                raise ValueError(f"projects.{name}.tracker: there is no [trackers.{project.tracker}]{hint}")
        return self

    def site(self, name: str) -> Site:
        tracker = self.trackers[name]
        token = os.environ.get(tracker.token_env, "").strip() if tracker.token_env else ""
        if tracker.token_env and not token:
            raise InputError(f"trackers.{name}.token_env: the environment variable that it names is not set")
        if not (token.isascii() and token.isprintable()):
            raise InputError(f"trackers.{name}.token_env: the token holds a line break or another stray character")
        return Site(tracker.url, token, tracker.user, tracker.auth, tracker.timeout_seconds, tracker.severity_field)


def load_config(path: Path) -> Config:
    try:
        raw = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Start from config.example.toml and name it with --config"
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    try:
        config = Config.model_validate(raw, context=path.parent)
    except ValidationError as error:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")  # a typo explains the rest
        raise InputError(f"{path}: {_explain(first)}") from None
    folders = {
        name: path.parent / Path(getattr(config.encoder, name)).expanduser() for name in ("base", "reuse", "synonyms")
    }
    local = {name: str(f.resolve()) for name, f in folders.items() if getattr(config.encoder, name) and f.is_dir()}
    return config.model_copy(update={"encoder": config.encoder.model_copy(update=local)})


def nearest(word: str, choices: Any) -> str:
    close = get_close_matches(word, sorted(choices), 1)
    return f" (did you mean {close[0]}?)" if close else ""


def _explain(error: Any) -> str:
    """Never repeats the value, which may be a secret put in the wrong place."""
    where, message = ".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        sections: dict[str, type[Settings]] = {
            "trackers": TrackerConfig,
            "projects": ProjectConfig,
            "service": ServiceConfig,
            "encoder": EncoderSettings,
        }
        section = sections.get(error["loc"][0], Config)
        message = "no such setting" + nearest(error["loc"][-1], section.model_fields)
    elif error["type"] == "missing":
        message = "this setting is required"
    return f"{where}: {message}" if where else message
