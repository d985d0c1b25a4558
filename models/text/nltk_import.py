"""Imports nltk, or only its sentence splitter, so that a command that needs no more than that starts quickly.

`import nltk` also loads scikit-learn, pandas and scipy.stats, which takes seconds. Import nltk only through this
module, whose lock keeps one thread from seeing another's partial import.
"""

import sys
import threading
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

_importing = threading.Lock()


def import_nltk() -> Any:
    """Returns the whole of nltk, with its corpus readers."""
    with _importing:
        import_module("nltk.corpus.reader")
        return import_module("nltk")


@cache
def import_punkt() -> Any:
    """Returns `nltk.tokenize.punkt` without running the `__init__.py` files that import the rest of nltk.

    Nothing is left in `sys.modules`, so a later import of the whole works as usual.
    """
    with _importing:
        if "nltk" in sys.modules:
            return import_module("nltk.tokenize.punkt")
        try:
            for package in ("nltk", "nltk.tokenize"):
                if spec := find_spec(package):
                    sys.modules[package] = module_from_spec(spec)
            return import_module("nltk.tokenize.punkt")
        finally:
            for name in list(sys.modules):
                if name.partition(".")[0] == "nltk":
                    del sys.modules[name]
