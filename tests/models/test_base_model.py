"""The base model's files, and what the libraries that read them send to others."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from connectors.errors import DamagedModel
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.texts import TuningTexts
from models.progress import silent
from models.settings import EncoderSettings
from tests.factories import MemoryCache

DEFAULT = "/sentence-transformers/all-distilroberta-v1/resolve/842eaed40bee4d61673a81c92d5689a8fed7a09f/"
FILES = ["config.json", "vocab.json", "merges.txt", "model.safetensors"]


@pytest.fixture
def hub(tiny_roberta, tmp_path, monkeypatch):
    """Serves the tiny model under every name, and gives the list of paths asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            *_, revision, name = self.path.split("/")
            content = (tiny_roberta / name).read_bytes() if name in FILES else b""
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
            self.send_header(
                *("ETag", hashlib.sha256(content).hexdigest()) if content else ("X-Error-Code", "EntryNotFound")
            )
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        constants = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": True,  # pytest's plug-ins import the library before `models` can say so
        }
        for name, value in constants.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        yield asked
        server.shutdown()


def made(home, **settings):
    folder = tune_encoder(home, TuningTexts("", []), EncoderSettings(tuning="none", **settings), silent)
    return Encoder(folder, MemoryCache())


def without_fingerprint(encoder):
    """The same encoder as release 0.1.0 wrote it."""
    recipe = json.loads((encoder.folder / "recipe.json").read_bytes())
    del recipe["base_fingerprint"]
    (encoder.folder / "recipe.json").write_text(json.dumps(recipe))
    content = b"".join((encoder.folder / name).read_bytes() for name in ("recipe.json", "adapter.safetensors"))
    folder = encoder.folder.rename(encoder.folder.with_name(hashlib.sha256(content).hexdigest()[:16]))
    return Encoder(folder, MemoryCache())


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[-3] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("settings", "prefix"), [({}, DEFAULT), ({"base": "own/model"}, "/own/model/"), ({"base": "model"}, "/model/")]
)
def test_the_default_base_is_pinned_and_the_hub_is_asked_nothing_once_a_model_is_here(hub, tmp_path, settings, prefix):
    encoder = made(tmp_path, **settings)
    assert hub and all(path.startswith(prefix) for path in hub)
    hub.clear()
    encoder.mend()
    assert made(tmp_path, **settings).version == encoder.version and not hub


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.safetensors", flip_a_bit),
        ("vocab.json", lambda file: file.write_text("{")),
        ("config.json", lambda file: file.write_text("{}")),
    ],
)
def test_a_damaged_download_is_noticed_and_downloaded_again(hub, tmp_path, tiny_roberta, name, damage, released):
    encoder = without_fingerprint(made(tmp_path)) if released else made(tmp_path)
    damage(file := next((tmp_path / "hub").glob(f"*/snapshots/*/{name}")))
    with pytest.raises(DamagedModel):
        encoder.try_out()
    encoder.mend()
    assert file.read_bytes() == (tiny_roberta / name).read_bytes()
    damage(file)
    made(tmp_path)
    assert file.read_bytes() == (tiny_roberta / name).read_bytes()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "damage", [flip_a_bit, os.unlink, lambda file: file.write_text(""), lambda file: shutil.rmtree(file.parent)]
)
def test_a_damaged_local_base_is_one_line_and_no_matter_for_the_hub(
    hub, tmp_path, tiny_roberta, monkeypatch, name, damage
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_roberta, "our/model")
    encoder = made(tmp_path / "encoders", base="our/model")
    damage(tmp_path / "our/model" / name)
    with pytest.raises(DamagedModel, match=r"\Aencoder.base: .*\Z"):
        encoder.mend()
    assert not hub


def test_telemetry_is_off_before_the_libraries_that_send_it_are_imported():
    script = """
import os, sys
SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
def report(event, details):
    if event == "import" and details[0] in SWITCHES:
        print(details[0], os.environ.get(SWITCHES[details[0]]))
sys.addaudithook(report)
import models.keys4br.network, huggingface_hub
"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["onnxruntime 1", "huggingface_hub 1"]
