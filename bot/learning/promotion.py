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
BUILT_IN_SERVES = "; built-in settings serve"

Parts = dict[str, dict[str, Any]]


def promote(training: Training, live: Model, records: Parts, keep_code: str = "") -> tuple[Model, Parts]:
    """`records` describe the live model's parts. The result's describe the new model's.

    `keep_code` is the reason, if there is one, why the parts that learn from the code were not trained again.
    """
    now, parts, sources = training.now.timestamp(), Parts(), dict.fromkeys(PARTS, training.model)
    same_technique = live.locator.technique == training.model.locator.technique
    for name in PARTS:
        skill, record = training.skills.get(name), records.get(name, {})
        if keep_code and name in OF_CODE:
            untrained = record or {"outcome": f"not trained: {keep_code}{BUILT_IN_SERVES}"}
            sources[name] = live
            parts[name] = record | {"outcome": f"kept the live one: {keep_code}"} if "measure" in record else untrained
            continue
        if not skill:
            built_in = name == "duplicates" or (name in OF_CODE and training.knowledge.searcher)
            why = training.untrained.get(name, "it was not asked for")
            parts[name] = {"outcome": f"not trained: {why}{BUILT_IN_SERVES if built_in else ''}"}
            continue
        recent = "measure" in record and 0 <= now - record["trained"] < LONGEST_HOLD
        comparable = recent and (same_technique or name not in OF_CODE)
        before = Skill(**{key: record[key] for key in asdict(skill)}) if comparable else None
        worse = f"the new one scored {skill.score:.3f}, worse beyond noise"
        if before and (skill.worse_than(before) or (skill.harmful and not before.harmful)):
            sources[name], parts[name] = live, record | {"outcome": f"kept the live one: {worse}"}
        elif skill.harmful and name not in TARGETS:
            sources[name] = Model.built_in(training.settings)
            parts[name] = {"outcome": f"rejected: {worse} than the trivial {skill.trivial:.3f}{BUILT_IN_SERVES}"}
        else:
            silent = name in TARGETS and not skill.proven
            parts[name] = asdict(skill) | {
                "examples": training.examples[name],
                "trained": now,
                "previous": record.get("score"),
            }
            parts[name]["outcome"] = "promoted, but silent: no better than the trivial answer" if silent else "promoted"
    groups = (
        replace(group, heads={name: head for name, head in group.heads.items() if sources[name] is model})
        for model in (training.model, live)
        for group in model.labels
    )
    labels = tuple(group for group in groups if group.heads)
    return Model(
        labels, sources["duplicates"].duplicates, sources["files"].locator, sources["query_quality"].quality
    ), parts
