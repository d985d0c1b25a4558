"""Laying a triage out for someone at a terminal."""

from bot.suggestions.comment import BotComment
from bot.suggestions.registry import TARGETS
from connectors.note import one_line


def describe(comment: BotComment) -> str:
    triage, rows = comment.triage, []
    for target in TARGETS:
        prediction = triage.labels.get(target.name)
        said = prediction and f"{one_line(prediction.in_brief(), 400)}  [{prediction.skill}]"
        rows.append((target.name, said or "not trained"))
    if triage.query_quality is not None:
        rows.append(("query quality", f"{triage.query_quality:.0%}"))
    for found in triage.duplicates[:3]:
        rows.append(("similar", f"{found.issue.key} ({found.score:.2f}) {one_line(found.issue.summary, 80)}"))
    rows += [("owner", f"{one_line(each.name or each.account)} ({each.score:.2f})") for each in triage.owners[:3]]
    rows += [("file", f"{one_line(file.path, 400)} ({file.score:.2f})") for file in triage.files[:5]]
    for function in triage.functions[:3]:
        place = f"{function.path.rpartition('/')[2]}:{function.first_line}"
        rows.append(("function", f"{one_line(function.name)} in {one_line(place)} ({function.score:.2f})"))
    title = f"{triage.report.filed.key}: {one_line(triage.report.summary)}"
    text = comment.text or "No comment: there is nothing useful to say."
    return "\n".join([title, *(f"  {name:<14} {value}" for name, value in rows), "", text, ""])
