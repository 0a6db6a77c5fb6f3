"""What every model provides. The protocol does the splitting, calibrating and scoring."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ConfigDict

from curate.modeling.encoders.sources import pin
from curate.modeling.examples import Examples
from curate.schemas import Model as Frozen

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Settings(Frozen):
    """A model's settings. They are saved with a run."""

    model_config = ConfigDict(allow_inf_nan=False)
    #: The settings that name a pretrained model, a folder or a file.
    sources: ClassVar[tuple[str, ...]] = ("encoder", "reader", "vectors", "lexicon")

    def pinned(self) -> Self:
        """With each source tied to its present content, so that a saved run never meets other weights."""
        named = {name: getattr(self, name, None) for name in self.sources}
        return self.model_copy(update={name: pin(source) for name, source in named.items() if source})


@dataclass(frozen=True)
class Details:
    """What a model says about the posts of some examples, each in the order of `Examples.flat_rows`."""

    attention: np.ndarray | None = None
    symptoms: np.ndarray | None = None


class Model(ABC):
    """Fits examples and gives probabilities.

    The label is what `decide` makes of `predict`'s probabilities. A model may weight rare levels up to move
    that label, since the protocol calibrates the probabilities afterwards.
    """

    Settings: ClassVar[type[Settings]] = Settings
    #: One line for the model card.
    summary: ClassVar[str]
    #: Named groups of settings, chosen as in `lee/paper`.
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    #: Whether `fit` needs validation examples. If not, it is fitted again on the whole training fold.
    stops_early: ClassVar[bool] = False
    #: Whether its probabilities are calibrated as they are. It is then fitted once, on the whole training fold.
    self_calibrating: ClassVar[bool] = False
    #: Whether it reads the gold labels of the posts that it is tested on. Only a floor may, and it cannot be saved.
    reads_labels: ClassVar[bool] = False

    def __init__(self, settings: Any, levels: tuple[str, ...], seed: int) -> None:
        self.settings, self.levels, self.seed = settings, levels, seed
        #: All that `fit` learnt. It is saved as safetensors, and must hold no word of any post.
        self.state: dict[str, np.ndarray] = {}
        #: The training and validation loss at each epoch.
        self.curve: list[tuple[float, float]] = []

    @abstractmethod
    def fit(self, train: Examples, validation: Examples | None) -> None:
        """Fill `state`. `validation` is given only to a model that `stops_early`. A level may be absent."""

    @abstractmethod
    def predict(self, examples: Examples) -> np.ndarray:
        """A row of probabilities for each example, with a column for each level, from `state` alone."""

    def decide(self, chances: np.ndarray) -> np.ndarray:
        """The label for each row of `predict`, as a place in the levels."""
        return np.asarray(chances.argmax(axis=1))

    def details(self, examples: Examples) -> Details:
        """Attention weights and symptom probabilities, where the model has them."""
        return Details()

    def lacks(self, examples: Examples) -> str:
        """A line on the features that these data do not allow, or "" if they allow all."""
        return ""

    @property
    def predicts_risk(self) -> bool:
        """False for a single-task model that learns symptoms alone."""
        return True
