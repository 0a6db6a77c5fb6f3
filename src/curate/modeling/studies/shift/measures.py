"""The 17 measures of linguistic structure, interpersonal awareness and interaction."""

import numpy as np
import pandas as pd

from curate.curation.extras import require
from curate.modeling.evaluation.metrics import ratio
from curate.modeling.examples import Examples
from curate.modeling.studies.features import field, mean_by_example
from curate.modeling.studies.text.tokens import Tokens, tokens_of

PRONOUNS = {
    "first person singular": "i me my mine myself im ive",
    "first person plural": "we us our ours ourselves",
    "second person": "you your yours yourself yourselves youre u ur",
    "third person": "he him his himself she her hers herself they them their theirs themselves it its itself",
}
_TAGS = {"nouns": "NN", "verbs": "VB", "adverbs": "RB"}
FAMILIES = {
    "structure": (*_TAGS, "readability index", "accommodation"),
    "awareness": tuple(PRONOUNS),
    "interaction": (
        *("posts authored", "post length", "comments authored", "comments received"),
        *("comment length authored", "comment length received", "response velocity", "vote difference"),
    ),
}
NEEDS = {
    **dict.fromkeys(("comments authored", "comment length authored"), "kind"),
    **dict.fromkeys(("comments received", "comment length received", "response velocity"), "replies"),
    "vote difference": "score",
}
#: The classes of function word whose rates make up a style.
_STYLE = (
    "a an the",
    "am is are was were be been being have has had do does did will would can could shall should may might must",
    "and but or so because although though while if unless whereas nor",
    "of in on at to for with from by about into over after before under between through without",
    "no not never none nothing nobody cannot don't can't won't didn't doesn't isn't wasn't haven't dont cant",
    "all any some few many much more most less several each every both lots",
    "i me my we us our you your he him his she her they them their",
    "it its this that these those something anything everything someone anyone everyone",
)


def styles(examples: Examples) -> np.ndarray:
    """The share of each example's words that are in each class of function word."""
    tokens, members = tokens_of(examples.corpus), examples.membership()
    counts = examples.corpus.cached(
        "style", lambda: np.column_stack([_forms(tokens, words) for words in _STYLE])
    )
    return ratio(members @ counts, (members @ tokens.words)[:, None], 0)


def accommodation(own: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Language style matching: 1 where every rate equals the usual one, and 0 where none is shared."""
    return np.asarray(1 - ratio(abs(own - usual), own + usual, 0).mean(axis=1))


def measure(examples: Examples, usual_style: np.ndarray) -> pd.DataFrame:
    """A column for each measure. `usual_style` is the mean of `styles` over the authors to be matched."""
    corpus, members = examples.corpus, examples.membership()
    tokens = tokens_of(corpus)
    counts = corpus.cached("linguistic counts", lambda: _counts(tokens))
    totals = dict(zip(counts, (members @ counts.to_numpy()).T, strict=True))
    words = totals["words"]
    found = {name: ratio(totals[name], words) for name in (*_TAGS, *PRONOUNS)}
    found["readability index"] = (
        4.71 * ratio(totals["letters"], words) + 0.5 * ratio(words, totals["sentences"]) - 21.43
    )
    found["accommodation"] = accommodation(styles(examples), usual_style)

    kinds = corpus.posts.reindex(columns=["kind"])["kind"]
    is_comment = (kinds == "comment").to_numpy(bool, na_value=False)
    replies = np.where(is_comment, np.nan, field(corpus, "replies"))
    of_posts = {
        "post length": tokens.words,
        "comments received": replies,
        "comment length received": field(corpus, "reply_words"),
        "response velocity": field(corpus, "reply_delay") / 60,
        "vote difference": field(corpus, "score"),
    }
    found |= {
        name: mean_by_example(examples, np.where(is_comment, np.nan, each)) for name, each in of_posts.items()
    }
    found["posts authored"] = members @ (~is_comment).astype(float)
    found["comments authored"] = members @ np.where(kinds.notna().any(), is_comment, np.nan)
    found["comment length authored"] = mean_by_example(examples, np.where(is_comment, tokens.words, np.nan))
    return pd.DataFrame({name: found[name] for names in FAMILIES.values() for name in names})


def _head(word: str) -> str:
    """The word that a contraction such as "I'm" or "didn't" begins with."""
    return {"can't": "can", "won't": "will"}.get(word, word.removesuffix("n't").partition("'")[0]) or word


def _forms(tokens: Tokens, words: str) -> np.ndarray:
    listed = frozenset(words.split())
    return tokens.among(token for token in tokens.vocabulary if token in listed or _head(token) in listed)


def _counts(tokens: Tokens) -> pd.DataFrame:
    """What is counted in each post. A word's part of speech is its commonest, in TextBlob's lexicon."""
    parser = require("textblob.en", extra="studies").parser
    heads = ["I" if head == "i" else head for head in map(_head, tokens.vocabulary)]
    tags = np.array([tag[:2] for _, tag in parser.find_tags(heads)], dtype=str)
    wordy = np.flatnonzero(tokens.is_word[tokens.ids])
    opening = wordy[np.diff(tokens.sentences[wordy], prepend=-1) > 0]
    letters = tokens.each(lambda token: len(token) - token.count("'"), float)
    return pd.DataFrame(
        {
            "words": tokens.words,
            "letters": tokens.counts @ (letters * tokens.is_word),
            "sentences": np.bincount(tokens.texts[opening], minlength=len(tokens)),
            **{name: tokens.counts @ ((tags == tag) * 1.0 * tokens.is_word) for name, tag in _TAGS.items()},
            **{name: _forms(tokens, words) for name, words in PRONOUNS.items()},
        }
    )
