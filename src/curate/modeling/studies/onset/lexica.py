"""Lexica of emotion, and the user's own of age and gender."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from curate.curation.extras import require
from curate.curation.tables import TableOptions, as_text, find_column, parse_numbers, read_table
from curate.modeling.evaluation.metrics import ratio
from curate.modeling.studies.text.categories import Categories, from_lists
from curate.modeling.studies.text.tokens import Tokens
from curate.schemas import CurateError

EMOTIONS = ("joy", "surprise", "anticipation", "trust", "sadness", "disgust", "anger", "fear")
_INTERCEPT = "_intercept"


@cache
def _emotion_words() -> Categories:
    words = json.loads((files(require("nrclex.data", extra="studies")) / "nrc_en.json").read_bytes())
    return from_lists({name: [word for word, named in words.items() if name in named] for name in EMOTIONS})


def emotions(tokens: Tokens) -> np.ndarray:
    """Each text's emotion: the one with most words in the NRC lexicon. Ties share it, and a text may have none."""
    counts = _emotion_words().count(tokens).toarray()
    leading = (counts == counts.max(axis=1, keepdims=True)) & (counts > 0)
    return ratio(leading * 1.0, leading.sum(axis=1, keepdims=True), 0)


def weighted_sums(tokens: Tokens, lexicon: Path) -> np.ndarray:
    """Each text's share of the score of Sap et al.: over the words of some texts, it sums to their count times
    the intercept plus each term's weight times its relative frequency."""
    table, options = read_table(lexicon, hints=("term", "weight")), TableOptions()
    term, weight = (find_column(table.columns, role, options, source=lexicon) for role in ("term", "weight"))
    if term is None or weight is None:
        raise CurateError(
            f"{lexicon} needs the columns 'term' and 'weight', as the lexica of Sap et al. have."
        )
    weights = pd.Series(parse_numbers(table[weight], source=lexicon).array, as_text(table[term]).str.lower())
    known = weights.dropna().groupby(level=0).first().to_dict()
    each = tokens.each(lambda word: known.get(word, 0), float)
    return np.asarray(tokens.counts @ each + known.get(_INTERCEPT, 0) * tokens.words)
