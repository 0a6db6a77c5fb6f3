"""What a measurement finds. `Agreement.model_dump()` is the document that `--json` prints."""

from pydantic import Field

from curate.curation.agreement.settings import Measurement
from curate.schemas import Model, Unit


class Coefficient(Model):
    """An estimate and its 95% interval. Whatever is undefined is None, and `reason` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


class Group(Model):
    """Agreement among some of the raters, on the items that two or more of them rated."""

    raters: tuple[str, ...]
    items: int
    coefficients: dict[str, Coefficient]


class LevelAgreement(Model):
    """How well the raters tell one level from all the others."""

    level: str
    ratings: int
    alpha: Coefficient
    specific: Coefficient = Field(description="The chance that another rater agrees when one chooses it.")
    section: str | None = Field(description="Where the codebook defines it.")


class Confusion(Model):
    """Two answers that were given to the same items."""

    levels: tuple[str, str]
    items: int
    share: float = Field(description="Its share of all the disagreement.")
    sections: tuple[str, ...]


class Coincidences(Model):
    """Krippendorff's coincidence matrix, for the commonest answers."""

    levels: tuple[str, ...]
    counts: tuple[tuple[float, ...], ...]


class RaterProfile(Model):
    """One rater, against the other raters of the same items."""

    rater: str
    ratings: int
    agreement: float | None = Field(description="The share of the others who gave the same answer.")
    bias: Coefficient = Field(description="Levels above the others; without an order, excess of `favours`.")
    favours: str | None = Field(description="The answer that they most overuse.")
    gold_items: int
    gold_accuracy: Coefficient
    drift: Coefficient = Field(description="Agreement in the later half of their work, less the earlier.")
    timeline: tuple[float, ...] = Field(description="Agreement in each quarter of their work.")
    alpha_without: Coefficient


class Dispute(Model):
    """An item on which the raters were far apart."""

    item: str
    distance: float = Field(description="The mean distance between two of its ratings, from 0 to 1.")
    votes: dict[str, int]


class Validation(Model):
    """Experts against the team's labels, which count as one more rater."""

    labels: str = Field(description="What the team's labels are: final, or the annotators' majority.")
    items: int
    alpha: Coefficient
    pairs: tuple[Group, ...]


class Change(Model):
    """Alpha against that of the round before."""

    previous: Coefficient
    difference: Coefficient


class Suspect(Model):
    """A final label that a model confidently contradicts."""

    item: str
    label: str
    predicted: str
    p_label: float
    p_predicted: float


class Suspects(Model):
    """The final labels that deserve a second look, the most doubtful first."""

    checked: int
    found: int
    items: tuple[Suspect, ...]


class QuestionAgreement(Model):
    """Everything measured for one question, asked of one unit."""

    unit: Unit
    level: Measurement
    items: int = Field(description="Items with any rating.")
    compared: int = Field(description="Items with two or more ratings.")
    ratings: int
    resampled: str = Field(description="What the intervals resample: authors or items.")
    coefficients: dict[str, Coefficient]
    pairs: tuple[Group, ...] = ()
    growing_groups: tuple[Group, ...] = ()
    validation: Validation | None = None
    levels: tuple[LevelAgreement, ...] = ()
    confusions: tuple[Confusion, ...] = ()
    coincidences: Coincidences | None = None
    raters: tuple[RaterProfile, ...] = ()
    disputed: tuple[Dispute, ...] = ()
    change: Change | None = None
    more_items: int | None = Field(default=None, description="To narrow alpha's interval to `width`.")
    suspects: Suspects | None = None
    notes: tuple[str, ...] = Field(default=(), description="What a reader of the figures must know.")
    advice: tuple[str, ...] = Field(default=(), description="What to do next.")

    @property
    def alpha(self) -> Coefficient:
        """Krippendorff's alpha at the question's own level of measurement."""
        return self.coefficients["alpha"]


class Agreement(Model):
    """Agreement on each question."""

    questions: dict[str, QuestionAgreement]
    round: str | None = None
    previous_round: str | None = None
    resamples: int
    seed: int
    width: float
    notes: tuple[str, ...] = ()

    def shortfalls(self, threshold: float) -> list[str]:
        """Each alpha that its interval does not show to reach `threshold`. An undefined one falls short."""
        alphas = {name: question.alpha for name, question in self.questions.items()}
        for name, question in self.questions.items():
            if question.validation:
                alphas[f"{name}, experts and team"] = question.validation.alpha
        return [
            f"{name}: {alpha.reason}" if alpha.low is None else f"{name}: the lower end is {alpha.low:.3f}."
            for name, alpha in alphas.items()
            if alpha.low is None or not alpha.low >= threshold
        ]
