"""Choosing what is worth saying about a bug, and laying it out as a comment. Everything here is pure."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from bot.store.suggestions import Suggestion
from bot.suggestions.kind import Finding, Json, Remark
from bot.suggestions.phrases import joined
from bot.suggestions.registry import CLAIMS, KINDS
from bot.suggestions.rules import planned_edit
from bot.suggestions.settings import CommentSettings
from bot.suggestions.situation import OtherIssues, People, Situation
from connectors.issue import Issue
from connectors.note import Citation, Line, Note, Quote, Span
from connectors.tracker import Edit
from models.triage import Triage

TITLE = "Triage suggestions"
CHANGED = "Changed by this bot: "


@dataclass(frozen=True)
class BotComment:
    """What the bot has to say about one bug."""

    triage: Triage
    text: str | None  # None where there is nothing to say
    said: dict[str, Finding]  # by kind
    unsaid: dict[str, Finding]  # of the kinds that are quiet
    noticed: dict[str, Finding]  # all that was said, with the riders and remarks that only the page shows
    edit: Edit  # the changes that the text says were made
    citations: set[Citation]

    @property
    def accounts(self) -> set[str]:
        """The people that the text names."""
        return {account for name, finding in self.said.items() for account in KINDS[name].accounts(finding)}

    def as_json(self) -> Json:
        """Gives the object that `suggest --json` prints."""
        record: Json = {"issue": self.triage.report.filed.key}
        for name, kind in KINDS.items():
            _merge(record, kind.as_json(self.triage, self.said.get(name)))
        advice, said = record.pop("advice"), record.pop("said")
        return record | {"advice": advice, "said": said, "comment": self.text}

    def suggestions(self, made: float, filled: Collection[str] = ()) -> list[Suggestion]:
        """Gives its claims, said or not, in the form that is judged. `filled` are the fields that the bot filled in."""
        id = self.triage.report.filed.id
        return [
            Suggestion(id, name, finding.values, made, shown=name in self.said, applied=CLAIMS[name].fills in filled)
            for name, finding in (self.said | self.unsaid).items()
            if name in CLAIMS
        ]


@dataclass(frozen=True)
class Writer:
    """Writes one project's comments."""

    settings: CommentSettings
    render: Callable[[Note], str]  # into the tracker's markup
    quiet: Collection[str] = ()  # the kinds that people have stopped following

    def write(
        self, triage: Triage, now: Issue, others: OtherIssues, made: Edit | None = None, people: People | None = None
    ) -> BotComment:
        """Writes the comment on a bug that stands as `now`.

        `made` is what the bot has changed. Without it, the comment is as it will be once the rules have been applied.
        """
        situation = Situation(triage, now, self.settings, others, people or People())
        found = self._find(situation) if triage.report.is_bug_report and now.is_bug_report else {}
        noticed = {name: finding for name, finding in found.items() if name not in self.quiet}
        unsaid = {name: finding for name, finding in found.items() if name in self.quiet}
        sayable = {name: finding for name, finding in noticed.items() if not isinstance(KINDS[name], Remark)}
        edit = planned_edit(self.settings.apply, sayable, situation) if made is None else made
        # A comment mails everyone who watches the bug, so it needs a claim, or a change that must be owned up to.
        if not edit and CLAIMS.keys().isdisjoint(sayable):
            return BotComment(triage, None, {}, unsaid, noticed, edit, set())
        note = _laid_out(self.settings.comment_template, _lines(sayable, edit, replace(situation, speaking=sayable)))
        return BotComment(triage, self.render(note), sayable, unsaid, noticed, edit, note.citations)

    def _find(self, situation: Situation) -> dict[str, Finding]:
        """Gives each kind's finding, unless it is hidden, too unsure, or gives way to another that will be said."""
        found = {
            name: finding
            for name, kind in KINDS.items()
            if name not in self.settings.hide_lines
            and (finding := kind.find(situation))
            and finding.chance >= self.settings.thresholds.get(name, 0)
        }

        def stands(name: str) -> bool:
            rivals = (other for other in found if other not in self.quiet and KINDS[name].gives_way_to(KINDS[other]))
            whole = KINDS[name].part_of
            has_a_line = not whole or (whole in found and whole not in self.quiet and stands(whole))
            return has_a_line and not any(map(stands, rivals))

        return {name: finding for name, finding in found.items() if stands(name)}


def _lines(said: Mapping[str, Finding], edit: Edit, situation: Situation) -> dict[str, list[Line]]:
    """Gives the lines for each of the template's placeholders."""
    title = f"{TITLE} (automated{'' if edit else ', nothing was changed'})"
    lines: dict[str, list[Line]] = {"$title": [(title,)], "$findings": [], "$code": []}
    for name, finding in said.items():
        lines[KINDS[name].placeholder] += KINDS[name].word(finding, situation)
    if edit:
        lines["$findings"].append(_changes(edit, situation))
    return lines


def _changes(edit: Edit, situation: Situation) -> Line:
    by_field = {claim.fills: claim for claim in CLAIMS.values()}
    parts: list[list[Span]] = [
        [f"set {field.removesuffix('s')} to ", Quote(by_field[field].word_value(value, situation))]
        for field, value in edit.fields.items()
    ]
    parts += [["added the tag ", Quote(tag)] for tag in edit.tags]
    return (CHANGED, *joined(parts, "; "))


def _laid_out(template: str, parts: Mapping[str, list[Line]]) -> Note:
    """Fills in the template, whose blank lines part the paragraphs. It is the maintainer's own, so its markup stays."""
    lines = [line for text in template.splitlines() for line in parts.get(text.strip(), [(text.rstrip(),)])]
    return Note(tuple(tuple(run) for blank, run in groupby(lines, lambda line: line == ("",)) if not blank))


def _merge(record: Json, part: Json) -> None:
    for key, value in part.items():
        if isinstance(record.get(key), dict):
            _merge(record[key], value)
        else:
            record[key] = record[key] + value if isinstance(record.get(key), list) else value
