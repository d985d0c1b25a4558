"""Loads the weights that serve a project with little history. `benchmarks/built_in.py` fits them on public projects."""

import json
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")

BUILT_IN: dict[str, dict[str, float]] = json.loads(FILE.read_text())
