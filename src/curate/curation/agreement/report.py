"""An `Agreement` as the tables and plots of a report: for a terminal, a paper or the page."""

from collections.abc import Iterator, Sequence
from functools import partial

from curate.curation.agreement import plots
from curate.curation.agreement.advice import RELIABLE, TENTATIVE, answer_name
from curate.curation.agreement.final import TEAM
from curate.curation.agreement.results import Agreement, Coefficient, Group, QuestionAgreement, Validation
from curate.curation.agreement.scale import ORDERED
from curate.curation.report import Block, Plot, Report, Section, Table, Text, interval

MAX_ROWS = 30  # A longer table shows its worst rows. The JSON document has them all.
_MOST_LINES = 8
_NAMES = {
    **{f"alpha_{m}": f"Alpha, {m}" for m in ("nominal", "ordinal", "interval", "ratio")},
    "alpha": "Alpha",
    "alpha_masi": "Alpha, MASI",
    "alpha_jaccard": "Alpha, Jaccard",
    "cohen_kappa": "Cohen's kappa",
    **{f"cohen_kappa_{m}": f"Cohen's kappa, {m}" for m in ("linear", "quadratic")},
    "fleiss_kappa": "Fleiss' kappa",
    "fleiss_kappa_quadratic": "Fleiss' kappa, quadratic",
    "gwet_ac1": "Gwet's AC1",
    **{f"gwet_ac2_{m}": f"Gwet's AC2, {m}" for m in ("linear", "quadratic", "ordinal")},
    "percent_agreement": "Percent agreement",
}
_PAIR_COLUMNS = {
    "cohen_kappa": "Cohen's kappa",
    "cohen_kappa_linear": "Linear",
    "cohen_kappa_quadratic": "Quadratic",
    "alpha": "Alpha",
}


def agreement_report(found: Agreement, *, synthetic: bool = False) -> Report:
    """The summary and what to do next, and then a section for each question."""
    alphas = {name: question.alpha for name, question in found.questions.items()}
    marks = f"The dotted lines are the usual bounds of {TENTATIVE} and {RELIABLE}."
    summary: list[Block] = [summary_table(found)]
    if len(alphas) > 1:
        summary.append(Plot("Alpha for each question", partial(plots.intervals, alphas), marks))
    summary += [Text(note, "warning") for note in found.notes]
    for note in dict.fromkeys(note for question in found.questions.values() for note in question.notes):
        names = ", ".join(name for name, question in found.questions.items() if note in question.notes)
        summary.append(Text(f"{names}: {note}", "warning"))
    steps = [
        Text(f"{name}: {question.advice[0]}", points=question.advice[1:])
        for name, question in found.questions.items()
        if question.advice
    ]
    return Report(
        title=f"Agreement in the round '{found.round}'" if found.round else "Agreement",
        summary=f"Brackets hold 95% intervals, from {found.resamples:,} resamples with seed {found.seed}.",
        synthetic=synthetic,
        sections=[
            Section("Summary", summary),
            Section("What to do next", steps),
            *(Section(name, list(_blocks(name, question))) for name, question in found.questions.items()),
        ],
    )


def summary_table(found: Agreement) -> Table:
    """A row for each question: alpha, with percent agreement and AC1 beside it."""
    questions = found.questions.values()
    columns: dict[str, Sequence[object]] = {
        "Question": list(found.questions),
        "Level": [one.level for one in questions],
        "Items": [one.compared for one in questions],
        "Raters": [len(one.raters) for one in questions],
        "Alpha": [_shown(one.alpha) for one in questions],
        "Agreement": [one.coefficients["percent_agreement"].value for one in questions],
        "AC1": [one.coefficients["gwet_ac1"].value for one in questions],
    }
    note = "Items are those with two or more ratings."
    if any(one.validation for one in questions):
        columns["Experts and team"] = [one.validation and _shown(one.validation.alpha) for one in questions]
    if any(one.change for one in questions):
        columns["Change"] = [one.change and _shown(one.change.difference) for one in questions]
        note += f" Change is in alpha, since {found.previous_round or 'the round before'}."
    return Table("Agreement on each question", list(columns), list(zip(*columns.values(), strict=True)), note)


def _shown(found: Coefficient, digits: int = 3) -> str:
    return "undefined" if found.value is None else interval(found.value, found.low, found.high, digits=digits)


def _reasons(found: Sequence[Coefficient]) -> str:
    return " ".join(dict.fromkeys(one.reason for one in found if one.reason))


def _blocks(name: str, found: QuestionAgreement) -> Iterator[Block]:
    named = {_NAMES[key]: one for key, one in found.coefficients.items() if key != "alpha"}
    note = f"{found.ratings:,} ratings of {found.items:,} items. The intervals resample {found.resampled}."
    rows = [[key, _shown(one)] for key, one in named.items()]
    yield Table(
        f"{name}: coefficients",
        ["Coefficient", "Value"],
        rows,
        f"{note} {_reasons([*named.values()])}".strip(),
    )
    if found.compared:
        yield Plot(f"{name}: coefficients and their intervals", partial(plots.intervals, named, marks=[0, 1]))
    if found.validation:
        yield from _validation(name, found.validation)
    if len(found.pairs) > 1:
        yield _pairs(f"{name}: each pair of raters", found.pairs)
        yield Plot(f"{name}: alpha in each pair", partial(plots.pair_map, found.pairs))
    if found.growing_groups:
        yield Table(
            f"{name}: a growing group",
            ["Group", "Items", "Alpha"],
            [
                [
                    f"+ {group.raters[-1]}" if at else " and ".join(group.raters),
                    group.items,
                    _shown(group.coefficients["alpha"]),
                ]
                for at, group in enumerate(found.growing_groups)
            ],
            f"{found.growing_groups[0].raters[0]} has the highest mean alpha in pairs.",
        )
    yield from _levels(name, found)
    yield from _raters(name, found)
    yield from _items(name, found)


def _pairs(title: str, pairs: Sequence[Group]) -> Table:
    columns = [key for key in _PAIR_COLUMNS if key in pairs[0].coefficients]
    note = _reasons([one for pair in pairs for one in pair.coefficients.values()])
    if len(pairs) > MAX_ROWS:
        note = f"The {MAX_ROWS} of {len(pairs):,} pairs whose alpha is most surely low. {note}"
        pairs = sorted(
            pairs, key=lambda pair: 2 if (high := pair.coefficients["alpha"].high) is None else high
        )
    rows = [
        [", ".join(pair.raters), pair.items, *(_shown(pair.coefficients[key], 2) for key in columns)]
        for pair in pairs[:MAX_ROWS]
    ]
    return Table(title, ["Raters", "Items", *map(_PAIR_COLUMNS.get, columns, columns)], rows, note.strip())


def _validation(name: str, found: Validation) -> Iterator[Block]:
    table = _pairs(f"{name}: experts against the team", found.pairs)
    note = (
        f"{TEAM} is {found.labels}. Alpha among them all, on {found.items:,} items, is {_shown(found.alpha)}."
    )
    yield Table(table.title, table.header, table.rows, f"{note} {table.note}".strip())


def _levels(name: str, found: QuestionAgreement) -> Iterator[Block]:
    if found.levels and found.compared:
        yield Table(
            f"{name}: each level against the rest",
            ["Level", "Ratings", "Alpha", "Specific agreement"],
            [[one.level, one.ratings, _shown(one.alpha, 2), _shown(one.specific, 2)] for one in found.levels],
            "Specific agreement is the chance that a second rater chooses the level when one does. "
            + _reasons([one.alpha for one in found.levels]),
        )
        yield Plot(
            f"{name}: alpha for each level",
            partial(plots.intervals, {x.level: x.alpha for x in found.levels}),
        )
    if found.confusions and found.coincidences:
        cited = any(one.sections for one in found.confusions)
        rows = [
            [
                " / ".join(map(answer_name, one.levels)),
                one.items,
                f"{one.share:.0%}",
                "; ".join(one.sections),
            ][: 3 + cited]
            for one in found.confusions
        ]
        header = ["Answers", "Items", "Of all disagreement", "Codebook"][: 3 + cited]
        yield Table(f"{name}: the most confused answers", header, rows)
        note = "When one rater gave the row's answer, the share of the others who gave the column's."
        yield Plot(
            f"{name}: what the others answered", partial(plots.confusion_map, found.coincidences), note
        )


def _raters(name: str, found: QuestionAgreement) -> Iterator[Block]:
    raters, notes = found.raters, []
    if len(raters) > MAX_ROWS:
        notes.append(f"The {MAX_ROWS} of {len(raters):,} raters without whom alpha would be highest.")
        raters = tuple(sorted(raters, key=lambda rater: -(rater.alpha_without.value or 0))[:MAX_ROWS])
    columns: dict[str, Sequence[object]] = {
        "Rater": [rater.rater for rater in raters],
        "Ratings": [rater.ratings for rater in raters],
        "Agreement": [rater.agreement for rater in raters],
        "Overuses": [None if rater.favours is None else answer_name(rater.favours) for rater in raters],
        "Bias": [_shown(rater.bias, 2) for rater in raters],
    }
    if found.level in ORDERED:
        meaning = "How far above the other raters of the same items they rate."
    else:
        meaning = "How much more often than the other raters of the same items they give the answer that they overuse."
    notes.append(f"Bias: {meaning[0].lower()}{meaning[1:]}")
    if any(rater.gold_items for rater in raters):
        columns["Gold"] = [
            f"{_shown(r.gold_accuracy, 2)} of {r.gold_items:,}" if r.gold_items else None for r in raters
        ]
    if timed := [rater for rater in raters if rater.timeline]:
        columns["Drift"] = [_shown(rater.drift, 2) if rater.timeline else None for rater in raters]
        notes.append("Drift: their agreement in the later half of their work, less that in the earlier.")
    if len(raters) > 2:
        columns["Alpha without"] = [_shown(rater.alpha_without, 2) for rater in raters]
    yield Table(
        f"{name}: each rater", list(columns), list(zip(*columns.values(), strict=True)), " ".join(notes), 2
    )
    if found.compared:
        yield Plot(
            f"{name}: bias", partial(plots.intervals, {r.rater: r.bias for r in raters}, marks=[0]), meaning
        )
    if timed:
        timed = sorted(timed, key=lambda rater: rater.drift.value or 0)[:_MOST_LINES]
        yield Plot(f"{name}: agreement over time", partial(plots.timelines, timed))


def _items(name: str, found: QuestionAgreement) -> Iterator[Block]:
    if found.disputed:
        yield Table(
            f"{name}: the most disputed items",
            ["Item", "Distance", "Votes"],
            [
                [
                    one.item,
                    one.distance,
                    ", ".join(f"{answer_name(answer)} ({n})" for answer, n in one.votes.items()),
                ]
                for one in found.disputed
            ],
            digits=2,
        )
    if found.suspects:
        yield Table(
            f"{name}: suspect labels",
            ["Item", "Label", "Its probability", "Predicted", "Its probability"],
            [
                [one.item, one.label, one.p_label, one.predicted, one.p_predicted]
                for one in found.suspects.items
            ],
            f"The model confidently contradicts {found.suspects.found:,} of {found.suspects.checked:,} labels. "
            "A model that was trained on these items will have learnt their errors.",
            digits=2,
        )
