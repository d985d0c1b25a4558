"""Defines the cheap ways to tune a RoBERTa (Keys4BR, section 3.2): which weights move, and how they are saved."""

from collections.abc import Iterator
from typing import Any

import torch
from peft import AdaLoraConfig, LoraConfig, get_peft_model

ADAPTED = {"lora_alpha": 32, "target_modules": ["query", "key", "value"]}
INITIAL_RANK, TARGET_RANK = 12, 8
# AdaLoRA wants its number of steps in advance, which a time budget does not give. Its schedule runs in per cent.
SCHEDULE, WARM_UP, FINAL = 100, 10, 20
TOP_LAYERS = 3


class Frozen:
    """This method trains the top layers and freezes the rest. `model` is what to call for the loss."""

    learning_rate = 5e-5

    def __init__(self, objective: Any) -> None:
        self.model, self._encoder = objective.requires_grad_(False), objective.roberta
        self._encoder.encoder.layer[-TOP_LAYERS:].requires_grad_(True)

    def after_step(self, percent: int) -> None:
        pass

    def weights(self) -> Iterator[tuple[str, torch.Tensor]]:
        return ((name, weight) for name, weight in self._encoder.named_parameters() if weight.requires_grad)


class Lora(Frozen):
    """LoRA trains a low-rank update to each attention projection."""

    learning_rate = 3e-4

    def __init__(self, objective: Any) -> None:
        self.model, self._encoder = get_peft_model(objective, self._config()), objective.roberta

    def weights(self) -> Iterator[tuple[str, torch.Tensor]]:
        for name, layer in self._encoder.named_modules():
            if hasattr(layer, "lora_A"):
                yield from zip((f"{name}.weight.up", f"{name}.weight.down"), self._factors(layer), strict=True)

    def _config(self) -> Any:
        return LoraConfig(r=TARGET_RANK, **ADAPTED)

    def _factors(self, layer: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return layer.lora_B["default"].weight, layer.lora_A["default"].weight * layer.scaling["default"]


class AdaLora(Lora):
    """AdaLoRA is LoRA that moves its budget of ranks to the weights that gain most from them."""

    learning_rate = 1e-3
    _allocated = False

    def after_step(self, percent: int) -> None:
        """Reallocates the ranks. The last allocation belongs to one step of the schedule, which must not be skipped."""
        allocate, last = self.model.base_model.update_and_allocate, SCHEDULE - FINAL
        allocate(SCHEDULE if self._allocated else min(percent, last - 1))
        if percent >= last and not self._allocated:
            allocate(last)
            self._allocated = True

    def _config(self) -> Any:
        schedule = {"total_step": SCHEDULE, "tinit": WARM_UP, "tfinal": FINAL}
        return AdaLoraConfig(init_r=INITIAL_RANK, target_r=TARGET_RANK, **schedule, **ADAPTED)

    def _factors(self, layer: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns the two factors of a weight's update, with only the ranks that the allocation left to it."""
        strengths = layer.lora_E["default"]
        kept, scale = strengths[:, 0] != 0, layer.scaling["default"] / (layer.ranknum["default"].item() + 1e-5)
        return layer.lora_B["default"][:, kept], (layer.lora_A["default"] * strengths * scale)[kept]


ADAPTERS = {"adalora": AdaLora, "lora": Lora, "frozen": Frozen}
