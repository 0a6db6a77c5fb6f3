"""Measuring agreement on every question of a table of ratings."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from curate.curation.agreement import advice, disagreement, groups, raters
from curate.curation.agreement.coded import Coded
from curate.curation.agreement.final import majority, suspects, validate, with_team
from curate.curation.agreement.repeats import drop_repeats
from curate.curation.agreement.results import Agreement, QuestionAgreement
from curate.curation.agreement.scale import Scale
from curate.curation.agreement.settings import AgreementSettings
from curate.curation.predictions import Predictions
from curate.curation.tables import as_text, parse_times, parse_values
from curate.schemas import CurateError, Question, Scheme, Unit, shown, some

_REQUIRED = ("item", "rater", "question", "value")


def measure_agreement(
    ratings: pd.DataFrame,
    scheme: Scheme | Sequence[Question],
    settings: AgreementSettings | None = None,
    *,
    final: pd.DataFrame | None = None,
    previous: pd.DataFrame | None = None,
    predictions: Predictions | None = None,
) -> Agreement:
    """Coefficients with intervals for each question, and what to do about them.

    `ratings` has the columns item, rater, question and value, and any of unit, author, rated_at, role
    ("expert" marks one) and gold (the item's known answer). `final` holds the team's final labels, to check
    against experts and `predictions`; without it the annotators' majority stands in. `previous` holds the
    ratings of the round before. A question asked of both posts and authors is measured apart for each, and the
    authors' is named `author_QUESTION`.
    """
    settings = settings or AgreementSettings()
    questions = scheme.questions if isinstance(scheme, Scheme) else tuple(scheme)
    ratings = _checked(ratings, _REQUIRED)
    final = None if final is None else _checked(final, ("item", "question", "value"))
    previous = None if previous is None else _checked(previous, _REQUIRED)
    _check_names(ratings, questions, settings)

    asked = {
        (question.name, unit): (question, rows)
        for question in questions
        for unit in question.units
        if (rows := _answers(ratings, question, unit)) is not None
    }
    predicted = (
        predictions.answers([(q, unit) for (_, unit), (q, _) in asked.items()]) if predictions else None
    )
    found = {}
    for (name, unit), (question, rows) in asked.items():
        labels = _answers(final, question, unit)
        if labels is not None:
            labels = labels.drop_duplicates(["item", "value"])
            if len(twice := labels.index[labels["item"].duplicated(keep=False)]):
                raise CurateError(
                    f"In the final labels, rows {some(twice)} give one item two labels for '{name}'."
                )
        found[f"author_{name}" if unit == "author" and "post" in question.units else name] = _measure(
            rows,
            question,
            unit,
            settings,
            labels=None if labels is None else labels.set_index("item")["value"],
            previous=_answers(previous, question, unit),
            predictions=predictions if predicted == (name, unit) else None,
        )
    if not any(one.compared or any(r.gold_items for r in one.raters) for one in found.values()):
        cause = "There is only one rater" if ratings["rater"].nunique() == 1 else "No item was rated twice"
        raise CurateError(
            f"{cause}. Agreement needs items that two or more raters have rated, under the same id."
        )
    return Agreement(questions=found, resamples=settings.resamples, seed=settings.seed, width=settings.width)


def _checked(table: pd.DataFrame, required: Sequence[str]) -> pd.DataFrame:
    if missing := [name for name in required if name not in table]:
        raise CurateError(f"The table needs the columns {', '.join(required)}, and lacks {some(missing)}.")
    table = table[table["value"].notna()]
    table = table.assign(
        **{name: as_text(table[name]) for name in ("item", "rater", "author") if name in table}
    )
    for name in required:
        if (blank := table[name].isna()).any():
            raise CurateError(f"Rows {some(table.index[blank])} have an answer and no {name}. Fill it in.")
    if "rated_at" in table:
        table = table.assign(rated_at=parse_times(table["rated_at"], source="The ratings"))
    return table


def _check_names(ratings: pd.DataFrame, questions: Sequence[Question], settings: AgreementSettings) -> None:
    known = [question.name for question in questions]
    if unknown := sorted({*ratings["question"].unique(), *settings.levels} - set(known)):
        raise CurateError(
            f"There is no question {shown(unknown[0])}. The questions are {some(known, most=12)}."
        )
    if absent := sorted(set(settings.experts) - set(ratings["rater"].unique())):
        present = some(map(shown, sorted(ratings["rater"].unique())), most=12)
        raise CurateError(f"The expert {shown(absent[0])} has no rating. The raters are {present}.")
    for question in questions if "unit" in ratings else ():
        if ((ratings["question"] == question.name) & ~ratings["unit"].isin(question.units)).any():
            raise CurateError(
                f"The unit of '{question.name}' must be {' or '.join(question.units)} in every row."
            )


def _answers(table: pd.DataFrame | None, question: Question, unit: Unit) -> pd.DataFrame | None:
    """The rows that answer a question about a unit, with each answer in its stored form."""
    if table is None:
        return None
    units = table["unit"] == unit if "unit" in table else unit == question.units[0]
    rows = table[(table["question"] == question.name) & units]
    rows = rows.assign(**{name: _stored(rows[name], question) for name in ("value", "gold") if name in rows})
    rows = rows[rows["value"].notna()]
    if unit == "author" and question.kind != "set" and not rows["value"].isin(question.scale).all():
        raise CurateError(f"An author has an answer to '{question.name}' that only a post may have.")
    return rows if len(rows) else None


def _stored(values: pd.Series, question: Question) -> pd.Series:
    if all(isinstance(value, str) and question.parse(value) == value for value in values.dropna().unique()):
        return values.astype("str")
    if question.kind == "set":
        values = values.mask(values == "", "[]")
    return parse_values(values, question, source="The ratings")


def _measure(
    ratings: pd.DataFrame,
    question: Question,
    unit: Unit,
    settings: AgreementSettings,
    *,
    labels: pd.Series | None,
    previous: pd.DataFrame | None,
    predictions: Predictions | None,
) -> QuestionAgreement:
    def scale_of(rows: pd.DataFrame) -> Scale:
        return Scale.of(question, unit, settings.levels.get(question.name), rows["value"].unique())

    ratings, gold, notes = _usable(ratings, question, settings)
    extra: dict[str, Any] = {}
    expert = ratings["rater"].isin(settings.experts) | (
        ratings["role"] == "expert" if "role" in ratings else False
    )
    source = "the final labels"
    if labels is None and (expert.any() or predictions):
        source, labels = "the annotators' majority", majority(ratings[~expert])
        notes.append(
            "With no final labels, the annotators' majority stands in for them, and ties are left out."
        )
    if labels is not None and expert.any():
        panel = with_team(ratings[expert], labels)
        if unlabelled := ratings["item"][expert].nunique() - panel["item"].nunique():
            notes.append(
                f"{unlabelled:,} of the experts' items have no label from the team and are not compared with it. "
                "If they are the disputed ones, that flatters the team: settle them first."
            )
        if len(panel):
            extra["validation"] = validate(panel, scale_of(panel), source, settings)
            if expert.all() and not ratings["item"].duplicated().any():
                ratings = panel
                notes.append("No item has two experts, so the team's labels count as the second rater.")
    if labels is not None and predictions:
        extra["suspects"] = suspects(labels, predictions.of(question, labels.index), settings.top)

    coded = Coded.of(ratings, scale_of(ratings))
    coefficients, pairs = groups.overall(coded, settings), groups.pairs(coded, settings)
    if len(coded.raters) == 2 and pairs:
        coefficients |= {name: found for name, found in pairs[0].coefficients.items() if "cohen" in name}
    if previous is not None:
        previous = _usable(previous, question, settings)[0]
        before = groups.alpha_of(Coded.of(previous, scale_of(previous)), settings)
        extra["change"] = advice.change(coefficients["alpha"], before)
    found = QuestionAgreement(
        unit=unit,
        level=coded.scale.level,
        items=len(coded.items),
        compared=coded.compared,
        ratings=len(ratings),
        resampled="items" if coded.author is None and unit == "post" else "authors",
        coefficients=coefficients,
        pairs=pairs,
        growing_groups=groups.growing_groups(coded, pairs, settings),
        levels=disagreement.by_level(coded, question, unit, settings),
        confusions=disagreement.confusions(coded, question),
        coincidences=disagreement.coincidences(coded),
        raters=raters.profiles(coded, gold),
        disputed=disagreement.disputed(coded, settings.top),
        more_items=advice.more_items(coefficients["alpha"], coded.compared, settings.width),
        notes=(*notes, *_limits(coded)),
        **extra,
    )
    return found.model_copy(update={"advice": tuple(advice.advise(found, settings.width))})


def _usable(
    ratings: pd.DataFrame, question: Question, settings: AgreementSettings
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The ratings to measure, those of gold items, and notes on what was left out."""
    ratings, note = drop_repeats(ratings, settings.repeats, question.name)
    notes = [note] if note else []
    if "gold" not in ratings:
        return ratings, ratings.iloc[:0], notes
    ratings = ratings.assign(gold=ratings.groupby("item")["gold"].transform("first"))
    gold = ratings[ratings["gold"].notna()]
    if 0 < (items := gold["item"].nunique()) < ratings["item"].nunique() / 2:
        # Gold that is mixed in was picked for being clear, and everyone rates it: it would flatter alpha.
        notes.append(f"{items:,} gold item(s) count towards accuracy on gold, and towards nothing else.")
        ratings = ratings[ratings["gold"].isna()]
    return ratings, gold, notes


def _limits(coded: Coded) -> Iterator[str]:
    off = coded.answer >= coded.scale.size
    if off.any():
        names = " and ".join(f"'{name}'" for name in coded.scale.answers[coded.scale.size :])
        split = len(set(coded.item[off]) & set(coded.item[~off]))
        yield (
            f"{off.sum():,} rating(s) of {names} are off the scale, so coefficients that use the order leave them "
            f"out. On {split:,} item(s) another rater chose a level; nominal alpha counts that disagreement."
        )
    if len(coded.raters) > groups.MAX_PAIRED_RATERS:
        yield f"Pairs are measured among the {groups.MAX_PAIRED_RATERS} raters with the most ratings."
