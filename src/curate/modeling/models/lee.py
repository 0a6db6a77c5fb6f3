"""`lee`: temporal symptom-aware multitask learning (Lee et al., KDD 2023).

Post embeddings pass through a BiLSTM. A gate, sigmoid(theta - mu * age), says how much each post still
matters, and attention pools the timeline into a forecast. A second head names each post's symptoms.

In the paper the two heads share no trainable weight, so symptoms cannot inform risk. `lee/paper` keeps that.
By default they share a layer, and the predicted symptoms set each post's theta and mu.
"""

from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from curate.modeling.examples import Examples
from curate.modeling.models.neural.batches import Batch, Output
from curate.modeling.models.neural.inputs import NeuralSettings
from curate.modeling.models.neural.layers import BiLstm, masked_softmax, two_layers, weighted_sum
from curate.modeling.models.neural.losses import soft_ordinal, uncertainty_weighted
from curate.modeling.models.neural.model import Neural, Shape

DAYS_A_MONTH = 30.0
_SUMMARY = 4  # Features of a post, beyond its predicted labels, that the forecast may learn for itself.


class LeeSettings(NeuralSettings):
    shared: bool = Field(default=True, description="False gives the paper's equations.")
    projection: int = Field(default=64, ge=1, description="The width of the layer that both tasks share.")
    pull: float = Field(
        default=0.02, gt=0, le=1, description="The share of the forecast's gradient that it gets."
    )
    hidden: int = Field(default=16, ge=1, description="The LSTM's state in each direction.")
    layers: int = Field(default=1, ge=0, description="Layers of BiLSTM.")
    gate: bool = Field(default=True, description="False leaves attention that cannot see time.")
    uncertainty: bool = Field(default=True, description="False adds the two losses as they are.")
    alpha: float = Field(default=1.8, ge=0, description="How sharply the soft labels fall with distance.")
    match_shares: bool = Field(default=True, description="False labels with the likeliest level.")
    patience: int = Field(default=5, ge=1)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    learning_rate: float = Field(default=0.005, gt=0)
    weight_decay: float = Field(default=0.5, ge=0)


PAPER = {
    "shared": False,
    "hidden": 512,
    "layers": 2,
    "dropout": 0.1,
    "learning_rate": 1e-5,
    "weight_decay": 0.01,
    "batch_size": 64,
    "epochs": 200,
    "patience": 20,
    "lemmatise": True,
    "standardise": False,
    "oversample": True,
    "balance": 0,
    "match_shares": False,
}


class Lee(Neural):
    Settings = LeeSettings
    summary = "A BiLSTM over post embeddings with temporal symptom-aware attention (Lee et al. 2023)."
    multitask = True
    presets = {  # noqa: RUF012
        "paper": PAPER,
        "single-task": {"tasks": "risk"},
        "symptoms-only": {"tasks": "symptoms"},
        "no-uncertainty": {"uncertainty": False},
        "no-gate": {"gate": False},
        "no-bilstm": {"layers": 0},
        "no-somatic": {"without": "somatic"},
        "no-moods": {"without": "mood"},
    }

    def fit(self, train: Examples, validation: Examples | None) -> None:
        """Also cut the expected level where that gives each label its share of the training examples.

        With so weak a signal a middle level is hardly ever the likeliest, so that rule would never use it.
        """
        super().fit(train, validation)
        if self.settings.match_shares:
            expected = self.predict(train.blind()) @ np.arange(len(self.levels))
            below = np.bincount(train.y, minlength=len(self.levels)).cumsum()[:-1] / len(train)
            cuts = np.quantile(expected, below)
            self.state["cuts"] = np.select([below == 0, below == 1], [-np.inf, np.inf], cuts)

    def decide(self, chances: np.ndarray) -> np.ndarray:
        if "cuts" not in self.state:
            return super().decide(chances)
        return np.asarray(np.searchsorted(self.state["cuts"], chances @ np.arange(len(self.levels))))

    def network(self, shape: Shape) -> nn.Module:
        return (SharedNetwork if self.settings.shared else PaperNetwork)(shape, self.settings)

    def risk_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return soft_ordinal(logits, targets, self.settings.alpha)

    def joint_loss(self, network: Any, risk: Tensor, symptoms: Tensor) -> Tensor:
        losses = torch.stack([risk, symptoms])
        return uncertainty_weighted(losses, network.log_sigmas) if self.settings.uncertainty else losses.sum()

    def learns_own_level(self, symptoms: int) -> bool:
        return bool(self.settings.shared)


class _Network(nn.Module):
    """What the two forms have in common: the BiLSTM, the gate and the tasks' uncertainties."""

    def __init__(self, inputs: int, settings: LeeSettings, gate_inputs: int | None = None) -> None:
        super().__init__()
        self.lstm = (
            BiLstm(inputs, settings.hidden, settings.layers, settings.dropout) if settings.layers else None
        )
        self.width = 2 * settings.hidden if settings.layers else inputs
        self.theta_mu = nn.Linear(gate_inputs or self.width, 2) if settings.gate else None
        self.score = nn.Linear(self.width, 1)
        self.log_sigmas = nn.Parameter(torch.zeros(2))

    def in_context(self, posts: Tensor, batch: Batch) -> Tensor:
        states: Tensor = self.lstm(posts, batch.mask) if self.lstm else posts
        return states


class PaperNetwork(_Network):
    """Equations 2 to 8, and 11."""

    def __init__(self, shape: Shape, settings: LeeSettings) -> None:
        super().__init__(shape.vector_width, settings)
        self.risk = two_layers(self.width, settings.hidden, shape.levels, settings.dropout)
        self.symptoms = two_layers(shape.vector_width, settings.hidden, shape.post_labels, settings.dropout)

    def forward(self, batch: Batch) -> Output:
        gated = states = self.in_context(batch.vectors[batch.slots], batch)
        if self.theta_mu:
            theta, mu = self.theta_mu(states).unbind(-1)
            gated = torch.sigmoid(theta - mu * batch.days / DAYS_A_MONTH)[..., None] * states
        attention = masked_softmax(torch.tanh(self.score(gated)).squeeze(-1), batch.mask)
        return Output(
            self.risk(weighted_sum(attention, states)), self.symptoms(batch.vectors)[batch.slots], attention
        )


class SharedNetwork(_Network):
    """The forecast reads what the symptom head finds, and fades each post at its symptoms' own rate.

    Attention weights sum to 1, so they cannot tell one recent bad day from five. The gated sum of the
    predicted symptoms can, and joins the pooled state.
    """

    def __init__(self, shape: Shape, settings: LeeSettings) -> None:
        found = shape.post_labels + _SUMMARY
        super().__init__(found, settings, gate_inputs=shape.post_labels)
        self.project = nn.Sequential(
            nn.Linear(shape.vector_width, settings.projection), nn.GELU(), nn.Dropout(settings.dropout)
        )
        self.pull = settings.pull
        self.heads = nn.Linear(settings.projection, found)
        self.risk = two_layers(self.width + shape.post_labels, 2 * settings.hidden, shape.levels, 0)

    def forward(self, batch: Batch) -> Output:
        found = self.heads(self.project(batch.vectors))
        logits = found[:, :-_SUMMARY][batch.slots]
        # This changes no value. It scales the forecast's gradient down, which would otherwise teach the shared
        # layer the training authors by heart before the symptoms had been learnt.
        found = torch.lerp(found.detach(), found, self.pull)[batch.slots]
        symptoms, summary = found[..., :-_SUMMARY].sigmoid(), found[..., -_SUMMARY:]
        states = self.in_context(torch.cat([symptoms, summary.tanh()], dim=-1), batch)
        log_gate = torch.zeros_like(batch.days)
        if self.theta_mu:
            theta, mu = self.theta_mu(symptoms).unbind(-1)
            # A positive mu means that a post can only fade.
            log_gate = nn.functional.logsigmoid(theta - mu.exp() * batch.days / DAYS_A_MONTH)
        attention = masked_softmax(self.score(states).squeeze(-1) + log_gate, batch.mask)
        burden = weighted_sum(log_gate.exp() * batch.mask, symptoms).log1p()
        return Output(
            self.risk(torch.cat([weighted_sum(attention, states), burden], dim=-1)), logits, attention
        )
