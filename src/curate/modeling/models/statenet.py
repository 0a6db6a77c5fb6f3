"""`statenet`: the latest post, in the light of the emotions of earlier ones (Sawhney et al. 2020)."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from curate.modeling.encoders.sentences import embed
from curate.modeling.examples import Corpus
from curate.modeling.models.neural.batches import Batch, Output
from curate.modeling.models.neural.inputs import NeuralSettings, sentence_vectors
from curate.modeling.models.neural.layers import weighted_sum
from curate.modeling.models.neural.losses import focal
from curate.modeling.models.neural.model import Neural, Shape

#: Plutchik's eight emotions, each at three strengths.
EMOTIONS = (
    *("serenity", "joy", "ecstasy", "acceptance", "trust", "admiration"),
    *("apprehension", "fear", "terror", "distraction", "surprise", "amazement"),
    *("pensiveness", "sadness", "grief", "boredom", "disgust", "loathing"),
    *("annoyance", "anger", "rage", "interest", "anticipation", "vigilance"),
)


class StateNetSettings(NeuralSettings):
    sources = (*NeuralSettings.sources, "emotion_encoder")

    emotion_encoder: str | None = Field(
        default=None, description="A model tuned on emotions, if you have one."
    )
    hidden: int = Field(default=100, ge=1)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    beta: float = Field(default=0.9999, ge=0, lt=1, description="Of the class-balanced weights.")
    gamma: float = Field(default=2.0, ge=0, description="Of the focal loss.")


class StateNet(Neural):
    """Without an emotion encoder, a post's emotion vector is its cosine with a statement of each emotion."""

    Settings = StateNetSettings
    summary = (
        "The latest post joined to a time-aware LSTM over earlier posts' emotions (Sawhney et al. 2020)."
    )

    def post_vectors(self, corpus: Corpus) -> np.ndarray:
        settings = self.settings
        posts = sentence_vectors(corpus, settings)
        if settings.emotion_encoder:
            emotions = sentence_vectors(corpus, settings, settings.emotion_encoder)
        else:
            emotions = posts @ embed([f"I feel {emotion}." for emotion in EMOTIONS], settings.encoder).T
        self._post_width = posts.shape[1]
        return np.hstack([posts, emotions])

    def network(self, shape: Shape) -> nn.Module:
        return Network(self._post_width, shape, self.settings)

    def risk_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return focal(logits, targets, self.settings.gamma)

    def level_weights(self, counts: np.ndarray) -> np.ndarray:
        return np.asarray((1 - self.settings.beta) / (1 - self.settings.beta ** np.maximum(counts, 1)))


class Network(nn.Module):
    def __init__(self, post_width: int, shape: Shape, settings: StateNetSettings) -> None:
        super().__init__()
        self.post_width, hidden = post_width, settings.hidden
        self.latest = nn.Sequential(nn.Linear(post_width, hidden), nn.ReLU())
        self.cell = nn.LSTMCell(shape.vector_width - post_width, hidden)
        self.short_term = nn.Sequential(nn.Linear(hidden, hidden), nn.Tanh())
        self.risk = nn.Sequential(
            nn.Dropout(settings.dropout),
            nn.Linear(2 * hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, shape.levels),
        )

    def forward(self, batch: Batch) -> Output:
        posts, emotions = batch.vectors.tensor_split([self.post_width], dim=1)
        latest = self.latest(posts[batch.slots.gather(1, batch.mask.sum(dim=1, keepdim=True) - 1).squeeze(1)])
        # The gap before each post, in days. Within a day nothing fades.
        decay = 1 / -batch.days.diff(dim=1, prepend=batch.days[:, :1]).clamp(max=-1)
        state = memory = torch.zeros_like(latest)
        states = []
        for step, emotion in enumerate(emotions[batch.slots].unbind(1)):
            short = self.short_term(memory)
            state, memory = self.cell(emotion, (state, memory - short + short * decay[:, step, None]))
            states.append(state)
        earlier = nn.functional.pad(batch.mask[:, 1:], (0, 1))
        history = weighted_sum(
            earlier / earlier.sum(dim=1, keepdim=True).clamp(min=1), torch.stack(states, 1)
        )
        return Output(self.risk(torch.cat([latest, history], dim=1)))
