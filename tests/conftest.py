import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run side by side, one on each core
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Gives the folder of reference data: recorded replies, API specifications and real exports.

    It is not part of this repository, so tests skip where it is absent. In CI they fail if it is there but unreadable.
    """
    folder = Path(os.environ.get("TRIAGE_BOT_REFERENCE", Path(__file__).parents[2] / "shared"))
    try:
        for part in ("trackers", "exports", "corpora"):
            list((folder / part).iterdir())
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not os.path.lexists(folder):
            pytest.skip("TRIAGE_BOT_REFERENCE does not name the reference data")
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"the reference data cannot be read: {error}")
    return folder


@pytest.fixture(params=["bugzilla", "jira-cloud", "jira-dc"])
def dialect(request):
    return request.param


@pytest.fixture
def waits(monkeypatch):
    """Records the back-off pauses of retries in a list, in place of sleeping through them."""
    pauses = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": staticmethod(pauses.append)}))
    return pauses


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory):
    """Gives the folder of a RoBERTa with random weights, two small layers and a vocabulary of bytes."""
    import torch
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import RobertaConfig, RobertaForMaskedLM

    folder = tmp_path_factory.mktemp("roberta")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *sorted(ByteLevel.alphabet()), "<mask>"]
    (folder / "vocab.json").write_text(json.dumps({token: id for id, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    RobertaForMaskedLM(RobertaConfig(vocab_size=len(tokens), max_position_embeddings=514, **sizes)).save_pretrained(
        folder
    )
    return folder
