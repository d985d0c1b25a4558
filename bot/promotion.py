"""Deciding, part by part, whether a candidate replaces what is live."""

from dataclasses import asdict, replace
from typing import Any

from models.labels.targets import TARGETS
from models.model import Model
from models.skill import Skill
from models.training import Training

# A part that keeps its place is replaced after this long anyway: it grows stale, and remembers purged issues.
LONGEST_HOLD = 14 * 86_400
OF_CODE = ("files", "query_quality")
PARTS = (*TARGETS, "duplicates", *OF_CODE)

Parts = dict[str, dict[str, Any]]


def promote(training: Training, live: Model, records: Parts) -> tuple[Model, Parts]:
    """`records` describe the live model's parts. The result's describe the new model's."""
    now, parts, held = training.now.timestamp(), Parts(), set()
    for name in PARTS:
        skill, record = training.skills.get(name), records.get(name, {})
        if not skill:
            built_in = name == "duplicates" or (name in OF_CODE and training.knowledge.searcher)
            fallback = "; built-in settings serve" if built_in else ""
            parts[name] = {"outcome": f"not trained: {training.untrained[name]}{fallback}"}
            continue
        comparable = "measure" in record and 0 <= now - record["trained"] < LONGEST_HOLD
        if name in OF_CODE and live.locator.technique != training.model.locator.technique:
            comparable = False
        before = Skill(**{key: record[key] for key in asdict(skill)}) if comparable else None
        if before and (skill.worse_than(before) or (skill.harmful and not before.harmful)):
            held.add(name)
            parts[name] = record | {
                "outcome": f"kept the live one: the new one scored {skill.score:.3f}, worse beyond noise"
            }
            continue
        outcome = (
            "promoted"
            if skill.proven or name not in TARGETS
            else "promoted, but silent: no better than the trivial answer"
        )
        parts[name] = asdict(skill) | {"examples": training.examples[name], "trained": now, "outcome": outcome}
        parts[name]["previous"] = record.get("score")
    return _merge(training.model, live, held), parts


def _merge(candidate: Model, live: Model, held: set[str]) -> Model:
    groups = [replace(g, heads={n: head for n, head in g.heads.items() if n not in held}) for g in candidate.labels]
    groups += [replace(g, heads={n: head for n, head in g.heads.items() if n in held}) for g in live.labels]
    return replace(
        candidate,
        labels=tuple(group for group in groups if group.heads),
        duplicates=(live if "duplicates" in held else candidate).duplicates,
        locator=(live if "files" in held else candidate).locator,
        quality=(live if "query_quality" in held else candidate).quality,
    )
