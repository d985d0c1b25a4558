"""The pretrained RoBERTa, from a local folder or the Hugging Face hub."""

from pathlib import Path
from typing import Any

from connectors.errors import InputError

NEEDED = ["config.json", "vocab.json", "merges.txt", "model.safetensors"]
FILES = ["tokenizer*.json", *NEEDED]


def locate(base: str, revision: str | None = None) -> tuple[Path, str | None]:
    """The model's folder and, for a hub model, its revision. The hub is asked only for what is not yet here."""
    if Path(base).is_dir():
        folder, revision = Path(base), None
    else:
        folder = _download(base, revision)
        revision = folder.name
    if missing := [name for name in NEEDED if not (folder / name).exists()]:
        raise InputError(f"encoder.base: {base} has no {missing[0]}")
    return folder, revision


def load(folder: Path) -> tuple[Any, Any]:
    """The masked-word network in torch, on a GPU where there is one, and its tokenizer."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # On a CPU the fused attention is slow to differentiate in bf16.
    network = transformers.RobertaForMaskedLM.from_pretrained(folder, use_safetensors=True, attn_implementation="eager")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return network.to(device), transformers.AutoTokenizer.from_pretrained(folder)


def _download(base: str, revision: str | None) -> Path:
    from huggingface_hub import try_to_load_from_cache

    if isinstance(weights := base.count("/") == 1 and try_to_load_from_cache(base, FILES[-1], revision=revision), str):
        return Path(weights).parent
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(base, revision=revision, allow_patterns=FILES[:-1])  # the weights mark it complete
        return Path(snapshot_download(base, revision=revision, allow_patterns=FILES))
    except Exception as error:  # the hub's client has no common base for its errors
        raise InputError(
            f"encoder.base: {base} is no folder, and downloading it failed ({type(error).__name__})"
        ) from None
