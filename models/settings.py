"""The choices that training leaves open. This module stays light, because every command reads it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Technique = Literal["learnt", "bm25", "lucene", "buglocator", "brtracer", "bluir", "amalgam", "blizzard"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class EncoderSettings(Settings):
    base: str = "FacebookAI/roberta-base"
    reuse: str = ""
    tuning_minutes: float = Field(3, gt=0)
    epochs: int = Field(3, ge=1)
    max_tokens: int = Field(128, ge=16, le=512)
    min_keywords: int = Field(2, ge=1)
    generations: int = Field(30, ge=1)


class ModelSettings(Settings):
    technique: Technique = "learnt"
    precision: float = Field(0.75, gt=0, le=1)
    severities: dict[str, Literal["severe", "normal", "minor"]] = {}
    priorities: dict[str, Literal["high", "medium", "low"]] = {}
