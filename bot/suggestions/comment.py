"""Choosing what is worth saying about a triage, and saying it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import Any
from urllib.parse import quote

from bot.intake.quotes import may_quote
from bot.project import Project
from bot.suggestions.rules import CHANGED, Finding, planned
from bot.triage import SHOWN_FILES, Triage
from connectors.issue import Issue
from connectors.note import Citation, FileName, Line, Note, Quote, Span
from connectors.tracker import Edit
from models.labels.model import Prediction
from models.labels.scales import plain_value
from models.labels.spellings import values
from models.labels.targets import TARGETS, YES
from models.localization.ranking import LocatedFile
from models.quality.completeness import ITEMS, still_lacking

LEAST_BELIEF = 0.25  # in the shown files together; below it, they are a guess
RAISED_RISK = 1.5  # times the usual rate

# Gives an issue as it may be quoted, or None where it must not be named.
Citable = Callable[[Issue], Issue | None]


@dataclass(frozen=True)
class Comment:
    text: str | None
    advice: dict[str, str]  # exactly the label changes that the text proposes
    findings: dict[str, Finding]  # by kind, with those withheld because their kind is quiet
    edit: Edit  # the changes that the text says were made
    citations: set[Citation]


def write_comment(
    project: Project,
    triage: Triage,
    now: Issue | None = None,
    citable: Citable = lambda issue: issue,
    anyone_may_read: Callable[[str], bool] | None = None,
    quiet: Collection[str] = (),
    made: Edit | None = None,
) -> Comment:
    """`now` is the issue as it stands; without it, as filed. No issue is named before `citable` has allowed it.

    `made` is what the bot has changed. Without it, the comment is as it will be once the rules have been applied.
    """
    writer = _Writer(project, triage, now or triage.report.filed, citable, quiet)
    advice = writer.advice()
    lines = [writer.proposal(name, value) for name, value in advice.items()] or list(writer.likely())
    lines += [*writer.risks(), *writer.duplicates(partial(may_quote, project, anyone_may_read=anyone_may_read))]
    code = list(writer.warning()) or list(writer.files())
    spoken = {kind: finding for kind, finding in writer.findings.items() if kind not in quiet}
    edit = planned(project.config.apply, spoken, writer.now) if made is None else made
    title = f"Triage suggestions (automated{'' if edit else ', nothing was changed'})"
    parts: dict[str, list[Line]] = {"$title": [(title,)], "$findings": [*lines, *_changed(edit)], "$code": code}
    note = _laid_out(project.config.comment_template, parts)
    text = project.render(note) if lines or code or edit else None
    return Comment(text, advice, writer.findings, edit, note.citations)


def as_json(project: Project, triage: Triage, comment: Comment) -> dict[str, Any]:
    record: dict[str, Any] = {"issue": triage.report.filed.key}
    for name, target in TARGETS.items():
        chances = {k: round(p, 4) for k, p in triage.labels[name].chances.items()} if name in triage.labels else None
        record[name] = chances[YES] if chances and not target.field else chances
    files = [(project.code.codebase.split(file.path), file.score) for file in triage.files]
    return record | {
        "advice": comment.advice,
        "duplicates": [{"issue": found.issue.key, "score": round(found.score, 4)} for found in triage.duplicates],
        "files": [{"path": path, "repository": name, "score": round(score, 4)} for (name, path), score in files],
        "query_quality": triage.quality and round(triage.quality.chance, 4),
        "comment": comment.text,
    }


class _Writer:
    def __init__(self, project: Project, triage: Triage, now: Issue, citable: Citable, quiet: Collection[str]) -> None:
        self.project, self.triage, self.now, self.citable = project, triage, now, citable
        self.hidden, self.quiet = project.config.hide_lines, quiet
        self.thresholds = {str(kind): least for kind, least in project.config.thresholds.items()}
        self.findings: dict[str, Finding] = {}

    def advice(self) -> dict[str, str]:
        advice = {}
        for name in ("component", "severity", "priority"):
            prediction = self._undecided(name)
            if prediction and (value := prediction.proposal):
                own_word = plain_value(prediction.wording[value]) if value in prediction.wording else value
                if self._found(name, Finding(prediction.chances[value], (value,), own_word)):
                    advice[name] = value
        return advice

    def proposal(self, name: str, value: str) -> Line:
        prediction = self.triage.labels[name]
        line: list[Span] = [f"{name.capitalize()}: ", Quote(prediction.wording.get(value, value))]
        if filed := values(self.triage.report.filed, TARGETS[name].field):
            line += [" rather than ", Quote(", ".join(filed))]
        return (*line, f" ({_percent(prediction.chances[value])})", *self._reason(prediction))

    def likely(self) -> Iterator[Line]:
        parts: list[list[Span]] = []
        for name in () if "likely" in self.hidden else ("severity", "priority"):
            if (prediction := self._undecided(name)) and prediction.likely:
                value, chance = prediction.wording[prediction.likely], prediction.chances[prediction.likely]
                parts.append([f"{name} ", Quote(value), f" ({_percent(chance)})"])
        if parts:
            yield ("Likely ", *_joined(parts, ", "))

    def risks(self) -> Iterator[Line]:
        for name, title in (("reopen", "Reopen"), ("reassign", "Reassignment")):
            prediction = self.triage.labels.get(name)
            if prediction and prediction.skill.proven and name not in self.hidden:
                usual = prediction.usual[YES]
                times = (chance := prediction.chances[YES]) / usual
                if times >= RAISED_RISK and chance - usual >= 0.1 and self._found(name, Finding(chance)):
                    said = f"{title} risk: {round(times, 1):g} times this project's usual {_percent(usual)}"
                    yield (said, *self._reason(prediction))

    def duplicates(self, quotable: Callable[[Issue], bool]) -> Iterator[Line]:
        found = self.triage.duplicates
        likely = {each.issue.id: each for each in found if each.likely and "duplicate" not in self.hidden}
        for issue in self._allowed((each.issue for each in likely.values()), 1):
            if self._found("duplicate", Finding(likely[issue.id].score, (issue.key, *issue.duplicate_of))):
                yield _naming("Possible duplicate", issue, quotable(issue))
                return
        related = (
            each.issue for each in found if each.related and each.issue.is_fixed and "related" not in self.hidden
        )
        yield from (_naming("Related", issue, quotable(issue)) for issue in self._allowed(related, 1))

    def warning(self) -> Iterator[Line]:
        quality = self.triage.quality
        if quality and quality.warn and "warning" not in self.hidden:
            lacking = still_lacking(quality.lacking, self.now)
            # Once the reporter has followed up with something that was lacking, the estimate is out of date.
            if lacking and lacking == list(quality.lacking) and self._found("warning", Finding(1 - quality.chance)):
                yield (f"This report may not be enough to find the code{_odds(quality.chance)}.",)
                yield (f"It would help to add: {'; '.join(ITEMS[name].request for name in lacking[:2])}.",)

    def files(self) -> Iterator[Line]:
        quality = self.triage.quality
        belief = sum(file.score for file in self.triage.files[:SHOWN_FILES])
        if self.project.config.show_files and quality and not quality.warn and belief >= LEAST_BELIEF:
            files = [file for file in self.triage.files[:SHOWN_FILES] if file.score >= self.triage.files[0].score / 5]
            if lines := {file.path: line for file in files if (line := self._file(file))}:
                self.findings["files"] = Finding(quality.chance, tuple(lines))
                yield from [("Start looking in:",), *lines.values()]

    def _found(self, kind: str, finding: Finding) -> bool:
        """Records a finding that reaches the project's threshold, and tells whether to say it."""
        if finding.chance >= self.thresholds.get(kind, 0):
            self.findings[kind] = finding
        return kind in self.findings and kind not in self.quiet

    def _file(self, file: LocatedFile) -> Line | None:
        reason = next((r for r in file.reasons if not r.issue or self.citable(r.issue)), None)
        if not reason:
            return None
        repository, path = self.project.code.codebase.split(file.path)
        url = self.project.config.file_urls.get(repository, "").replace("{path}", quote(path))
        url = url.replace(
            "{commit}", self.project.code.codebase.repositories[repository].commit_at(self.triage.report.time)
        )
        detail = [_cite(reason.issue)] if reason.issue else _quoted(reason.words)
        return ("  ", FileName(file.path, url), f" ({reason.text}", *([" ", *detail] if detail else []), ")")

    def _undecided(self, name: str) -> Prediction | None:
        """A field that anyone has touched since filing is theirs, even if they put its value back."""
        field = TARGETS[name].field
        changed = self.now.changes(field) or values(self.now, field) != values(self.triage.report.filed, field)
        return None if changed or name in self.hidden else self.triage.labels.get(name)

    def _reason(self, prediction: Prediction) -> list[Span]:
        if examples := self._allowed(prediction.examples, 2):
            return [", like ", *_joined([[_cite(issue)] for issue in examples], " and ")]
        if prediction.words:
            return [", because of ", *_quoted(prediction.words)]
        return [f", going by {prediction.fact}"]

    def _allowed(self, issues: Iterable[Issue], most: int) -> list[Issue]:
        return list(islice(filter(None, map(self.citable, issues)), most))


def _laid_out(template: str, parts: dict[str, list[Line]]) -> Note:
    """Blank lines part the paragraphs. The template is the maintainer's own, so its markup stays."""
    lines = [line for text in template.splitlines() for line in parts.get(text.strip(), [(text.rstrip(),)])]
    return Note(tuple(tuple(run) for blank, run in groupby(lines, lambda line: line == ("",)) if not blank))


def _changed(edit: Edit) -> Iterator[Line]:
    parts: list[list[Span]] = [
        [f"set {field.removesuffix('s')} to ", Quote(value)] for field, value in edit.fields.items()
    ]
    parts += [["added the tag ", Quote(tag)] for tag in edit.tags]
    if parts:
        yield (CHANGED, *_joined(parts, "; "))


def _naming(title: str, issue: Issue, quoted: bool) -> Line:
    """Both trackers link a key alone, and show the issue only to those who may see it."""
    if not quoted:
        return (f"{title}: ", _cite(issue))
    state = "open" if issue.state == "open" else issue.resolution.lower() or "resolved"
    return (
        f"{title}: ",
        Citation(issue.id, issue.key, quoted=True),
        ", ",
        Quote(issue.summary),
        " (",
        Quote(state),
        ")",
    )


def _cite(issue: Issue) -> Citation:
    return Citation(issue.id, issue.key)


def _quoted(words: Sequence[str]) -> list[Span]:
    return _joined([['"', Quote(word), '"'] for word in words], ", ")


def _joined(parts: Sequence[Sequence[Span]], separator: str) -> list[Span]:
    return [span for part in parts for span in (separator, *part)][1:]


def _percent(chance: float) -> str:
    return f"{min(max(chance, 0.01), 0.99):.0%}"


def _odds(chance: float) -> str:
    """Odds above even would only puzzle the reader of a warning."""
    if chance < 0.1:
        return " (less than a 1 in 10 chance)"
    return f" (about a 1 in {round(1 / chance)} chance)" if chance < 0.55 else ""
