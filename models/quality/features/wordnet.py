"""Counts the meanings that each English word has in WordNet, where WordNet is installed."""

import json
import logging
import os
import threading
import zlib
from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from connectors.cache import Cache
from models.text.nltk_import import import_nltk

log = logging.getLogger(__name__)

DEBIAN_FOLDER = "/usr/share/wordnet"
INDEX_FILES = ("index.noun", "index.verb", "index.adj", "index.adv")
CACHE_NAME = "wordnet-senses-1"

_loaded: dict[Path, Mapping[str, int]] = {}
_loading = threading.Lock()


def sense_counts(cache: Cache) -> Mapping[str, int]:
    """Returns each lower-case word's number of senses, from the folder that `WNSEARCHDIR` names or from Debian's.

    It is empty without a readable WordNet. nltk takes seconds to read one, so the counts are cached.
    """
    folder = Path(os.environ.get("WNSEARCHDIR", DEBIAN_FOLDER))
    files = [folder / name for name in INDEX_FILES if (folder / name).exists()]
    if not files:
        return {}
    with _loading:
        if folder not in _loaded:
            _loaded[folder] = _load(folder, files, cache)
        return _loaded[folder]


def _load(folder: Path, files: list[Path], cache: Cache) -> Mapping[str, int]:
    key = " ".join(f"{file}:{file.stat().st_size}" for file in files)
    if packed := cache.get(CACHE_NAME, [key]).get(key):
        return json.loads(zlib.decompress(packed))
    try:
        counts = _count_senses(folder, {file.name for file in files})
    except Exception as error:  # nltk's errors for a damaged file have no common base
        log.warning("WordNet in %s cannot be read, so polysemy is left out: %r", folder, error)
        return {}
    cache.put(CACHE_NAME, {key: zlib.compress(json.dumps(counts).encode())})
    return counts


def _count_senses(folder: Path, index_files: set[str]) -> dict[str, int]:
    nltk = import_nltk()

    class IndexReader(nltk.corpus.reader.WordNetCorpusReader):  # type: ignore[misc, name-defined]
        """Reads only WordNet's index. Debian's package lacks other files that nltk expects, such as `lexnames`."""

        def open(self, file: str) -> Any:
            return super().open(file) if file in index_files else StringIO()

        def map_wn(self, version: str = "") -> None:
            """Skips the mapping to nltk's own download of WordNet, which only other languages need."""

        def sense_counts(self) -> dict[str, int]:
            # The public `synsets` would add the senses of a word's base forms, and `all_synsets` takes 600 MB.
            return {
                word: sum(len(synsets.get(part, ())) for part in (self.NOUN, self.VERB, self.ADJ, self.ADV))
                for word, synsets in self._lemma_pos_offset_map.items()
                if word.isalpha()
            }

    nltk.data.path.append(str(folder))  # nltk reads only from the folders listed there
    no_other_languages = nltk.corpus.reader.CorpusReader(str(folder), [])  # with None, nltk prints a warning
    return IndexReader(str(folder), no_other_languages).sense_counts()
