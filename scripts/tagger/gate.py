"""Train the gate: a small convolutional network that clears the sentences in which no name can be.

python scripts/tagger/gate.py DATA WORK [EPOCHS]
"""

import random
import sys
from pathlib import Path

import numpy as np
import torch
from corpus import Corpus
from export import BASE, Graph
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from train import batches, encode

from curate.curation.deidentify.terms import DATA
from curate.curation.deidentify.words import Vocabulary

WIDTH, HIDDEN = 48, 96


class Gate(nn.Module):
    """A piece's vector is computed from the tagger's own embedding, so it suits pieces unseen in training."""

    def __init__(self, embeddings: torch.Tensor) -> None:
        super().__init__()
        self.embeddings = (embeddings - embeddings.mean(0)) / embeddings.std()
        self.project = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(embeddings.shape[1], 192), nn.ReLU(), nn.Linear(192, WIDTH)
        )
        self.cases = nn.Embedding(4, WIDTH)
        # Together these see GATE_REACH pieces each way.
        self.layers = nn.ModuleList(
            [nn.Conv1d(WIDTH, HIDDEN, 5, padding=2), nn.Conv1d(HIDDEN, WIDTH, 5, padding=2)]
        )
        self.out = nn.Conv1d(WIDTH, 1, 1)

    def forward(self, pieces: torch.Tensor, cases: torch.Tensor) -> torch.Tensor:
        used, where = pieces.unique(return_inverse=True)
        first = state = (
            nn.functional.embedding(where, self.project(self.embeddings[used])) + self.cases(cases)
        ).transpose(1, 2)
        for layer in self.layers:
            state = layer(state).relu()
        return self.out(state + first)[:, 0]

    def export(self) -> None:
        def stored(layer: nn.Conv1d) -> list[np.ndarray]:
            return [layer.weight.numpy(), layer.bias.numpy()]

        self.eval().requires_grad_(False)
        graph = Graph()
        words = graph.look_up(self.project(self.embeddings).numpy())
        state = graph.add("Add", words, graph.add("Gather", self.cases.weight.numpy(), "cases"))
        first = state = graph.add("Transpose", state, perm=[0, 2, 1])
        for layer in self.layers:
            state = graph.add("Relu", graph.add("Conv", state, *stored(layer), pads=[2, 2]))
        logits = graph.add("Conv", graph.add("Add", state, first), *stored(self.out))
        graph.add("Sigmoid", graph.add("Flatten", logits))
        graph.save(DATA / "gate.onnx")


def main(data: Path, work: Path, epochs: int) -> None:
    random.seed(0)
    torch.manual_seed(0)
    corpus, vocabulary = Corpus(data, work, seed=1), Vocabulary(DATA / "vocab.txt")
    gate = Gate(
        load_file(hf_hub_download(BASE, "model.safetensors"))["embeddings.word_embeddings.weight"].float()
    )
    optimiser = torch.optim.AdamW(gate.parameters(), weight_decay=0.05, fused=True)
    for epoch in range(epochs):
        steps = batches([encode(sentence, vocabulary) for sentence in corpus.epoch(plain_posts=8000)], 1500)
        for step, batch in enumerate(steps):
            optimiser.param_groups[0]["lr"] = 3e-3 * (1 - (epoch + step / len(steps)) / epochs)
            pieces, cases, targets = (
                nn.functional.pad(part, (2, 2), value=fill)
                for part, fill in zip(batch, (0, 0, -1), strict=True)
            )
            named = ((targets >= 1) & (targets <= 4)).float()
            counted = ((targets >= 0) | (pieces <= vocabulary.last)).float()
            loss = nn.functional.binary_cross_entropy_with_logits(gate(pieces, cases), named, counted)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    gate.export()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 5)
