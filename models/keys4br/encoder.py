"""A fine-tuned RoBERTa. Its folder is named after its content and never changes."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import TypeAdapter

from connectors.cache import Cache, cached
from connectors.errors import InputError
from models.arrays import Array
from models.keys4br import base
from models.keys4br.texts import TuningTexts, encoder_sentences
from models.progress import Progress, silent
from models.settings import EncoderSettings
from models.text.report import Report

BATCH = 16


@dataclass(frozen=True)
class Recipe:
    """How an encoder was made. `losses` are the mean loss over the first and the last fifth of steps."""

    settings: EncoderSettings
    revision: str | None
    source: str
    texts: int
    steps: int
    losses: tuple[float, float]
    ranks: tuple[int, ...]


RECIPE = TypeAdapter(Recipe)


def text_key(report: Report) -> str:
    return hashlib.sha256(report.text.encode()).hexdigest()


class Encoder:
    def __init__(self, folder: Path, cache: Cache) -> None:
        self.folder, self.version, self._cache = folder, folder.name, cache
        self._remembered: WeakKeyDictionary[Report, Array] = WeakKeyDictionary()
        try:
            self.recipe = RECIPE.validate_json((folder / "recipe.json").read_bytes())
        except OSError:
            raise InputError(f"there is no encoder in {folder}") from None

    def embed(self, reports: Sequence[Report], progress: Progress = silent) -> Array:
        """Unit vectors, a row a report. The network is loaded only if some text is not in the cache."""
        keys = {report: text_key(report) for report in reports if report not in self._remembered}
        by_key = {key: report for report, key in keys.items()}

        def compute(missing: list[str]) -> Iterator[tuple[str, bytes]]:
            texts = {key: " ".join(encoder_sentences(by_key[key], self.recipe.settings)) for key in missing}
            yield from progress(self._vectors(texts), "Embedding", len(missing))

        found = cached(self._cache, f"embedding-{self.version}", by_key, compute)
        self._remembered.update({report: np.frombuffer(found[key], "<f4") for report, key in keys.items()})
        return np.array([self._remembered[report] for report in reports])

    def _vectors(self, texts: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        import torch

        network, tokenizer = self._network
        encoded = tokenizer(list(texts.values()), truncation=True, max_length=self.recipe.settings.max_tokens)
        by_length = sorted(zip(texts, encoded.input_ids, strict=True), key=lambda pair: len(pair[1]))
        for start in range(0, len(by_length), BATCH):
            keys, ids = zip(*by_length[start : start + BATCH], strict=True)
            batch = tokenizer.pad({"input_ids": list(ids)}, return_tensors="pt").to(network.device)
            with torch.inference_mode():
                pooled = base.pool(
                    network(**batch).last_hidden_state, batch.attention_mask, self.recipe.settings.pooling
                )
            vectors = pooled.cpu().numpy().astype("<f4")
            yield from zip(keys, map(np.ndarray.tobytes, vectors), strict=True)

    @cached_property
    def _network(self) -> tuple[Any, Any]:
        from safetensors.torch import load_file

        folder, _ = base.locate(self.recipe.settings.base, self.recipe.revision)
        network, tokenizer = base.load("RobertaModel", folder, add_pooling_layer=False)
        adapter = load_file(self.folder / "adapter.safetensors", str(network.device))
        for name, weight in network.named_parameters():
            if f"{name}.up" in adapter:
                weight.data = weight.data + adapter[f"{name}.up"] @ adapter[f"{name}.down"]
            elif name in adapter:
                weight.data = adapter[name]
        return network.eval(), tokenizer


def tune_encoder(home: Path, texts: TuningTexts, settings: EncoderSettings, progress: Progress) -> Path:
    """The new encoder's folder, under `home`."""
    from safetensors.torch import save

    from models.keys4br.tuning import Tuned, tune

    folder, revision = base.locate(settings.base)
    result = Tuned({}, []) if settings.tuning == "none" else tune(folder, texts, settings, progress)
    fifth = max(len(result.losses) // 5, 1)
    losses = sum(result.losses[:fifth]) / fifth, sum(result.losses[-fifth:]) / fifth
    ranks = tuple(len(weight) for name, weight in result.weights.items() if name.endswith(".down"))
    recipe = RECIPE.dump_json(
        Recipe(settings, revision, texts.source, len(texts.pairs), len(result.losses), losses, ranks)
    )
    adapter = save(result.weights)
    target = home / hashlib.sha256(recipe + adapter).hexdigest()[:16]
    if not target.exists():
        home.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix="draft-", dir=home))
        (draft / "adapter.safetensors").write_bytes(adapter)
        (draft / "recipe.json").write_bytes(recipe)
        draft.rename(target)
    return target
