"""Stores an encoder on disk as a recipe and an adapter, in a folder that is named after their content."""

import hashlib
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors.numpy import load

from connectors.errors import DamagedModel
from models.arrays import Array
from models.settings import EncoderSettings

RECIPE_FILE, ADAPTER_FILE = "recipe.json", "adapter.safetensors"
NAME_FILE = "content-name"  # in a folder that someone has given a name of their own


@dataclass(frozen=True)
class Recipe:
    """A recipe records how an encoder was made. `losses` are the means over the first and the last fifth of steps."""

    settings: EncoderSettings
    revision: str | None
    source: str
    texts: int
    steps: int
    losses: tuple[float, float]
    ranks: tuple[int, ...]
    base_fingerprint: str = ""  # release 0.1.0 wrote none


RECIPE = TypeAdapter(Recipe)


def read_encoder(folder: Path) -> tuple[Recipe, dict[str, Array]]:
    """Gives the recipe and the adapter's weights, or raises DamagedModel if they are not as they were written."""
    try:
        recipe, adapter = (folder / RECIPE_FILE).read_bytes(), (folder / ADAPTER_FILE).read_bytes()
        if _expected_name(folder) in (None, _content_name(recipe, adapter)):
            return RECIPE.validate_json(recipe), load(adapter)
    except OSError, ValueError, SafetensorError:
        pass
    raise DamagedModel(f"the encoder in {folder} is missing or damaged: run `bot retrain`")


def embedding_caches(version: str) -> tuple[str, ...]:
    """Names the caches that may hold an encoder's vectors: the one in use, and then those of earlier releases.

    A new name is needed whenever the text that the encoder reads of a report changes.
    """
    return f"embedding-3-{version}", f"embedding-{version}"


def is_intact(folder: Path) -> bool:
    try:
        read_encoder(folder)
    except DamagedModel:
        return False
    return True


def write_encoder(home: Path, recipe: bytes, adapter: bytes, name: str = "") -> Path:
    """Writes an encoder under `home`, and returns its folder. It appears whole, and replaces a damaged one."""
    content_name = _content_name(recipe, adapter)
    target = home / (name or content_name)
    if not is_intact(target):
        home.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix="draft-", dir=home))
        (draft / ADAPTER_FILE).write_bytes(adapter)
        (draft / RECIPE_FILE).write_bytes(recipe)
        if target.name != content_name:
            (draft / NAME_FILE).write_text(content_name)
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)
    return target


def copy_encoder(source: Path, home: Path) -> Path:
    """Copies an encoder into `home` under the same name, and returns the new folder."""
    return write_encoder(home, (source / RECIPE_FILE).read_bytes(), (source / ADAPTER_FILE).read_bytes(), source.name)


def _content_name(recipe: bytes, adapter: bytes) -> str:
    return hashlib.sha256(recipe + adapter).hexdigest()[:16]


def _expected_name(folder: Path) -> str | None:
    if re.fullmatch("[0-9a-f]{16}", folder.name):
        return folder.name
    return (folder / NAME_FILE).read_text() if (folder / NAME_FILE).exists() else None
