"""The settings that decide what a project's comments say, and what its `apply` rules change."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from bot.suggestions.kind import Remark
from bot.suggestions.registry import CLAIMS, KINDS
from bot.suggestions.situation import KindSettings
from connectors.errors import nearest
from models.settings import Settings, one_of

KindName = Annotated[str, one_of(KINDS)]
Chance = Annotated[float, Field(ge=0, le=1)]
PLACEHOLDERS = ("$title", "$findings", "$code")


def _template(template: str) -> str:
    lines = [line.strip() for line in template.splitlines()]
    for name in re.findall(r"\$[a-z]+", template):
        if name not in PLACEHOLDERS:
            raise ValueError(f"{name} is not a placeholder{nearest(name, PLACEHOLDERS)}")
        if lines.count(name) != 1 or template.count(name) != 1:
            raise ValueError(f"{name} must stand once, on a line of its own")
    if "$findings" not in lines or "$code" not in lines or len(template) > 2000:
        raise ValueError("must hold $findings and $code, and at most 2,000 characters")
    return template


class Rule(Settings):
    """An `apply` rule. It adds its `tag` or, if it has none, puts the proposed value in a blank field."""

    on: KindName
    above: Chance
    tag: Annotated[str, StringConstraints(pattern=r"^[\w.:-]{0,60}$")] = ""

    @model_validator(mode="after")
    def _check_tag(self) -> Self:
        if isinstance(KINDS[self.on], Remark):
            raise ValueError(f"{self.on} shows only on the page, so no rule can act on it")
        if not self.tag and not (self.on in CLAIMS and CLAIMS[self.on].fills):
            raise ValueError(f"a rule on {self.on} needs a tag, as it has no field to fill")
        return self


class CommentSettings(KindSettings):
    hide_lines: tuple[KindName, ...] = ()
    thresholds: dict[KindName, Chance] = {}
    quote_summaries: bool = False
    comment_template: Annotated[str, AfterValidator(_template)] = "$title\n\n$findings\n\n$code"
    apply: tuple[Rule, ...] = ()
