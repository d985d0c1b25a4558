"""Makes new training examples by masking words and letting a RoBERTa fill in others (Keys4BR, section 4.1.1)."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from models.keys4br import base
from models.keys4br.texts import encoder_sentences
from models.progress import Progress
from models.settings import EncoderSettings
from models.text.report import Report
from models.text.tokens import terms_of

REPLACED = 0.5
BATCH = 16


class Synonyms:
    def __init__(self, settings: EncoderSettings, keywords: Mapping[str, set[str]], progress: Progress) -> None:
        self._settings, self._keywords, self._progress = settings, keywords, progress
        self._made: dict[tuple[Report, int], Report] = {}

    def variants(self, wanted: Sequence[tuple[Report, int]]) -> list[Report]:
        """Returns a reworded copy for each (report, copy number), where copy 0 is the report itself.

        Stop words and the bug's keywords are never replaced.
        """
        missing = [pair for pair in dict.fromkeys(wanted) if pair[1] and pair not in self._made]
        missing.sort(key=lambda pair: len(pair[0].prose))
        for start in self._progress(range(0, len(missing), BATCH), "Writing variants"):
            batch = missing[start : start + BATCH]
            for (report, copy), text in zip(batch, self._fill([self._masked(*pair) for pair in batch]), strict=True):
                summary, _, description = text.partition("\n")
                self._made[report, copy] = Report(
                    replace(report.filed, summary=summary, description=description, markup="plain", comments=())
                )
        return [self._made[pair] if pair[1] else pair[0] for pair in wanted]

    def _masked(self, report: Report, copy: int) -> tuple[list[str], list[int]]:
        """Cuts a report into words and what lies between them, and draws the positions of the words to replace."""
        summary, *rest = encoder_sentences(report, self._settings)
        text = f"{summary}\n{' '.join(rest)}".replace("<mask>", "")
        pieces = re.split(r"\b([A-Za-z]+)\b", text)[: 2 * self._settings.max_tokens]  # the odd ones are words
        spared = self._keywords.get(report.filed.id, set())
        free = [n for n in range(1, len(pieces), 2) if (found := terms_of(pieces[n])) and spared.isdisjoint(found)]
        return pieces, sorted(random.Random(f"{report.filed.id} {copy}").sample(free, round(REPLACED * len(free))))

    def _fill(self, texts: list[tuple[list[str], list[int]]]) -> list[str]:
        """Returns each text with the RoBERTa's guesses in place of the drawn words."""
        import torch

        network, tokenizer = self._network
        masked = [
            "".join(tokenizer.mask_token if n in gaps else piece for n, piece in enumerate(pieces))
            for pieces, gaps in texts
        ]
        batch = tokenizer(
            masked, truncation=True, max_length=self._settings.max_tokens, padding=True, return_tensors="pt"
        )
        at_gaps = batch.to(network.device).input_ids == tokenizer.mask_token_id
        with torch.inference_mode():
            scores = network.lm_head(network.roberta(**batch).last_hidden_state[at_gaps])
        guesses = iter(scores.topk(20).indices.tolist())
        for (pieces, gaps), seen in zip(texts, at_gaps.sum(dim=1).tolist(), strict=True):
            for gap in gaps[:seen]:  # truncation may have cut off the last gaps
                pieces[gap] = _other_word(pieces[gap], (tokenizer.decode(token).strip() for token in next(guesses)))
        return ["".join(pieces) for pieces, _ in texts]

    @cached_property
    def _network(self) -> tuple[Any, Any]:
        return base.mending(self._settings.synonyms, None, lambda folder, _revision: base.load(folder))


def _other_word(original: str, guesses: Iterable[str]) -> str:
    """Returns the first guess that is a different word, or the original if there is none."""
    return next((word for word in guesses if word.isalpha() and word.lower() != original.lower()), original)
