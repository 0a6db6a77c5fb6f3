"""`hybrid`: TvarM and TinvM together, which Gaur et al. (2021) call for and do not build."""

import numpy as np
from pydantic import Field
from scipy.optimize import minimize

from curate.modeling.examples import Examples
from curate.modeling.models.base import Model
from curate.modeling.models.c_cnn import CCnn, CCnnSettings
from curate.modeling.models.tvarm import TvarM, TvarMSettings

_PULL_TO_EVEN = 4.0


class HybridSettings(TvarMSettings, CCnnSettings):
    """A setting that is not given keeps each part's own default."""

    learning_rate: float | None = Field(default=None, gt=0)  # type: ignore[assignment]


class Hybrid(Model):
    """They found each model better at different levels, so each level has its own mix of the two."""

    Settings = HybridSettings
    summary = "TvarM and TinvM, mixed level by level on the validation authors."
    stops_early = True

    def fit(self, train: Examples, validation: Examples | None) -> None:
        if validation is None:
            raise ValueError("The hybrid needs validation examples.")
        self.state = {}
        for name, part in self._parts().items():
            part.fit(train, validation)
            self.state |= {f"{name}/{key}": value for key, value in part.state.items()}
        parts = [part.predict(validation.blind()) for part in self._parts().values()]

        def loss(mix: np.ndarray) -> float:
            chances = _mixed(mix, *parts)[np.arange(len(validation)), validation.y]
            return float(-np.log(chances + 1e-9).sum() + _PULL_TO_EVEN * np.square(mix - 0.5).sum())

        even = np.full(len(self.levels), 0.5)
        self.state["mix"] = minimize(loss, even, bounds=[(0, 1)] * len(even)).x

    def predict(self, examples: Examples) -> np.ndarray:
        return _mixed(self.state["mix"], *(part.predict(examples) for part in self._parts().values()))

    def lacks(self, examples: Examples) -> str:
        return self._parts()["tvarm"].lacks(examples)

    def _parts(self) -> dict[str, Model]:
        parts: dict[str, Model] = {}
        for name, kind in (("tvarm", TvarM), ("tinvm", CCnn)):
            fields = self.settings.model_dump(include=set(kind.Settings.model_fields), exclude_none=True)
            parts[name] = kind(kind.Settings(**fields), self.levels, self.seed)
            own = (key for key in self.state if key.startswith(f"{name}/"))
            parts[name].state = {key.removeprefix(f"{name}/"): self.state[key] for key in own}
        return parts


def _mixed(mix: np.ndarray, variant: np.ndarray, invariant: np.ndarray) -> np.ndarray:
    blend = mix * variant + (1 - mix) * invariant + 1e-12
    return np.asarray(blend / blend.sum(axis=1, keepdims=True))
