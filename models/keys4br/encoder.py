"""A fine-tuned RoBERTa. Its folder is named after its content and never changes."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from pydantic import TypeAdapter
from safetensors.numpy import load_file

from connectors.cache import Cache, cached
from connectors.errors import InputError
from models.arrays import Array
from models.keys4br import base
from models.keys4br.texts import TuningTexts, encoder_sentences
from models.progress import Progress, Spread, silent
from models.settings import EncoderSettings
from models.text.report import Report

if TYPE_CHECKING:
    from models.keys4br.network import Network

CHUNK = 128
ADAPTERS_HELD = 40
_networks: "WeakValueDictionary[object, Network]" = WeakValueDictionary()
_loading = threading.Lock()
_tuning = threading.Lock()  # torch has one random state for all threads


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


class Encoder:
    def __init__(self, folder: Path, cache: Cache) -> None:
        self.folder, self.version, self._cache = folder, folder.name, cache
        self._remembered: WeakKeyDictionary[Report, Array] = WeakKeyDictionary()
        try:
            self.recipe = RECIPE.validate_json((folder / "recipe.json").read_bytes())
        except OSError:
            raise InputError(f"there is no encoder in {folder}") from None

    def embed(self, reports: Sequence[Report], progress: Progress = silent, spread: Spread = map) -> Array:
        """Unit vectors, a row a report. The network is loaded only if some text is not in the cache."""
        keys = {report: report.key for report in reports if report not in self._remembered}
        by_key = {key: report for report, key in keys.items()}

        def compute(missing: list[str]) -> Iterator[tuple[str, bytes]]:
            texts = [" ".join(encoder_sentences(by_key[key], self.recipe.settings)) for key in missing]
            chunks = (texts[start : start + CHUNK] for start in range(0, len(texts), CHUNK))
            vectors = chain.from_iterable(spread(partial(_vectors, self.folder, self.recipe), chunks))
            yield from progress(zip(missing, vectors, strict=True), "Embedding", len(missing))

        found = cached(self._cache, f"embedding-{self.version}", by_key, compute)
        self._remembered.update({report: np.frombuffer(found[key], "<f4") for report, key in keys.items()})
        return np.array([self._remembered[report] for report in reports])

    def try_out(self) -> None:
        """Loads the network, which raises an InputError if a file is gone."""
        _vectors(self.folder, self.recipe, ["A test"])


def _vectors(folder: Path, recipe: Recipe, texts: Sequence[str]) -> list[bytes]:
    with _loading:
        network, updates = _tuned(folder, recipe)

    def vector(text: str) -> bytes:
        hidden = network.hidden(network.tokens(text, recipe.settings.max_tokens), updates)
        pooled = hidden[0] if recipe.settings.pooling == "first" else hidden.mean(axis=0)
        return (pooled / np.linalg.norm(pooled)).astype("<f4").tobytes()

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(vector, texts))


@lru_cache(maxsize=ADAPTERS_HELD)
def _tuned(folder: Path, recipe: Recipe) -> tuple["Network", dict[str, Array]]:
    """Encoders that only add to their base's weights hold one copy of it between them."""
    adapter = folder / "adapter.safetensors"
    if not adapter.exists():
        raise InputError(f"{adapter} is missing")
    origin = base.locate(recipe.settings.base, recipe.revision)[0]
    network = _networks.get(key := (origin, adapter if recipe.settings.tuning == "frozen" else None))
    if not network:
        from models.keys4br.network import Network

        network = _networks[key] = Network(origin, load_file(adapter))
    return network, network.updates(load_file(adapter))


def tune_encoder(home: Path, texts: TuningTexts, settings: EncoderSettings, progress: Progress) -> Path:
    """The new encoder's folder, under `home`."""
    from safetensors.torch import save

    from models.keys4br.tuning import Tuned, tune

    folder, revision = base.locate(settings.base)
    with _tuning:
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
