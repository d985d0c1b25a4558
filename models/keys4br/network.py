"""Runs a RoBERTa for inference on ONNX Runtime, with 8-bit matrix products.

The graph is built by hand because it needs no torch, and embeds a report in 8.4 ms where transformers takes 39.

Each text runs alone and unpadded, so that its vector never depends on the others in a batch.
"""

import json
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from scipy.sparse import block_diag, coo_array
from tokenizers import ByteLevelBPETokenizer

from connectors.errors import DamagedModel
from models.arrays import Array

PROJECTIONS = ("query", "key", "value")
OUTLIERS = 16


class Network:
    """A network is a base model compiled for ONNX Runtime, with the `replaced` weights in place of its own.

    Low-rank updates are inputs to the graph, so several encoders can share one network.
    """

    def __init__(self, folder: Path, replaced: Mapping[str, Array]) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        if (self._config.get("model_type"), self._config.get("hidden_act")) != ("roberta", "gelu"):
            raise DamagedModel(f"encoder.base: {folder} is not a RoBERTa")
        self._tokenizer = ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
        self._stored, self._replaced = safe_open(folder / "model.safetensors", "np"), replaced
        self._names = {name.removeprefix("roberta."): name for name in self._stored.keys()}  # noqa: SIM118
        self._words = self._weight("embeddings.word_embeddings.weight")
        positions = self._weight("embeddings.position_embeddings.weight")[self._config["pad_token_id"] + 1 :]
        self._positions = positions + self._weight("embeddings.token_type_embeddings.weight")[0]
        self._layers = [f"encoder.layer.{number}" for number in range(self._config["num_hidden_layers"])]
        self._session = self._compile()

    def tokens(self, text: str, most: int) -> list[int]:
        ids = self._tokenizer.encode(text[: 40 * most]).ids[: most - 2]
        return [self._config["bos_token_id"], *ids, self._config["eos_token_id"]]

    def updates(self, adapter: Mapping[str, Array]) -> dict[str, Array]:
        """Turns an adapter into the graph's inputs: for each layer, one pair of factors for all three projections."""
        width, inputs = self._config["hidden_size"], dict[str, Array]()
        for layer in self._layers:
            names = [f"{layer}.attention.self.{part}.weight" for part in PROJECTIONS]
            down = np.vstack([adapter.get(f"{name}.down", np.zeros((1, width))) for name in names])
            up = block_diag([coo_array(adapter.get(f"{name}.up", np.zeros((width, 1)))) for name in names]).toarray()
            inputs |= {f"{layer}.down": down.T, f"{layer}.up": up.T}
        return {name: np.ascontiguousarray(factor, np.float32) for name, factor in inputs.items()}

    def hidden(self, tokens: list[int], updates: Mapping[str, Array]) -> Array:
        """Returns the last layer's hidden states, with a row for each token."""
        embedded = self._words[tokens] + self._positions[: len(tokens)]
        return self._session.run(None, {"embedded": embedded, **updates})[0]

    def _weight(self, name: str) -> Array:
        found = self._replaced[name] if name in self._replaced else self._stored.get_tensor(self._names[name])
        return found.astype(np.float32, copy=False)

    def _compile(self) -> Any:
        graph, weight = _Graph(), self._weight
        # A few dimensions are far larger than the rest, in every layer. Their normalisation's shifts give them away.
        shifts = [np.abs(weight(name)) for name in self._names if re.fullmatch(r"e.*LayerNorm\.bias", name)]
        outliers = np.argsort(sum(shift / (shift.std() + 1e-9) for shift in shifts))[-OUTLIERS:]

        def normalised(hidden: str, name: str) -> str:
            scale, shift = weight(f"{name}.LayerNorm.weight"), weight(f"{name}.LayerNorm.bias")
            return graph.add("LayerNormalization", hidden, scale, shift, epsilon=self._config["layer_norm_eps"])

        def linear(hidden: str, *names: str) -> str:
            """Adds a linear layer. Outlier dimensions keep full precision, or they would set the 8-bit scale."""
            matrix, bias = (np.concatenate([weight(f"{n}.{part}") for n in names]) for part in ("weight", "bias"))
            ordinary = np.isin(np.arange(matrix.shape[1]), outliers, invert=True).astype(np.float32)
            rough = graph.product(graph.add("Mul", hidden, ordinary), matrix * ordinary, bias)
            return graph.add("Gemm", graph.add("Gather", hidden, outliers, axis=1), matrix[:, outliers].T, rough)

        def output(hidden: str, skipped: str, name: str) -> str:
            """Adds a block's output layer. A few tokens are far larger than the rest, so each has its own scale."""
            size = graph.add("Add", graph.add("ReduceL2", hidden, np.array([1])), np.array(1e-9, np.float32))
            product = graph.product(graph.add("Div", hidden, size), weight(f"{name}.dense.weight"))
            biased = graph.add("Add", graph.add("Mul", product, size), weight(f"{name}.dense.bias"))
            return normalised(graph.add("Add", biased, skipped), name)

        hidden, heads, first = normalised("embedded", "embeddings"), self._config["num_attention_heads"], np.array([0])
        for layer in self._layers:
            projected = linear(hidden, *(f"{layer}.attention.self.{part}" for part in PROJECTIONS))
            tuned = graph.add("Gemm", graph.add("MatMul", hidden, f"{layer}.down"), f"{layer}.up", projected)
            parts = graph.thirds(graph.add("Unsqueeze", tuned, first))
            attended = graph.add(
                "Squeeze", graph.add("com.microsoft.MultiHeadAttention", *parts, num_heads=heads), first
            )
            hidden = output(attended, hidden, f"{layer}.attention.output")
            widened = graph.add("com.microsoft.Gelu", linear(hidden, f"{layer}.intermediate.dense"))
            hidden = output(widened, hidden, f"{layer}.output")
        return graph.session(["embedded", *self.updates({})], hidden, avoid_overflow=_sums_overflow())


def _sums_overflow() -> bool:
    """Tells whether the fastest 8-bit product overflows here, as it does on an x86 processor without VNNI."""
    graph, ones = _Graph(), np.ones((64, 64), np.float32)
    return graph.session(["x"], graph.product("x", ones), avoid_overflow=False).run(None, {"x": ones})[0].min() < 63


class _Graph:
    """This builds an ONNX graph node by node. Values are known by their names."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names = map("v{}".format, count())

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Adds a node, and returns the name of its result."""
        domain, _, kind = operator.rpartition(".")
        names, result = [each if isinstance(each, str) else self._constant(each) for each in inputs], next(self._names)
        self._nodes.append(helper.make_node(kind, names, [result], domain=domain, **attributes))
        return result

    def thirds(self, joined: str) -> list[str]:
        parts = [next(self._names) for _ in range(3)]
        self._nodes.append(helper.make_node("Split", [joined], parts, axis=-1, num_outputs=3))
        return parts

    def product(self, hidden: str, matrix: Array, bias: Array | str = "") -> str:
        """Adds an 8-bit matrix product, with a scale for each of the matrix's rows."""
        steps = np.abs(matrix).max(axis=1) / 127 + np.float32(1e-12)
        rounded = np.rint(matrix / steps[:, None]).astype(np.int8).T
        return self.add("com.microsoft.DynamicQuantizeMatMul", hidden, rounded, steps, "", bias)

    def session(self, inputs: list[str], result: str, avoid_overflow: bool) -> Any:
        *given, wanted = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in [*inputs, result])
        versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph(self._nodes, "roberta", given, [wanted], self._constants)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side, which scales better
        options.add_session_config_entry("session.x64quantprecision", str(int(avoid_overflow)))
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def _constant(self, array: Array) -> str:
        self._constants.append(numpy_helper.from_array(array, name := next(self._names)))
        return name
