"""Measuring what is on disk: files of ratings, or a round of a study."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from curate.curation.agreement.measure import measure_agreement
from curate.curation.agreement.read import RatingsOptions, levels_for, read_ratings, resolve
from curate.curation.agreement.results import Agreement, Dispute, QuestionAgreement, Suspect
from curate.curation.agreement.settings import AgreementSettings
from curate.curation.predictions import Predictions
from curate.schemas import CurateError, some

if TYPE_CHECKING:
    from curate.curation.study import Study


def measure_files(
    paths: Sequence[str | Path],
    options: RatingsOptions | None = None,
    settings: AgreementSettings | None = None,
    *,
    final: str | Path | None = None,
    previous: Sequence[str | Path] = (),
    predictions: str | Path | None = None,
) -> Agreement:
    """Measure tables or exports of ratings. `final`, `previous` and `predictions` are files too."""
    settings = settings or AgreementSettings()
    read = read_ratings(paths, options, previous=previous, final=final)
    predicted = Predictions.read(predictions) if predictions else None
    try:
        found = measure_agreement(
            read.ratings,
            read.questions,
            settings.model_copy(update={"levels": read.levels | settings.levels}),
            final=read.final,
            previous=read.previous,
            predictions=predicted,
        )
    except CurateError as error:
        raise CurateError(f"{some([*paths, *previous])}: {error}") from None
    before = some(Path(path).name for path in previous) or None
    questions = {name: _renamed(question, read.aliases) for name, question in found.questions.items()}
    return found.model_copy(
        update={"questions": questions, "notes": tuple(read.notes), "previous_round": before}
    )


def _renamed(found: QuestionAgreement, aliases: dict[str, str]) -> QuestionAgreement:
    def listed(rows: Sequence[Dispute | Suspect]) -> tuple[Dispute | Suspect, ...]:
        return tuple(row.model_copy(update={"item": aliases.get(row.item, row.item)}) for row in rows)

    suspects = found.suspects and found.suspects.model_copy(update={"items": listed(found.suspects.items)})
    return found.model_copy(update={"disputed": listed(found.disputed), "suspects": suspects})


def measure_round(
    study: "Study",
    round: str | None = None,
    settings: AgreementSettings | None = None,
    *,
    questions: Sequence[str] = (),
    predictions: str | Path | None = None,
) -> Agreement:
    """Measure a round, by default the latest that has ratings and is no adjudication.

    It is compared with the round before: an expert round with the last expert round, any other with the team's.
    """
    from curate.curation import rounds

    settings, ratings = settings or AgreementSettings(), rounds.round_ratings(study)
    rated = set(ratings["round"].unique())
    measurable = [
        one for one in rounds.list_rounds(study) if one.name in rated and one.kind != "adjudication"
    ]
    if round is None and not measurable:
        raise CurateError(
            "No round has ratings yet. Fetch them with `curate pull`, or name a FILE of ratings."
        )
    chosen = measurable[-1] if round is None else rounds.find_round(study, round)
    if chosen.kind == "adjudication":
        raise CurateError(
            f"'{chosen.name}' settles disputes with the votes in view, so it shows no agreement."
        )
    if chosen not in measurable:
        raise CurateError(f"The round '{chosen.name}' has no ratings yet. Fetch them with `curate pull`.")

    names = [question.name for question in chosen.scheme.questions]
    asked = [chosen.scheme.question(name) for name in resolve(dict.fromkeys(questions or names), names)]
    ratings = ratings[ratings["question"].isin([question.name for question in asked])]
    validating = chosen.kind == "expert"
    if not validating:
        # Elsewhere an expert's vote is part of the team's label, and cannot validate it.
        ratings = ratings.drop(columns="role")
    earlier = [one for one in measurable[: measurable.index(chosen)] if (one.kind == "expert") == validating]
    before = earlier[-1] if earlier else None
    previous = None
    if before is not None:
        alike = [
            q.name
            for q in asked
            for old in before.scheme.questions
            if (old.name, old.names) == (q.name, q.names)
        ]
        previous = ratings[(ratings["round"] == before.name) & ratings["question"].isin(alike)]

    found = measure_agreement(
        ratings[ratings["round"] == chosen.name],
        asked,
        settings.model_copy(update={"levels": levels_for(asked, resolve(settings.levels, names))}),
        final=rounds.final_labels(study) if validating or predictions or settings.experts else None,
        previous=previous,
        predictions=Predictions.read(predictions) if predictions else None,
    )
    notes = ["The raters saw a model's suggestions, which can raise agreement."] * chosen.suggestions
    if waiting := int(rounds.round_assignments(study, chosen.name)["state"].isin(["planned", "open"]).sum()):
        notes.append(f"The round is unfinished: {waiting:,} assignment(s) have no answer yet.")
    return found.model_copy(
        update={"round": chosen.name, "previous_round": before and before.name, "notes": tuple(notes)}
    )
