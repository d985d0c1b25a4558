"""Masked-language fine-tuning with AdaLoRA (Keys4BR, section 3.2), inside a time budget."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import AdaLoraConfig, get_peft_model
from transformers.modeling_outputs import MaskedLMOutput

from models.keys4br import base
from models.progress import Progress
from models.settings import EncoderSettings

BATCH = 8
MASK_RATE = 0.15
LEARNING_RATE = 1e-3
# AdaLoRA wants its number of steps in advance, which a time budget does not give. Its schedule runs in per cent.
SCHEDULE, WARM_UP, FINAL = 100, 10, 20
INITIAL_RANK, TARGET_RANK = 12, 8


@dataclass(frozen=True)
class Tuned:
    """`weights` hold `NAME.up` and `NAME.down`, whose product is added to the base's weight NAME."""

    weights: dict[str, torch.Tensor]
    losses: list[float]


class _MaskedObjective(torch.nn.Module):
    """Scores the vocabulary at masked positions only. At every position it would be a third of the work."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.roberta, self.lm_head = network.roberta, network.lm_head

    def forward(self, tokens: torch.Tensor, present: torch.Tensor, masked: torch.Tensor, truth: torch.Tensor) -> Any:
        hidden = self.roberta(tokens, attention_mask=present).last_hidden_state
        return MaskedLMOutput(loss=torch.nn.functional.cross_entropy(self.lm_head(hidden[masked]), truth[masked]))


def tune(folder: Path, texts: Sequence[str], settings: EncoderSettings, progress: Progress) -> Tuned:
    torch.manual_seed(113)
    network, tokenizer = base.load("RobertaForMaskedLM", folder)
    config = AdaLoraConfig(
        init_r=INITIAL_RANK,
        target_r=TARGET_RANK,
        lora_alpha=32,
        lora_dropout=0.01,
        target_modules=["query", "key", "value"],
        total_step=SCHEDULE,
        tinit=WARM_UP,
        tfinal=FINAL,
    )
    model = get_peft_model(_MaskedObjective(network), config).train()
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], LEARNING_RATE)
    encoded = [
        ids for ids in tokenizer(list(texts), truncation=True, max_length=settings.max_tokens).input_ids if len(ids) > 2
    ]
    batches = list(_batches(encoded, settings.epochs))
    losses: list[float] = []

    def percentages() -> Iterator[int]:
        started, step = time.monotonic(), 0
        for count, batch in enumerate(batches, 1):
            loss = model(*(part.to(network.device) for part in _mask(batch, tokenizer))).loss
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
            done = min(max(count / len(batches), (time.monotonic() - started) / 60 / settings.tuning_minutes), 1)
            previous, step = step, int(done * SCHEDULE)
            # The last allocation happens at exactly one step of the schedule, which must not be jumped.
            model.base_model.update_and_allocate(
                min(step, SCHEDULE - FINAL) if previous < SCHEDULE - FINAL else SCHEDULE
            )
            optimizer.zero_grad()
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - 0.9 * done)
            yield from range(previous, step)
            if done == 1:
                return

    for _ in progress(percentages(), "Fine-tuning", SCHEDULE):
        pass
    return Tuned(dict(_factors(network.roberta)), losses)


def _batches(encoded: list[list[int]], epochs: int) -> Iterator[list[list[int]]]:
    """Texts of similar length go together, so little is spent on padding."""
    random = np.random.default_rng(113)
    for _ in range(epochs):
        order = np.argsort([len(ids) * random.uniform(0.9, 1.1) for ids in encoded])
        for start in random.permutation(np.arange(0, len(order), BATCH)):
            yield [encoded[position] for position in order[start : start + BATCH]]


def _mask(batch: list[list[int]], tokenizer: Any) -> tuple[torch.Tensor, ...]:
    """At least one token is chosen. As in BERT, 80% of those become the mask, 10% a random token and 10% stay."""
    truth, present = tokenizer.pad({"input_ids": batch}, return_tensors="pt").values()
    special = torch.isin(truth, torch.tensor([tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.pad_token_id]))
    draws = torch.rand(truth.shape).masked_fill(special, 2)
    masked = draws <= max(MASK_RATE, draws.min().item())
    fate = torch.rand(truth.shape)
    tokens = truth.masked_fill(masked & (fate < 0.8), tokenizer.mask_token_id)
    return torch.where(masked & (fate > 0.9), torch.randint_like(truth, len(tokenizer)), tokens), present, masked, truth


def _factors(encoder: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """Keeps only the ranks that the allocation left to each weight."""
    for name, layer in encoder.named_modules():
        if hasattr(layer, "lora_E"):
            strengths = layer.lora_E["default"].detach()
            kept = strengths[:, 0] != 0
            scale = layer.scaling["default"] / (layer.ranknum["default"].item() + 1e-5)
            yield f"{name}.weight.up", layer.lora_B["default"].detach()[:, kept].cpu().contiguous()
            yield f"{name}.weight.down", (layer.lora_A["default"].detach() * strengths * scale)[kept].cpu().contiguous()
