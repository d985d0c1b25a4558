"""The choices that training leaves open. This module stays light, because every command reads it."""

from collections.abc import Collection
from typing import Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from connectors.errors import nearest

Technique = Literal["learnt", "bm25", "lucene", "buglocator", "brtracer", "bluir", "amalgam", "blizzard"]
DEFAULT_PRECISION = 0.65


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def one_of(names: Collection[str]) -> AfterValidator:
    """Holds a setting to the names in a registry, with the message that pydantic gives for a `Literal`."""

    def check(name: str) -> str:
        if name not in names:
            *others, last = map(repr, names)
            raise ValueError(f"Input should be {', '.join(others)} or {last}{nearest(name, names)}")
        return name

    return AfterValidator(check)


class EncoderSettings(Settings):
    base: str = "sentence-transformers/all-distilroberta-v1"
    reuse: str = ""
    shared: bool = False
    tuning: Literal["adalora", "lora", "frozen", "none"] = "adalora"
    contrastive: bool = True
    tuning_minutes: float = Field(2, gt=0)
    epochs: int = Field(3, ge=1)
    sentences: Literal["at_least", "top", "whole"] = "at_least"
    sentence_count: int = Field(2, ge=1)
    generations: int = Field(30, ge=1)
    traces: Literal["replace", "keep", "remove", "rewrite"] = "replace"
    drop_logs: bool = True
    max_tokens: int = Field(96, ge=16, le=512)
    pooling: Literal["mean", "first"] = "mean"
    synonyms: str = "distilbert/distilroberta-base"


class ModelSettings(Settings):
    technique: Technique = "learnt"
    classifier: Literal["combined", "svm", "layer", "cnn"] = "combined"
    balance: bool = False
    precision: float = Field(DEFAULT_PRECISION, gt=0, le=1)
    severities: dict[str, Literal["severe", "normal", "minor"]] = {}
    priorities: dict[str, Literal["high", "medium", "low"]] = {}
