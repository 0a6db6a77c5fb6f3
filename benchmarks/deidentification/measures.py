"""Recall and over-masking, and the two systems that they are measured on."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path

NAMES = {"PERSON", "LOCATION", "ORG"}
_NOT_COUNTED = re.compile(r"https?://\S+|www\.\S+|\S*@\w\S*|(?<!\w)/?u/[\w-]+")

#: Gives, for each post, the offsets of the characters that a system masks.
Masker = Callable[[list[dict]], list[set[int]]]


def read_posts(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def lower_cased(posts: list[dict]) -> list[dict]:
    """Lower-case each character that stays one character, so the offsets hold."""
    return [
        post | {"text": "".join(c.lower() if len(c.lower()) == 1 else c for c in post["text"])}
        for post in posts
    ]


def covered(bounds: Iterable[tuple[int, int]]) -> set[int]:
    return {at for start, end in bounds for at in range(start, end)}


def recall(posts: list[dict], masked: list[set[int]], types: set[str]) -> float:
    """The per cent of gold spans of these types with every letter and digit masked, as any type."""
    found = [
        all(at in characters for at in range(span["start"], span["end"]) if post["text"][at].isalnum())
        for post, characters in zip(posts, masked, strict=True)
        for span in post["spans"]
        if span["type"] in types
    ]
    return 100 * sum(found) / len(found)


def over_masking(posts: list[dict], masked: list[set[int]]) -> float:
    """The per cent of words masked outside every gold span, leaving out links, handles and e-mail addresses."""
    hit = []
    for post, characters in zip(posts, masked, strict=True):
        exempt = covered((span["start"], span["end"]) for span in post["spans"])
        exempt |= covered(found.span() for found in _NOT_COUNTED.finditer(post["text"]))
        words = (range(*word.span()) for word in re.finditer(r"\w+(?:['’]\w+)*", post["text"]))
        hit += [not characters.isdisjoint(word) for word in words if exempt.isdisjoint(word)]
    return 100 * sum(hit) / len(hit)


def curate_masker(posts: list[dict]) -> list[set[int]]:
    from curate.curation.deidentify.detector import load_detector
    from curate.schemas import DeidentifySettings

    detector = load_detector(DeidentifySettings())
    return [covered(span[:2] for span in detector.find(post["text"]).spans) for post in posts]


def stock_engine(spacy_model: str):
    """Presidio's default configuration, with the model loaded from where it is and nothing fetched."""
    import tldextract
    from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
    from presidio_analyzer.nlp_engine import NlpEngineProvider

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())
    provider = NlpEngineProvider()
    provider.nlp_configuration["models"] = [{"lang_code": "en", "model_name": spacy_model}]
    return BatchAnalyzerEngine(AnalyzerEngine(nlp_engine=provider.create_engine()))


def stock_masker(spacy_model: str) -> Masker:
    engine = stock_engine(spacy_model)

    def mask(posts: list[dict]) -> list[set[int]]:
        results = engine.analyze_iterator([post["text"] for post in posts], "en", batch_size=64)
        return [covered((found.start, found.end) for found in result) for result in results]

    return mask
