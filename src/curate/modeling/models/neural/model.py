"""The one training loop. An architecture supplies a network, and may change the inputs or the loss."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from curate.modeling.encoders.hardware import device, has_bfloat16
from curate.modeling.examples import UNLABELLED, Corpus, Examples
from curate.modeling.models.base import Details, Model
from curate.modeling.models.neural.batches import Batch, Batches, Output, tensor
from curate.modeling.models.neural.inputs import NeuralSettings, sentence_vectors, word_vectors
from curate.modeling.models.neural.losses import symptom_loss
from curate.modeling.progress import steps
from curate.schemas import CurateError

_TEST_BATCH = 64
_WEIGHTS = "network."
_WATCHED_SYMPTOMS = 0.3  # On a few validation authors, the loss on the level alone is too noisy to stop by.


@dataclass(frozen=True)
class Shape:
    """The sizes that the data give a network. A post's labels are its symptoms, then its own level."""

    levels: int
    post_labels: int
    vector_width: int
    word_width: int


class Neural(Model):
    """Trains with AdamW, and keeps the epoch whose validation loss is lowest."""

    Settings: ClassVar[type[NeuralSettings]] = NeuralSettings
    stops_early = True
    reads_words: ClassVar[bool] = False
    #: Whether the network has a head for each post's own labels.
    multitask: ClassVar[bool] = False

    @abstractmethod
    def network(self, shape: Shape) -> nn.Module:
        """A module that maps a `Batch` to an `Output`."""

    def post_vectors(self, corpus: Corpus) -> np.ndarray:
        """A row of frozen features for each post."""
        return sentence_vectors(corpus, self.settings)

    def risk_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Each example's loss."""
        return nn.functional.cross_entropy(logits, targets, reduction="none")

    def joint_loss(self, network: Any, risk: Tensor, symptoms: Tensor) -> Tensor:
        """The two tasks' losses as one."""
        return risk + symptoms

    def level_weights(self, counts: np.ndarray) -> np.ndarray:
        """The weight of an example of each level, given how many training has of each."""
        return np.asarray(np.maximum(counts, 1.0) ** -self.settings.balance)

    def learns_symptoms(self) -> bool:
        """Whether a post's answers to the other questions supervise it."""
        return True

    def learns_own_level(self, symptoms: int) -> bool:
        """Whether a post's own level supervises it, given the number of symptom labels that there are."""
        return True

    @property
    def predicts_risk(self) -> bool:
        return bool(self.settings.tasks != "symptoms")

    def lacks(self, examples: Examples) -> str:
        unsupervised = (
            self.multitask and self.settings.tasks == "both" and not self._supervised(examples).any()
        )
        return "No post has a label to learn from, so training is single-task." if unsupervised else ""

    def fit(self, train: Examples, validation: Examples | None) -> None:
        if validation is None:
            raise ValueError("A neural model needs validation examples.")
        vectors = self.post_vectors(train.corpus)[np.unique(train.flat_rows)]
        self.state = {"supervised": self._supervised(train)}
        if not self.predicts_risk and not self.state["supervised"][: -len(self.levels)].any():
            raise CurateError(
                "Learning symptoms alone needs symptom labels, and a model with a head for them."
            )
        if self.settings.standardise:
            self.state |= {"centre": vectors.mean(axis=0), "spread": vectors.std(axis=0) + 1e-4}
        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            self._train(train, validation)

    def predict(self, examples: Examples) -> np.ndarray:
        logits = np.zeros((len(examples), len(self.levels)))
        for chosen, _, output in self._outputs(examples):
            logits[chosen] = output.logits.cpu().numpy()
        return torch.softmax(torch.from_numpy(logits), dim=1).numpy()

    def details(self, examples: Examples) -> Details:
        taught = self.state["supervised"][: -len(self.levels)]
        ends = examples.sizes.cumsum()
        attention, symptoms = np.zeros(ends[-1]), np.full((ends[-1], len(taught)), np.nan)
        for chosen, batch, output in self._outputs(examples):
            sizes = batch.mask.sum(dim=1).tolist()
            places = np.concatenate(
                [np.arange(end - n, end) for end, n in zip(ends[chosen], sizes, strict=True)]
            )
            if output.attention is not None:
                attention[places] = output.attention[batch.mask].cpu().numpy()
            if output.post_logits is not None:
                chances = output.post_logits[batch.mask][:, : len(taught)].sigmoid().cpu().numpy()
                symptoms[places] = np.where(taught, chances, np.nan)
        return Details(attention if attention.any() else None, symptoms if taught.any() else None)

    def _post_targets(self, examples: Examples) -> np.ndarray:
        labels = examples.post_labels
        if labels is None:
            return np.full((len(examples.corpus.posts), len(self.levels)), np.nan)
        own = np.where((labels.risk == UNLABELLED)[:, None], np.nan, np.eye(len(self.levels))[labels.risk])
        return np.hstack([labels.symptoms, own])

    def _supervised(self, examples: Examples) -> np.ndarray:
        """Which of a post's labels are learnt."""
        known = ~np.isnan(self._post_targets(examples)).all(axis=0)
        if examples.post_labels is None or not self.multitask or self.settings.tasks == "risk":
            return np.zeros(len(known), dtype=bool)
        owners, without = examples.post_labels.owners, self.settings.without
        if without and without not in owners:
            raise CurateError(f"The setting 'without' names '{without}', but no post has an answer to that.")
        own = self.predicts_risk and self.learns_own_level(len(owners))
        symptoms = (owners != (without or "")) & self.learns_symptoms()
        return np.asarray(known & np.r_[symptoms, [own] * len(self.levels)])

    def _batches(self, examples: Examples) -> Batches:
        vectors = self.post_vectors(examples.corpus)
        if "centre" in self.state:
            vectors = (vectors - self.state["centre"]) / self.state["spread"]
        words = word_vectors(examples.corpus, self.settings) if self.reads_words else None
        return Batches(examples, vectors, words, self.settings.max_posts)

    def _build(self, batches: Batches) -> nn.Module:
        shape = Shape(
            len(self.levels), len(self.state["supervised"]), batches.vectors.shape[1], batches.table.shape[1]
        )
        return self.network(shape).to(device())

    def _outputs(self, examples: Examples) -> Iterator[tuple[np.ndarray, Batch, Output]]:
        batches = self._batches(examples)
        with torch.random.fork_rng():
            network = self._build(batches).eval().requires_grad_(False)
        saved = {
            name.removeprefix(_WEIGHTS): w for name, w in self.state.items() if name.startswith(_WEIGHTS)
        }
        network.load_state_dict({name: torch.tensor(weight) for name, weight in saved.items()})
        for chosen in batches.in_order(_TEST_BATCH):
            batch = batches.of(chosen)
            yield chosen, batch, network(batch)

    def _train(self, train: Examples, validation: Examples) -> None:
        settings, rng = self.settings, np.random.default_rng(self.seed)
        counts = np.bincount(train.y, minlength=len(self.levels))
        weights = self.level_weights(counts)
        # Validation is never resampled, so it is weighted as oversampling would weight it.
        validation_weights = weights / np.maximum(counts, 1) if settings.oversample else weights
        fitting, checking = self._fold(train, weights), self._fold(validation, validation_weights)
        network = self._build(fitting.batches)
        optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        size = settings.batch_size or int(np.clip(len(train) // 32, 16, 128))
        large = self.reads_words or sum(weight.numel() for weight in network.parameters()) > 1_000_000
        mixed = torch.autocast(device().type, torch.bfloat16, enabled=large and has_bfloat16())
        chosen = _oversampled(train.y, rng) if settings.oversample else np.arange(len(train))

        self.curve, best = [], 0
        for epoch in steps(range(settings.epochs), "Epochs"):
            network.train()
            seen = []
            for numbers in fitting.batches.shuffled(chosen, size, rng):
                with mixed:
                    objective, watched = self._losses(network, fitting, numbers)
                optimiser.zero_grad()
                torch.autograd.backward(objective)
                nn.utils.clip_grad_norm_(network.parameters(), 5.0)
                optimiser.step()
                seen.append(watched.item())
            network.eval()
            with torch.no_grad(), mixed:
                groups = checking.batches.in_order(_TEST_BATCH)
                loss = sum(self._losses(network, checking, g)[1].item() * len(g) for g in groups) / len(
                    validation
                )
            if not np.isfinite(loss):
                raise CurateError("Training diverged. Lower the rate, as with --set learning_rate=0.0001.")
            self.curve.append((float(np.mean(seen)), loss))
            if epoch == 0 or loss < self.curve[best][1]:
                best = epoch
                self.state |= {
                    _WEIGHTS + name: w.cpu().numpy().copy() for name, w in network.state_dict().items()
                }
            elif epoch - best >= settings.patience:
                break

    def _fold(self, examples: Examples, weights: np.ndarray) -> "_Fold":
        post_targets = np.where(self.state["supervised"], self._post_targets(examples), np.nan)
        each = weights[examples.y]
        return _Fold(
            self._batches(examples), tensor(examples.y), tensor(each / each.mean()), tensor(post_targets)
        )

    def _losses(self, network: nn.Module, fold: "_Fold", numbers: np.ndarray) -> tuple[Tensor, Tensor]:
        """What is minimised, and the loss that decides when to stop, which no learnt weighting can move."""
        batch, at = fold.batches.of(numbers), tensor(numbers)
        output: Output = network(batch)
        risk = (self.risk_loss(output.logits.float(), fold.targets[at]) * fold.weights[at]).mean()
        if output.post_logits is None or not self.state["supervised"].any():
            return risk, risk
        slots = batch.slots[batch.mask]
        once = 1 / torch.bincount(slots)[slots]
        targets = fold.post_targets[tensor(batch.posts)][slots]
        symptoms = symptom_loss(output.post_logits[batch.mask].float(), targets, once)
        if not self.predicts_risk:
            return symptoms, symptoms
        return self.joint_loss(network, risk, symptoms), risk + _WATCHED_SYMPTOMS * symptoms


class WordModel(Neural):
    """A model that reads word vectors, and no sentence embedding."""

    reads_words = True

    def post_vectors(self, corpus: Corpus) -> np.ndarray:
        return np.zeros((len(corpus.posts), 0), dtype=np.float32)


@dataclass(frozen=True)
class _Fold:
    batches: Batches
    targets: Tensor
    weights: Tensor
    post_targets: Tensor


def _oversampled(targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every example, and enough more of each rarer level, drawn with replacement, to match the commonest."""
    members = [np.flatnonzero(targets == level) for level in np.unique(targets)]
    most = max(map(len, members))
    return np.concatenate([np.r_[rows, rng.choice(rows, most - len(rows))] for rows in members])
