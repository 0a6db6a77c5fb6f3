"""Write the tuned tagger into the package as 8-bit ONNX, with its vocabulary and the list of everyday words.

python scripts/tagger/export.py WORK WEIGHTS...

The weights of several runs from one start are averaged, which finds more unseen names than any one of them.

The graph is built by hand from ONNX Runtime's own operators, which needs no tracing and lets us store
the word embeddings, which are half of the model, in 8 bits too.
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper

from curate.curation.deidentify.terms import DATA
from curate.curation.files import atomic_file

BASE = "intfloat/e5-small-v2"
HEADS = 12
EPSILON = 1e-12


class Graph:
    """An ONNX graph from `pieces` and `cases` to its last node. An array given as an input is stored."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.stored: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.stored.append(numpy_helper.from_array(np.asarray(value), f"w{len(self.stored)}"))
            names.append(value if isinstance(value, str) else self.stored[-1].name)
        domain, _, name = operator.rpartition(".")
        self.nodes.append(helper.make_node(name, names, [f"n{len(self.nodes)}"], domain=domain, **attributes))
        return self.nodes[-1].output[0]

    def look_up(self, table: np.ndarray) -> str:
        """Each piece's row of a table that is stored in 8 bits."""
        scales = np.abs(table).max(axis=1, keepdims=True) / 127 + 1e-12
        rows = self.add("Gather", np.round(table / scales).astype(np.int8), "pieces")
        return self.add(
            "Mul", self.add("Cast", rows, to=TensorProto.FLOAT), self.add("Gather", scales, "pieces")
        )

    def linear(self, value: str, weight: np.ndarray, bias: np.ndarray) -> str:
        scales = np.abs(weight).max(axis=1) / 63  # Seven bits: eight overflow on processors without VNNI.
        small = np.round(weight.T / scales).astype(np.int8)
        return self.add("com.microsoft.DynamicQuantizeMatMul", value, small, scales, "", bias)

    def save(self, path: Path) -> None:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "length"])
            for name in ("pieces", "cases")
        ]
        output = helper.make_tensor_value_info(self.nodes[-1].output[0], TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, path.stem, inputs, [output], self.stored)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        with atomic_file(path) as draft:
            onnx.save(helper.make_model(graph, opset_imports=operators, ir_version=8), draft)


def export_tagger(weights: dict[str, np.ndarray]) -> None:
    def pair(name: str) -> tuple[np.ndarray, np.ndarray]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def add_and_norm(value: str, skipped: str, name: str) -> str:
        return graph.add("LayerNormalization", graph.add("Add", value, skipped), *pair(name), epsilon=EPSILON)

    graph = Graph()
    table = {
        name: weights[f"bert.embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    }
    places = graph.add("Slice", table["position"], np.array([0]), graph.add("Shape", "pieces", start=1))
    extras = graph.add("Add", graph.add("Gather", table["token_type"], "cases"), places)
    state = add_and_norm(graph.look_up(table["word"]), extras, "bert.embeddings.LayerNorm")
    for depth in range(sum(name.endswith("self.query.bias") for name in weights)):
        layer = f"bert.encoder.layer.{depth}"
        parts = [
            graph.linear(state, *pair(f"{layer}.attention.self.{part}")) for part in ("query", "key", "value")
        ]
        attended = graph.add("com.microsoft.MultiHeadAttention", *parts, num_heads=HEADS)
        attended = graph.linear(attended, *pair(f"{layer}.attention.output.dense"))
        state = add_and_norm(attended, state, f"{layer}.attention.output.LayerNorm")
        inner = graph.add("com.microsoft.Gelu", graph.linear(state, *pair(f"{layer}.intermediate.dense")))
        state = add_and_norm(
            graph.linear(inner, *pair(f"{layer}.output.dense")), state, f"{layer}.output.LayerNorm"
        )
    weight, bias = pair("classifier")
    graph.add("Softmax", graph.add("Add", graph.add("MatMul", state, weight.T.copy()), bias))
    graph.save(DATA / "tagger.onnx")


def export_everyday_words(work: Path) -> None:
    """The lower-case words of a cased vocabulary, and those that the posts often use and never as names."""
    cased = Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_text().split("\n")
    plain: Counter[str] = Counter()
    for row in map(json.loads, (work / "taught.jsonl").read_text().splitlines()):
        for at, word in enumerate(row["words"]):
            named = "teacher" in row and sum(row["teacher"][at][:3]) > 0.4
            plain[word.lower()] += -3 if named else word.islower()
    words = {*cased, *(word for word, uses in plain.items() if uses >= 4)}
    kept = sorted(word for word in words if word.isascii() and word.isalpha() and word.islower())
    (DATA / "everyday.txt").write_text("\n".join(kept) + "\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    runs = [torch.load(folder / name) for name in sys.argv[2:]]
    mean = {name: sum(run[name] for run in runs) / len(runs) for name in runs[0]}
    torch.save(mean, folder / "mean.pt")
    export_tagger({name: value.numpy() for name, value in mean.items()})
    export_everyday_words(folder)
    shutil.copyfile(hf_hub_download(BASE, "vocab.txt"), DATA / "vocab.txt")
