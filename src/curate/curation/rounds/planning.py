"""Planning a round, and freezing it in the ledger."""

import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, Final, Literal

import numpy as np
import pandas as pd

from curate.curation.ledger import Ledger, open_ledger
from curate.curation.rounds.allocation import Dealer, spread
from curate.curation.rounds.form import build_form
from curate.curation.rounds.labels import dropped_in, settle, severe_levels
from curate.curation.rounds.ratings_table import ratings_of
from curate.curation.rounds.records import (
    LABEL_KEY,
    Round,
    RoundKind,
    answers_in,
    assignments_in,
    find_person,
    people,
    rounds_in,
)
from curate.curation.rounds.selection import Selection, draw, narrow, rankings
from curate.curation.study import Study
from curate.curation.tables import among, read_table
from curate.guidelines import codebook, codebook_version
from curate.schemas import CurateError, TableOptions, Unit

CALIBRATION_POSTS: Final = 30
VALIDATION_AUTHORS: Final = 25  # as in Lee et al. (2023)
CONTEXT: Final = 5


def plan_round(
    study: Study,
    selection: Selection | None = None,
    *,
    kind: Literal["calibration", "main", "expert"] = "main",
    name: str | None = None,
    raters: Sequence[str] = (),
    overlap: float | None = None,
    gold: Path | pd.DataFrame | int | None = None,
    predictions: Path | pd.DataFrame | None = None,
    suggest: bool = False,
    context: int = CONTEXT,
    seed: int = 0,
    options: TableOptions | None = None,
) -> Round:
    """Choose items, share them out and freeze the plan.

    By default a main round gives two annotators each item that no main round has had, a calibration round gives
    everyone 30 posts, and an expert round gives every expert 25 authors whom the team has labelled. An overlap
    of 1.2 gives a fifth of the items to a second person. `gold` is a table of known answers, or a number of
    settled posts to use as such; everyone gets them. `predictions` serve ranking and spreading out severe
    posts, and are shown only with `suggest`.
    """
    selection, options, rng = selection or Selection(), options or TableOptions(), np.random.default_rng(seed)
    if not (selection.sample or selection.authors or selection.items is not None or selection.again):
        sizes: dict[str, Any] = {
            "calibration": {"sample": CALIBRATION_POSTS},
            "expert": {"authors": VALIDATION_AUTHORS},
        }
        selection = replace(selection, **sizes.get(kind, {}))
    raters = choose_raters(study, raters, experts=kind == "expert")
    overlap = overlap or (min(2, len(raters)) if kind == "main" else len(raters))
    if not 1 <= overlap <= len(raters):
        raise CurateError(f"The overlap must be from 1 to {len(raters)}, the number of people in the round.")
    if suggest and predictions is None:
        raise CurateError("Suggestions come from a model's predictions. Add --predictions FILE.")

    with open_ledger(study, write=True) as ledger:
        labels, _ = settle(ledger, study.scheme)
        posts = study.posts()
        posts = posts[(posts["text"].fillna("") != "") & ~posts["id"].isin(dropped_in(ledger, labels))]
        posts = posts[~posts["author"].isin(study.withdrawn())]
        predicted = None if predictions is None else rankings(predictions, study.scheme, options)
        if (
            predicted is not None
            and not (predicted.index.isin(posts["id"]) | predicted.index.isin(posts["author"])).any()
        ):
            raise CurateError(
                "No prediction is of this study's posts or authors. Predict on its posts.parquet."
            )
        items = _choose(study, posts, selection, _allowed(ledger, labels, selection, kind), predicted, rng)
        known = _gold(study, gold, posts, labels, options, rng)
        golden = _items(
            posts, known.loc[known["unit"] == "post", "item"], known.loc[known["unit"] == "author", "item"]
        )
        items = pd.concat([golden.assign(gold=True), items.assign(gold=False)]).drop_duplicates(
            ["unit", "item"]
        )

        hints = [answers_in(ledger), labels, known]
        givens = [known.assign(kind="gold")]
        if predicted is not None:
            suggested = items.assign(
                question=study.scheme.risk.name, value=items["item"].map(predicted["label"])
            )
            hints.append(suggested)
            if suggest:
                givens.append(_suggestions(study, suggested))
        items["severe"] = items["item"].isin(severe_items(study, hints))
        plan = freeze(
            ledger,
            study,
            kind,
            name,
            items["unit"].unique(),
            raters=raters,
            overlap=overlap,
            selection=selection.describe(),
            seed=seed,
            context=context,
            suggestions=suggest,
        )
        assign(ledger, study, plan.name, _share(items, raters, overlap, rng), rng)
        add_givens(ledger, plan.name, pd.concat(givens))
    return plan


def choose_raters(study: Study, named: Sequence[str], *, experts: bool) -> tuple[str, ...]:
    """The people named, or else all the study's experts or annotators."""
    everyone = study.settings.experts if experts else study.settings.annotators
    if not (named or everyone):
        raise CurateError(
            f"The study has no {'experts' if experts else 'annotators'}. List them in study.toml."
        )
    return tuple(dict.fromkeys(find_person(study, name) for name in named or everyone))


def _allowed(ledger: Ledger, labels: pd.DataFrame, selection: Selection, kind: str) -> tuple[set[str], bool]:
    """A set of items, and whether the round must keep to it or keep off it."""
    if selection.unlabelled:
        return set(labels.loc[labels["reason"] != "no votes", "item"]), False
    if selection.again or selection.items is not None or kind == "calibration":
        return set(), False
    if kind == "expert":
        return set(labels["item"]), not labels.empty
    work = assignments_in(ledger)
    main = [name for name, one in rounds_in(ledger).items() if one.kind == "main"]
    return set(work.loc[work["round"].isin(main) & (work["state"] != "closed"), "item"]), False


def _choose(
    study: Study,
    posts: pd.DataFrame,
    selection: Selection,
    allowed: tuple[set[str], bool],
    predicted: pd.DataFrame | None,
    rng: np.random.Generator,
) -> pd.DataFrame:
    ask = selection.ask or ("posts" if selection.sample and study.scheme.asked_of("post") else "both")
    posts = narrow(posts, selection)
    listed, inside = allowed
    as_post = (among(posts["id"], listed) == inside) & (
        ask != "authors" and bool(study.scheme.asked_of("post"))
    )
    as_author = (among(posts["author"], listed) == inside) & posts["author"].notna()
    as_author &= ask != "posts" and bool(study.scheme.asked_of("author"))
    if not (as_post | as_author).any():
        raise CurateError(
            "There is nothing to put in this round. Check the selection, or add --all to take items that an "
            "earlier round had."
        )
    drawn = posts.index.isin(draw(posts[as_post | as_author], selection, predicted, rng).index)
    return _items(posts, posts.loc[drawn & as_post, "id"], posts.loc[drawn & as_author, "author"])


def _items(posts: pd.DataFrame, ids: pd.Series, authors: pd.Series) -> pd.DataFrame:
    chosen, authors = posts[among(posts["id"], ids)], authors.drop_duplicates()
    return pd.concat(
        [
            pd.DataFrame({"unit": "post", "item": chosen["id"], "author": chosen["author"]}),
            pd.DataFrame({"unit": "author", "item": authors, "author": authors}),
        ],
        ignore_index=True,
    ).astype("str")


def _gold(
    study: Study,
    gold: Path | pd.DataFrame | int | None,
    posts: pd.DataFrame,
    labels: pd.DataFrame,
    options: TableOptions,
    rng: np.random.Generator,
) -> pd.DataFrame:
    if gold is None or isinstance(gold, int):
        labels = labels[among(labels["item"], posts["id"])]
        sure = labels["reason"].isna() & (labels["method"] != "single")
        settled = labels.loc[sure.groupby(labels["item"]).transform("all").astype(bool), "item"].unique()
        if len(settled) < (gold or 0):
            raise CurateError(
                f"Only {len(settled):,} posts are settled by more than one rating, too few for that gold."
            )
        return labels.loc[
            labels["item"].isin(rng.permutation(list(settled))[: gold or 0]), [*LABEL_KEY, "value"]
        ]
    source = gold if isinstance(gold, Path) else "The gold table"
    hints = [question.name for question in study.scheme.questions]
    table = read_table(gold, options, hints=hints) if isinstance(gold, Path) else gold
    known = ratings_of(table, study.scheme, options, source=source)
    known["unit"] = np.select(
        [known["item"].isin(posts["id"]), known["item"].isin(posts["author"].dropna())],
        ["post", "author"],
        "",
    )
    asked = {(unit, question.name) for question in study.scheme.questions for unit in question.units}
    fits = np.array(
        [pair in asked for pair in zip(known["unit"], known["question"], strict=True)], dtype=bool
    )
    if not fits.all():
        raise CurateError(
            f"{source}, row {known.index[~fits][0]}: the item is not a post or author of this study, or the "
            "question is not asked of it. Use the ids that posts.parquet has."
        )
    known = known.drop_duplicates([*LABEL_KEY, "value"])
    if (twice := known.duplicated(LABEL_KEY)).any():
        raise CurateError(
            f"{source}, row {known.index[twice][0]}: an earlier row gives this item another answer."
        )
    return known[[*LABEL_KEY, "value"]]


def _suggestions(study: Study, suggested: pd.DataFrame) -> pd.DataFrame:
    shown = suggested["value"].notna() & suggested["unit"].isin(study.scheme.risk.units)
    if (suggested["gold"] & ~shown & suggested["unit"].isin(suggested.loc[shown, "unit"])).any():
        raise CurateError(
            "Some gold items have no prediction, which would give them away. Predict on every post."
        )
    return suggested[shown].assign(kind="suggestion")


def severe_items(study: Study, hints: Iterable[pd.DataFrame]) -> set[str]:
    """The items that any of these tables of answers puts in the upper half of the scale of risk."""
    levels, risk = severe_levels(study.scheme), study.scheme.risk.name
    return {item for h in hints for item in h.loc[(h["question"] == risk) & h["value"].isin(levels), "item"]}


def _share(
    items: pd.DataFrame, raters: Sequence[str], overlap: float, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each item and each person who gets it. Each kind of item is shared evenly in its own right."""
    items = items.iloc[rng.permutation(len(items))].reset_index(drop=True)
    place = items.groupby(["unit", "gold"]).cumcount()
    # The steps of a rising line add up to the overlap, also where it is a fraction.
    sizes = np.ceil(((place + 1) * overlap).round(6)) - np.ceil((place * overlap).round(6))
    items["size"] = np.where(items["gold"], len(raters), sizes).astype(int)
    names, dealer, shares = rng.permutation(list(raters)), Dealer(len(raters), rng), []
    for _, group in items.groupby(["unit", "severe", "size"]):
        dealt = dealer.deal(len(group), int(group["size"].iloc[0]))
        shares.append(group.loc[group.index.repeat(dealt.shape[1])].assign(rater=names[dealt.ravel()]))
    return pd.concat(shares, ignore_index=True)


def freeze(
    ledger: Ledger, study: Study, kind: RoundKind, name: str | None, units: Iterable[Unit], **settings: Any
) -> Round:
    """Store a new round with today's scheme, forms and codebook."""
    taken = {taken.casefold() for taken in rounds_in(ledger)}
    name = name or next(free for number in count(1) if (free := f"{kind}-{number}") not in taken)
    if not re.fullmatch(r"\w[\w.-]{0,23}", name):
        raise CurateError("Name the round with up to 24 letters, digits, dots, hyphens and underscores.")
    if name.casefold() in taken:
        raise CurateError(f"The study already has a round '{name}'. Choose another --name.")
    shows = {
        "suggestions": settings["suggestions"],
        "votes": kind == "adjudication",
        "context": settings["context"] > 0,
    }
    plan = Round(
        name=name,
        kind=kind,
        created_at=datetime.now(UTC),
        scheme=study.scheme,
        forms={unit: build_form(study.scheme, unit, **shows) for unit in units},
        codebook=codebook(study.scheme),
        codebook_version=codebook_version(study.scheme),
        **settings,
    )
    ledger.append("rounds", [(name, plan.model_dump_json())])
    return plan


def assign(ledger: Ledger, study: Study, round: str, work: pd.DataFrame, rng: np.random.Generator) -> None:
    """Store assignments, each person's in a random order with the severe ones apart.

    `work` has rater, unit, item, author and severe, and may have `replaces`.
    """
    roles = people(study)
    work = work.reindex(columns=["rater", "unit", "item", "author", "severe", "replaces"])
    for rater, own in work.groupby("rater"):
        # Posts first: an author's questions are easier once their posts are familiar.
        queues = (own[own["unit"] == unit] for unit in ("post", "author"))
        for queue in queues:
            queue = queue.iloc[spread(queue["severe"].to_numpy(bool), rng)].drop(columns="rater")
            rows = queue.astype(object).where(queue.notna(), None).to_numpy().tolist()
            role = roles.get(str(rater), "annotator")
            ledger.append(
                "assignments", ((f"t{secrets.token_hex(8)}", round, rater, role, *row) for row in rows)
            )


def add_givens(ledger: Ledger, round: str, givens: pd.DataFrame) -> None:
    """Store what the round knows of its items beforehand."""
    rows = givens[["kind", *LABEL_KEY, "value"]].to_numpy().tolist()
    ledger.append("givens", ((round, *row) for row in rows))
