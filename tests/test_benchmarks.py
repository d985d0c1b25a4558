"""The benchmarks need corpora and hours to run, so this only shows that each loads and prints its help."""

import importlib
import pkgutil
from unittest.mock import patch

import pytest

import benchmarks


def test_every_benchmark_loads_and_explains_its_options(capsys):
    names = [found.name for found in pkgutil.iter_modules(benchmarks.__path__)]
    modules = [importlib.import_module(f"benchmarks.{name}") for name in names]
    commands = [module for module in modules if hasattr(module, "main")]
    assert commands
    for command in commands:
        with patch("sys.argv", [command.__name__, "--help"]), pytest.raises(SystemExit, match="0"):
            command.main()
        assert "usage:" in capsys.readouterr().out
