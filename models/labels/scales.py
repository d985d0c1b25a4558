"""Trackers' severity and priority values as three classes each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    """Sorts a field's values into three classes, from high to low.

    Each class lists its values in lower case, the nearest to the middle of the scale first.
    """

    classes: Mapping[str, tuple[str, ...]]

    def with_values(self, values: Mapping[str, str]) -> Scale:
        """Gives the scale with a project's own values, each in the class that it is mapped to."""
        own = {value.lower(): name for value, name in values.items()}
        return Scale(
            {
                name: (*(v for v in usual if v not in own), *(v for v in own if own[v] == name))
                for name, usual in self.classes.items()
            }
        )

    def classify(self, value: str) -> str | None:
        return next((name for name, values in self.classes.items() if value.lower() in values), None)

    def wording(self, used: Iterable[str]) -> dict[str, str]:
        """Words each class in the project's own values, such as "major or above"."""
        spelt = {value.lower(): value for value in used}
        wording = {}
        for (name, values), beyond in zip(self.classes.items(), (" or above", "", " or below"), strict=True):
            if present := [spelt[value] for value in values if value in spelt]:
                wording[name] = present[0] + (beyond if len(present) > 1 else "")
        return wording


def plain_value(wording: str) -> str:
    """Gives the value that "major or above" starts from."""
    return wording.removesuffix(" or above").removesuffix(" or below")


SEVERITY = Scale(
    {
        "severe": ("major", "s2", "high", "critical", "s1", "urgent", "blocker"),
        "normal": ("normal", "s3", "medium", "moderate"),
        "minor": ("minor", "s4", "low", "trivial", "enhancement"),
    }
)
PRIORITY = Scale(
    {
        "high": ("high", "p2", "critical", "highest", "p1", "urgent", "blocker", "p0"),
        "medium": ("normal", "medium", "p3", "major"),
        "low": ("low", "p4", "minor", "lowest", "p5", "trivial"),
    }
)
