"""Embeds reports with a fine-tuned RoBERTa, and tunes new ones.

An encoder never changes, so a change to its files or to its base model raises DamagedModel.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from connectors.cache import Cache, cached
from connectors.errors import DamagedModel
from models.arrays import Array
from models.keys4br import base
from models.keys4br.folder import RECIPE, Recipe, embedding_caches, read_encoder, write_encoder
from models.keys4br.texts import TuningTexts, encoder_sentences
from models.progress import Mapper, Progress, silent
from models.settings import EncoderSettings
from models.text.report import Report

if TYPE_CHECKING:
    from models.keys4br.network import Network

CHUNK = 128
ADAPTERS_HELD = 40
_networks: WeakValueDictionary[object, Network] = WeakValueDictionary()
_loading = threading.Lock()
_tuning = threading.Lock()  # torch has one random state for all threads


class Encoder:
    def __init__(self, folder: Path, cache: Cache) -> None:
        self.folder, self.version, self._cache = folder, folder.name, cache
        self._remembered: WeakKeyDictionary[Report, Array] = WeakKeyDictionary()
        self.recipe = read_encoder(folder)[0]

    def embed(self, reports: Sequence[Report], progress: Progress = silent, mapper: Mapper = map) -> Array:
        """Returns a unit vector for each report, as rows. The network is loaded only if some text is not cached."""
        keys = {report: report.key for report in reports if report not in self._remembered}
        by_key = {key: report for report, key in keys.items()}

        def compute(missing: list[str]) -> Iterator[tuple[str, bytes]]:
            texts = [" ".join(encoder_sentences(by_key[key], self.recipe.settings)) for key in missing]
            chunks = (texts[start : start + CHUNK] for start in range(0, len(texts), CHUNK))
            vectors = chain.from_iterable(mapper(partial(_vectors, self.folder, self.recipe), chunks))
            yield from progress(zip(missing, vectors, strict=True), "Embedding", len(missing))

        found = cached(self._cache, embedding_caches(self.version)[0], by_key, compute)
        self._remembered.update({report: np.frombuffer(found[key], "<f4") for report, key in keys.items()})
        return np.array([self._remembered[report] for report in reports])

    def try_out(self) -> None:
        """Checks every file on disk, even if the network is already in memory, and embeds a text."""
        read_encoder(self.folder)
        _check_base(_base_folder(self.recipe), self.recipe)
        _vectors(self.folder, self.recipe, ["A test"])

    def mend(self) -> None:
        """Tries the encoder out, and downloads its base model again if that is what it takes."""
        read_encoder(self.folder)
        if self.recipe.revision:
            base.mending(self.recipe.settings.base, self.recipe.revision, lambda *_: self.try_out())
        else:
            self.try_out()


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
def _tuned(folder: Path, recipe: Recipe) -> tuple[Network, dict[str, Array]]:
    """Loads an encoder's network and low-rank updates. Encoders that only add to one base share its network."""
    from models.keys4br.network import Network

    adapter, origin = read_encoder(folder)[1], _base_folder(recipe)
    key = origin, recipe.base_fingerprint, folder if recipe.settings.tuning == "frozen" else None
    if not (network := _networks.get(key)):
        with ThreadPoolExecutor(1) as beside, base.reading(origin):  # hashing takes less time than loading
            checked = beside.submit(_check_base, origin, recipe)
            network = Network(origin, adapter)
            checked.result()
        _networks[key] = network
    return network, network.updates(adapter)


def _base_folder(recipe: Recipe) -> Path:
    """Finds the base model's folder. A local folder's name is never sent to the hub, even once the folder is gone."""
    return base.locate(recipe.settings.base, recipe.revision)[0] if recipe.revision else Path(recipe.settings.base)


def _check_base(origin: Path, recipe: Recipe) -> None:
    if recipe.base_fingerprint not in ("", base.fingerprint(origin)):
        raise DamagedModel(f"encoder.base: {origin} has changed since the encoder was tuned: run `bot retrain`")


def tune_encoder(home: Path, texts: TuningTexts, settings: EncoderSettings, progress: Progress) -> Path:
    """Tunes a new encoder on the texts, and returns its folder under `home`."""
    from safetensors.torch import save

    from models.keys4br.network import Network
    from models.keys4br.tuning import Tuned, tune

    def tune_on(origin: Path, revision: str | None) -> Path:
        fingerprint = base.fingerprint(origin)
        with base.reading(origin):
            Network(origin, {})  # it reads files that torch does not, and had better fail before the tuning than after
        with _tuning:
            result = Tuned({}, []) if settings.tuning == "none" else tune(origin, texts, settings, progress)
        steps, fifth = len(result.losses), max(len(result.losses) // 5, 1)
        losses = sum(result.losses[:fifth]) / fifth, sum(result.losses[-fifth:]) / fifth
        ranks = tuple(len(weight) for name, weight in result.weights.items() if name.endswith(".down"))
        recipe = Recipe(settings, revision, texts.source, len(texts.pairs), steps, losses, ranks, fingerprint)
        return write_encoder(home, RECIPE.dump_json(recipe), save(result.weights))

    return base.mending(settings.base, None, tune_on)
