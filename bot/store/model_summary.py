"""The account of a trained model that is stored beside it: what each part learnt from, and how well it did."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class UntrainedPart(_Record):
    """A part that has learnt nothing. `outcome` says why, and whether built-in settings serve."""

    outcome: str


class TrainedPart(_Record):
    """A head, the duplicate search, the file ranker or the query-quality forest, as it did in validation."""

    outcome: str  # whether it is new or was kept, and why
    measure: str
    score: float
    trivial: float
    error: float
    cases: int
    examples: int
    trained: float
    previous: float | None  # the score of the one that it replaced
    recipe: str = ""  # for the file ranker, a digest of the settings that it learnt under
    fixes: int = 0  # and the number of linked fixes that there then were


Part = TrainedPart | UntrainedPart


class EncoderRecord(_Record):
    """The encoder that a training chose. `version` is empty where it needed none."""

    outcome: str
    version: str = ""
    examples: int | None = None
    trained: float = 0
    sizes: dict[str, int] = {}  # how many fixes, or else issues, each stored project had when it was tuned


class ModelSummary(_Record):
    """What one training did. In its JSON, the encoder is one of the `parts`."""

    issues: int
    fixes: int
    parts: dict[str, Part]
    encoder: EncoderRecord
    encoders: list[str]  # all that its parts use, held ones included
    unmapped: list[str]  # a sentence for each value that has no class
    unreadable: str = ""  # why the code could not be read
    sha256: str | None = None  # of the model's file; release 0.1.0 wrote none

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        parts = dict(record["parts"])
        return cls.model_validate(record | {"encoder": parts.pop("encoder"), "parts": parts})

    def as_json(self) -> dict[str, Any]:
        record = self.model_dump(exclude_unset=True)
        record["parts"]["encoder"] = record.pop("encoder")
        return record
