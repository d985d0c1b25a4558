"""Rendering the HTML templates of the page and the report. Every value that goes into one is escaped."""

from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from connectors.note import one_line

_environment = Environment(
    loader=PackageLoader("bot.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters |= {
    "percent": lambda chance: f"{chance:.0%}",
    "day": lambda when: datetime.strftime(when, "%Y-%m-%d"),
    "line": one_line,
}


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)
