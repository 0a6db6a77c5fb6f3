"""TextBlob's polarity and subjectivity, from the shared tokens."""

from itertools import pairwise

import numpy as np

from curate.curation.extras import require
from curate.modeling.examples import Corpus
from curate.modeling.studies.text.tokens import Tokens, tokens_of


def sentiment(tokens: Tokens) -> np.ndarray:
    """Each text's polarity, from -1 to 1, and subjectivity, from 0 to 1. "Don't" negates, as "not" does."""
    lexicon = require("textblob.en", extra="studies").sentiment
    words = tokens.each(lambda token: "not" if token.endswith("n't") else token, object)
    active = np.array(
        [word in lexicon or word in lexicon.negations or word[0] in ":;!" for word in words], bool
    )
    # Any other word of three letters ends a negation or an intensifier, so the like after it change nothing.
    resets = ~active & tokens.each(lambda token: len(token) > 2)
    needed = active[tokens.ids]
    needed[1:] |= ~resets[tokens.ids[:-1]]
    kept, starts = words[tokens.ids[needed]], np.r_[0, needed.cumsum()][tokens.starts]
    return np.array([lexicon(kept[start:end].tolist()) for start, end in pairwise(starts)]).reshape(-1, 2)


def sentiment_of(corpus: Corpus) -> np.ndarray:
    """`sentiment` for a corpus, computed once."""
    return corpus.cached("study sentiment", lambda: sentiment(tokens_of(corpus)))
