"""The Jinja templates in `bot/views/`. What goes into HTML is escaped."""

import json
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from connectors.note import one_line

_environment = Environment(
    loader=PackageLoader("bot", "views"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters |= {
    "percent": lambda chance: f"{chance:.0%}",
    "day": lambda when: datetime.strftime(when, "%Y-%m-%d"),
    "line": one_line,
    "toml": lambda value: json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f"),
}


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)
