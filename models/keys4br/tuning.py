"""Fine-tunes a RoBERTa to guess masked words, with a contrastive objective beside that, within a time budget."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from torch.nn.functional import cross_entropy, normalize
from transformers.modeling_outputs import MaskedLMOutput

from models.keys4br import base
from models.keys4br.adapters import ADAPTERS, SCHEDULE
from models.keys4br.texts import TuningTexts
from models.progress import Progress
from models.settings import EncoderSettings

BATCH = 12
MASK_RATE = 0.15
MASKED_WEIGHT = 0.05  # beside the contrastive loss, which is far smaller
TEMPERATURE = 0.05
PARTNER_TOKENS = 32

Pair = tuple[list[int], list[int]]


@dataclass(frozen=True)
class Tuned:
    """This holds the weights that tuning changed, and the loss at each step.

    A weight called NAME replaces the base's. The product of NAME.up and NAME.down is added to the base's.
    """

    weights: dict[str, torch.Tensor]
    losses: list[float]


class _Objective(torch.nn.Module):
    def __init__(self, network: Any, tokenizer: Any, settings: EncoderSettings) -> None:
        super().__init__()
        self.roberta, self.lm_head = network.roberta, network.lm_head
        self.tokenizer, self.settings = tokenizer, settings

    def forward(self, batch: list[Pair]) -> Any:
        truth, present = self._pad([text for text, _ in batch])
        tokens, masked = mask(truth, self.tokenizer)
        hidden = self.roberta(tokens, attention_mask=present).last_hidden_state
        # The vocabulary is scored at masked positions only. At every position it would be a third of the work.
        loss = cross_entropy(self.lm_head(hidden[masked]), truth[masked])
        if self.settings.contrastive:
            loss = MASKED_WEIGHT * loss + self._contrast(batch, self._pool(hidden, present))
        return MaskedLMOutput(loss=loss)

    def _contrast(self, batch: list[Pair], texts: torch.Tensor) -> torch.Tensor | float:
        """Returns the contrastive loss, for which each partner must pick its own text out of the batch."""
        if not (paired := [place for place, (_, partner) in enumerate(batch) if len(partner) > 2]):
            return 0
        tokens, present = self._pad([batch[place][1] for place in paired])
        partners = self._pool(self.roberta(tokens, attention_mask=present).last_hidden_state, present)
        cosines = (partners[:, None] * texts).sum(dim=2)  # a matrix product would be rounded to bf16
        return cross_entropy(cosines / TEMPERATURE, torch.tensor(paired, device=texts.device))

    def _pool(self, hidden: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        return normalize(hidden[:, 0] if self.settings.pooling == "first" else (hidden * present[..., None]).sum(dim=1))

    def _pad(self, texts: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        padded = self.tokenizer.pad({"input_ids": texts}, return_tensors="pt").to(self.roberta.device)
        return padded.input_ids, padded.attention_mask


def tune(folder: Path, texts: TuningTexts, settings: EncoderSettings, progress: Progress) -> Tuned:
    """Trains the base model in `folder` until the epochs are done or the time is spent."""
    torch.manual_seed(113)
    network, tokenizer = base.load(folder)
    objective = _Objective(network, tokenizer, settings).eval()  # dropout would cost a quarter of the time
    adapter = ADAPTERS[settings.tuning](objective)
    optimizer = torch.optim.AdamW(_parameter_groups(network, folder, adapter.learning_rate), fused=True)
    in_bf16 = _use_bf16(network)
    batches = list(_batches(_encode(texts, tokenizer, settings.max_tokens), settings.epochs))
    losses: list[float] = []

    def percentages() -> Iterator[int]:
        """Runs the training steps, and yields once for each per cent of the work that is done."""
        started, percent = time.monotonic(), 0
        for count, batch in enumerate(batches, 1):
            with torch.autocast(network.device.type, torch.bfloat16, in_bf16):
                loss = adapter.model(batch).loss
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
            time_spent = (time.monotonic() - started) / 60 / settings.tuning_minutes
            done = min(max(count / len(batches), time_spent), 1)
            yield from range(percent, percent := int(done * SCHEDULE))
            adapter.after_step(percent)
            optimizer.zero_grad()
            optimizer.param_groups[0]["lr"] = adapter.learning_rate * (1 - 0.9 * done)
            if done == 1:
                return

    for _ in progress(percentages(), "Fine-tuning", SCHEDULE):
        pass
    return Tuned({name: weight.detach().cpu().contiguous() for name, weight in adapter.weights()}, losses)


def _parameter_groups(network: Any, folder: Path, learning_rate: float) -> list[dict[str, Any]]:
    """Lists the weights to train with their learning rates. A base with no masked-word head has one learnt too."""
    groups = [{"params": [p for p in network.roberta.parameters() if p.requires_grad], "lr": learning_rate}]
    with safe_open(folder / "model.safetensors", "pt") as stored:
        if "lm_head.dense.weight" not in set(stored.keys()):
            torch.nn.init.eye_(network.lm_head.dense.weight)
            head = (network.lm_head.dense, network.lm_head.layer_norm)
            groups.append({"params": [p for part in head for p in part.requires_grad_().parameters()], "lr": 2e-3})
    return groups


def _use_bf16(network: Any) -> bool:
    """Turns the frozen matrices to bf16 if the processor supports it, and tells whether it did.

    On other processors bf16 would be slower.
    """
    has = torch.cpu.get_capabilities()
    on_cpu = any(has.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    if native := torch.cuda.is_bf16_supported(including_emulation=False) if network.device.type == "cuda" else on_cpu:
        for layer in network.modules():
            if isinstance(layer, torch.nn.Linear) and not layer.weight.requires_grad:
                layer.weight = torch.nn.Parameter(layer.weight.bfloat16(), requires_grad=False)
    return native


def mask(truth: torch.Tensor, tokenizer: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Hides some tokens for the model to guess, and returns the new tokens and which were chosen.

    At least one is chosen. As in BERT, 80% of those become the mask, 10% a random token and 10% stay.
    """
    special = truth.new_tensor([tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.pad_token_id])
    draws, fate = torch.rand(2, *truth.shape, device=truth.device)
    draws = draws.masked_fill(torch.isin(truth, special), 2)
    masked = draws <= max(MASK_RATE, draws.min().item())
    tokens = truth.masked_fill(masked & (fate < 0.8), tokenizer.mask_token_id)
    return torch.where(masked & (fate > 0.9), torch.randint_like(truth, len(tokenizer)), tokens), masked


def _encode(texts: TuningTexts, tokenizer: Any, longest: int) -> list[Pair]:
    sides = zip(zip(*texts.pairs, strict=True), (longest, PARTNER_TOKENS), strict=True)
    first, second = (tokenizer(list(side), truncation=True, max_length=most).input_ids for side, most in sides)
    return [pair for pair in zip(first, second, strict=True) if len(pair[0]) > 2]


def _batches(pairs: list[Pair], epochs: int) -> Iterator[list[Pair]]:
    """Yields shuffled batches for each epoch. Texts of similar length go together, so little is spent on padding."""
    random = np.random.default_rng(113)
    for _ in range(epochs):
        order = np.argsort([len(text) * random.uniform(0.9, 1.1) for text, _ in pairs])
        for start in random.permutation(np.arange(0, len(order), BATCH)):
            yield [pairs[position] for position in order[start : start + BATCH]]
