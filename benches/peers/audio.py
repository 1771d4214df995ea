"""Times Whisper-base's encoder alone in ONNX Runtime: at eight bits, unpadded, up to a given layer.

Arguments: a safetensors file with each recording's log-mel bands and articula's features of a few, and the layer.

The graph is built from ONNX Runtime's own fused operators for attention, GELU and layer norms. The convolutions are
written as matrix products, because its integer convolution is slower than the one at full precision.
"""

import json
import logging
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors import safe_open
from safetensors.numpy import load_file

Matrix = NDArray[np.float32]

WIDTH = 512
HEADS = 8
FUSED = "com.microsoft"


class Graph:
    """An ONNX graph of the encoder, from the published weights."""

    def __init__(self, weights: Any) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def tensor(self, name: str) -> Matrix:
        return np.asarray(self.weights.get_tensor(f"model.encoder.{name}"), np.float32)

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Adds a node, and returns the name of its output."""
        names = [it if isinstance(it, str) else self.constant(it) for it in inputs]
        output = f"node {len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(operator, names, [output], output, **attributes))
        return output

    def constant(self, values: NDArray[Any]) -> str:
        name = f"constant {len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def linear(self, state: str, name: str) -> str:
        return self.add("Add", self.add("MatMul", state, self.tensor(f"{name}.weight").T), self.tensor(f"{name}.bias"))

    def norm(self, state: str, name: str) -> str:
        return self.add("LayerNormalization", state, self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def convolution(self, state: str, name: str, stride: int) -> str:
        padded = self.add("Pad", state, np.array([0, 1, 0, 0, 1, 0]))
        ends = [-2, -1, sys.maxsize]
        taps = [self.add("Slice", padded, *np.array([[tap], [end], [1], [stride]])) for tap, end in enumerate(ends)]
        weights = self.tensor(f"{name}.weight").transpose(2, 1, 0).reshape(-1, WIDTH)
        product = self.add("MatMul", self.add("Concat", *taps, axis=2), weights)
        return self.add("Gelu", self.add("Add", product, self.tensor(f"{name}.bias")), domain=FUSED)

    def layer(self, state: str, name: str) -> str:
        weights = np.hstack([self.tensor(f"{name}.self_attn.{part}_proj.weight").T for part in "qkv"])
        queries, values = (self.tensor(f"{name}.self_attn.{part}_proj.bias") for part in "qv")
        bias = np.hstack([queries, np.zeros_like(queries), values])
        normed = self.norm(state, f"{name}.self_attn_layer_norm")
        attended = self.add("Attention", normed, weights, bias, num_heads=HEADS, domain=FUSED)
        state = self.add("Add", state, self.linear(attended, f"{name}.self_attn.out_proj"))
        hidden = self.linear(self.norm(state, f"{name}.final_layer_norm"), f"{name}.fc1")
        return self.add("Add", state, self.linear(self.add("Gelu", hidden, domain=FUSED), f"{name}.fc2"))

    def encoder(self, depth: int) -> onnx.ModelProto:
        state = self.convolution(self.convolution("bands", "conv1", 1), "conv2", 2)
        frames = self.add("Shape", state, start=1, end=2)
        state = self.add("Add", state, self.add("Slice", self.tensor("embed_positions.weight"), np.array([0]), frames))
        for layer in range(depth):
            state = self.layer(state, f"layers.{layer}")
        output = self.add("LayerNormalization", state, np.ones(WIDTH, np.float32))
        bands = onnx.helper.make_tensor_value_info("bands", onnx.TensorProto.FLOAT, [1, "hops", 80])
        features = onnx.helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, "frames", WIDTH])
        graph = onnx.helper.make_graph(self.nodes, "encoder", [bands], [features], self.constants)
        operators = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid(FUSED, 1)]
        return onnx.helper.make_model(graph, opset_imports=operators, ir_version=9)


def published_weights() -> Path:
    home = Path(os.environ.get("HF_HOME", Path.home() / ".cache/huggingface"))
    hub = Path(os.environ.get("HF_HUB_CACHE", home / "hub"))
    return next(hub.glob("models--openai--whisper-base/snapshots/*/model.safetensors"))


def encode_all(model: Path, recordings: list[Matrix], workers: int) -> tuple[float, list[Matrix]]:
    """The seconds that the recordings take on two cores, shared among so many workers, and their features."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = 2 // workers
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def encode(bands: Matrix) -> Matrix:
        features: Matrix = session.run(None, {"bands": bands[None]})[0][0]
        return features

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(encode, recordings[:4]))
        start = time.perf_counter()
        outputs = list(pool.map(encode, recordings))
        return time.perf_counter() - start, outputs


def mean_cosine(found: list[Matrix], exact: list[Matrix]) -> float:
    ours, theirs = np.vstack(found), np.vstack(exact)
    return float(np.mean((ours * theirs).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)))


def main(path: str, depth: int) -> None:
    logging.disable(logging.WARNING)
    tensors = load_file(path)
    recordings = [bands for name, bands in sorted(tensors.items()) if name.startswith("bands")]
    compared = sorted(name.split()[1] for name in tensors if name.startswith("features"))
    sample = [tensors[f"bands {number}"] for number in compared]
    with tempfile.TemporaryDirectory() as folder, safe_open(published_weights(), "numpy") as weights:
        full, quantised = Path(folder, "full.onnx"), Path(folder, "int8.onnx")
        onnx.save(Graph(weights).encoder(depth), full)
        options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantize_dynamic(full, quantised, weight_type=QuantType.QInt8, per_channel=True, extra_options=options)
        exact = encode_all(full, sample, 2)[1]
        result = {
            # Both cores on each recording, and one recording to a core, twice each. The quickest counts.
            "seconds": min(encode_all(quantised, recordings, workers)[0] for workers in (1, 2, 1, 2)),
            "own_cosine": mean_cosine(encode_all(quantised, sample, 2)[1], exact),
            "articula_cosine": mean_cosine([tensors[f"features {number}"] for number in compared], exact),
        }
    print(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
