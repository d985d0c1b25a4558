"""Finds, checks and loads the pretrained RoBERTa, from a local folder or the Hugging Face hub."""

import hashlib
import mmap
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from connectors.errors import DamagedModel

WEIGHTS = "model.safetensors"
NEEDED = ["config.json", "vocab.json", "merges.txt", WEIGHTS]
OPTIONAL = ["tokenizer.json", "tokenizer_config.json"]
# The models that the bot names by itself, at the revisions that it was measured with.
PINNED = {
    "sentence-transformers/all-distilroberta-v1": "842eaed40bee4d61673a81c92d5689a8fed7a09f",
    "distilbert/distilroberta-base": "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}


def locate(base: str, revision: str | None = None) -> tuple[Path, str | None]:
    """Returns the model's folder and, for a hub model, its revision. The hub is asked only for what is not yet here."""
    if Path(base).is_dir():
        return Path(base), None
    revision = revision or PINNED.get(base)
    folder = _cached(base, revision) or _download(base, revision)
    return folder, folder.name


def mending[T](base: str, revision: str | None, use: Callable[[Path, str | None], T]) -> T:
    """Calls `use` with the model's folder and revision. A hub model that it finds damaged is downloaded again."""
    folder, revision = locate(base, revision)
    try:
        return use(folder, revision)
    except DamagedModel:
        if not revision:
            raise
        return use(_download(base, revision, again=True), revision)


def fingerprint(folder: Path) -> str:
    """Returns a hash of the files that decide the model's output."""
    with reading(folder):
        digests = {name: _sha256(folder / name) for name in NEEDED}
        weights = folder / WEIGHTS
        stored_as = weights.readlink().name if weights.is_symlink() else ""
        if re.fullmatch("[0-9a-f]{64}", stored_as) and stored_as != digests[WEIGHTS]:  # as the hub's cache names them
            raise ValueError(f"{WEIGHTS} is not what was downloaded")
    return hashlib.sha256("".join(digests.values()).encode()).hexdigest()


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Turns any error that a library raises while reading the model's files into a one-line DamagedModel."""
    try:
        yield
    except DamagedModel, ImportError, MemoryError:
        raise
    except Exception as error:  # some raise a bare Exception
        reason = " ".join(str(error).split())[:200]
        raise DamagedModel(f"encoder.base: a file in {folder} is missing or damaged ({reason})") from None


def load(folder: Path) -> tuple[Any, Any]:
    """Loads the masked-language model in torch, on a GPU where there is one, and its tokenizer."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with reading(folder):
        # On a CPU the fused attention is slow to differentiate in bf16.
        network = transformers.RobertaForMaskedLM.from_pretrained(
            folder, use_safetensors=True, attn_implementation="eager", local_files_only=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, local_files_only=True)
    return network.to("cuda" if torch.cuda.is_available() else "cpu"), tokenizer


def _sha256(file: Path) -> str:
    """Hashes the file in one call, during which other threads can run."""
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return hashlib.sha256(content).hexdigest()


def _cached(base: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # it is not the name of a hub model
        if isinstance(weights := try_to_load_from_cache(base, WEIGHTS, revision=revision), str):
            folder = Path(weights).parent
            return folder if all((folder / name).exists() for name in NEEDED) else None
    return None


def _download(base: str, revision: str | None, again: bool = False) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        for name in (*OPTIONAL, *NEEDED):  # the weights come last, and mark the download complete
            with suppress(*([RemoteEntryNotFoundError] if name in OPTIONAL else [])):
                folder = Path(hf_hub_download(base, name, revision=revision, force_download=again)).parent
    except Exception as error:  # the hub's client has no common base for its errors
        raise DamagedModel(
            f"encoder.base: {base} is no folder, and downloading its {name} failed ({type(error).__name__})"
        ) from None
    return folder
