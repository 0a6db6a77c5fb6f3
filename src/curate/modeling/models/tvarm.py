"""`tvarm`: the time-variant model of Gaur et al. (2021). The paper gives no sizes, so these are ours."""

from pydantic import Field
from torch import Tensor, nn

from curate.modeling.models.neural.batches import Batch, Output
from curate.modeling.models.neural.inputs import NeuralSettings
from curate.modeling.models.neural.layers import masked_max
from curate.modeling.models.neural.model import Shape, WordModel


class TvarMSettings(NeuralSettings):
    hidden: int = Field(default=32, ge=1)
    post_filters: int = Field(default=32, ge=1)
    max_words: int = Field(default=200, ge=1, description="The words of a post that the LSTM reads.")
    learning_rate: float = Field(default=3e-3, gt=0)


class TvarM(WordModel):
    """Where posts have labels, they teach the LSTM. Where they have none, the author's label alone does."""

    Settings = TvarMSettings
    summary = (
        "A word LSTM gives each post's level, and a CNN over those gives the author's (Gaur et al. 2021)."
    )
    multitask = True

    def network(self, shape: Shape) -> nn.Module:
        return Network(shape, self.settings)

    def learns_symptoms(self) -> bool:
        return False


class Network(nn.Module):
    def __init__(self, shape: Shape, settings: TvarMSettings) -> None:
        super().__init__()
        self.max_words, self.symptoms = settings.max_words, shape.post_labels - shape.levels
        self.lstm = nn.LSTM(shape.word_width, settings.hidden, batch_first=True)
        self.dropout = nn.Dropout(settings.dropout)
        self.post_level = nn.Linear(settings.hidden, shape.levels)
        self.convolution = nn.Conv1d(shape.levels, settings.post_filters, 3, padding=1)
        self.risk = nn.Linear(settings.post_filters, shape.levels)

    def forward(self, batch: Batch) -> Output:
        def read(words: Tensor, mask: Tensor) -> Tensor:
            return masked_max(self.lstm(nn.functional.embedding(words, batch.table))[0], mask)

        logits = self.post_level(self.dropout(batch.each_post(read, self.max_words)))[batch.slots]
        chances = logits.softmax(dim=-1) * batch.mask[..., None]
        pooled = masked_max(self.convolution(chances.transpose(1, 2)).transpose(1, 2), batch.mask)
        return Output(self.risk(pooled.relu()), nn.functional.pad(logits, (self.symptoms, 0)))
