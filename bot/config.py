"""The configuration file. `config.example.toml` explains every setting."""

import os
import re
import tomllib
from collections.abc import Iterator
from datetime import time, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from bot.suggestions.settings import CommentSettings, Rule
from connectors.decoding import decode
from connectors.errors import InputError, nearest
from connectors.git.mirror import is_url
from connectors.kinds import TRACKER_KINDS
from connectors.tracker import Site
from models.settings import EncoderSettings, ModelSettings, Settings, one_of

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]
TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::([0-5]\d))?)?")


def _from_file(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or Path()) / path.expanduser()).resolve()


def _source(source: str, info: ValidationInfo) -> str:
    return source if is_url(source) else str(_from_file(Path(source), info))


def web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address that starts with https:// or http://")
    if parts.username or parts.password:
        raise ValueError("must hold no credentials; use token_env")
    return url


def variable_name(name: str) -> str:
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


def _time_of_day(value: object) -> time:
    """Reads a time, taking 3 for 03:00. Pydantic would count a number as seconds, and keep an offset unused."""
    if isinstance(value, time):
        value = value.isoformat()
    if not (found := TIME_OF_DAY.fullmatch(str(value).strip())) or isinstance(value, float):
        raise ValueError('must be a time of day such as "03:30", or an hour from 0 to 23; time_zone gives its zone')
    hour, minute, second = map(int, found.groups("0"))
    return time(hour, minute, second)


class TrackerConfig(Settings):
    kind: Annotated[str, one_of(TRACKER_KINDS)]
    url: Annotated[str, AfterValidator(web_address)]
    token_env: Annotated[str, AfterValidator(variable_name)] = ""
    user: str = ""
    auth: Literal["auto", "parameter", "header", "bearer"] = "auto"
    timeout_seconds: float = Field(60, gt=0, allow_inf_nan=False)
    severity_field: str = ""


class ProjectConfig(ModelSettings, CommentSettings):
    tracker: str
    key: str = Field(min_length=1)
    repositories: tuple[Annotated[str, AfterValidator(_source)], ...] = ()
    post: bool = False
    settle_minutes: float = Field(3, ge=0, le=10**8, allow_inf_nan=False)
    file_urls: dict[str, Annotated[str, AfterValidator(web_address)]] = {}
    commit_patterns: tuple[Annotated[str, AfterValidator(_pattern)], ...] = ()
    exclude_paths: tuple[str, ...] = ()
    max_age_days: float = Field(3, gt=0, le=timedelta.max.days)
    comments_per_hour: int = Field(30, ge=1)
    opt_out: str = "no-triage-bot"
    ignore_reporters: tuple[str, ...] = ()
    never_name: tuple[str, ...] = ()
    git_authors: dict[str, str] = {}
    retired_components: tuple[str, ...] = ()
    visibility: str = ""
    issue_types: tuple[str, ...] = ()
    fixed_resolutions: tuple[str, ...] = ()
    components: tuple[str, ...] = ()
    jql: Annotated[str, AfterValidator(lambda jql: re.sub(r"(?is)\s*\border\s+by\s+[^\"']*$", "", jql))] = ""


class ServiceConfig(Settings):
    poll_seconds: float = Field(60, gt=0, allow_inf_nan=False)
    retrain_at: Annotated[time, BeforeValidator(_time_of_day)] = time(3)
    time_zone: Annotated[str, AfterValidator(_zone)] = ""
    host: str = "127.0.0.1"
    port: int = Field(8765, ge=0, le=65_535)
    token_env: Annotated[str, AfterValidator(variable_name)] = ""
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
            kind = TRACKER_KINDS[self.trackers[project.tracker].kind]
            if fault := kind.wrong_setting(self.site(project), bool(project.apply), project.tracker):
                raise ValueError(f"projects.{name}.{fault}")
        return self

    @property
    def models(self) -> Path:
        return self.data_dir / "models"

    @property
    def encoders(self) -> Path:
        return self.data_dir / "encoders"

    @property
    def mirrors(self) -> Path:
        return self.data_dir / "mirrors"

    def site(self, project: ProjectConfig) -> Site:
        """Gives the settings with which a project's tracker is reached, but for the token."""
        tracker = self.trackers[project.tracker]
        return Site(
            url=tracker.url,
            user=tracker.user,
            auth=tracker.auth,
            timeout=tracker.timeout_seconds,
            severity_field=tracker.severity_field,
            components=project.components,
            jql=project.jql,
            visibility=project.visibility,
        )


def read_token(variable: str, setting: str) -> str:
    """Gives the token in an environment variable, or nothing where no variable is named."""
    token = os.environ.get(variable, "").strip() if variable else ""
    if variable and not token:
        raise InputError(f"{setting}: the environment variable that it names is not set")
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{setting}: the token holds a line break or another stray character")
    return token


def load_config(path: Path) -> Config:
    try:
        raw = tomllib.loads(decode(path.read_bytes(), path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Write one with `bot init URL`, or name it with --config") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    try:
        config = Config.model_validate(raw, context=path.parent)
    except ValidationError as error:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")  # a typo explains the rest
        raise InputError(f"{path}: {_explain(first)}") from None
    if setting := next(_switches_taken_for_numbers(raw, config.model_dump()), None):
        raise InputError(f"{path}: {setting}: must be a number, not true or false")
    folders = {
        name: path.parent / Path(getattr(config.encoder, name)).expanduser() for name in ("base", "reuse", "synonyms")
    }
    local = {name: str(f.resolve()) for name, f in folders.items() if getattr(config.encoder, name) and f.is_dir()}
    return config.model_copy(update={"encoder": config.encoder.model_copy(update=local)})


def _switches_taken_for_numbers(written: Any, understood: Any, *place: object) -> Iterator[str]:
    """Names the settings where pydantic has read `true` as 1 or `false` as 0."""
    if isinstance(written, bool) and not isinstance(understood, bool):
        yield ".".join(map(str, place))
    elif isinstance(written, dict | list):
        for key in written if isinstance(written, dict) else range(len(written)):
            yield from _switches_taken_for_numbers(written[key], understood[key], *place, key)


def _explain(error: Any) -> str:
    """Words one of pydantic's errors. It never repeats the value, which may be a secret put in the wrong place."""
    where, message = (
        ".".join(str(part) for part in error["loc"] if part != "[key]"),
        error["msg"].removeprefix("Value error, "),
    )
    if error["type"] == "extra_forbidden":
        sections: dict[str, type[Settings]] = {
            "trackers": TrackerConfig,
            "projects": ProjectConfig,
            "service": ServiceConfig,
            "encoder": EncoderSettings,
        }
        section = Rule if "apply" in error["loc"][2:-1] else sections.get(error["loc"][0], Config)
        message = "no such setting" + nearest(error["loc"][-1], section.model_fields)
    elif error["type"] == "literal_error":
        message += nearest(str(error["input"]), re.findall(r"'(.+?)'", error["ctx"]["expected"]))
    elif error["type"] == "missing":
        message = "this setting is required"
    return f"{where}: {message}" if where else message
