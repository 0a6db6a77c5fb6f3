"""The bridge to Presidio, both ways: our detectors in its engine, and its recognisers in our runs.

Importing Presidio loads spaCy and torch, which takes seconds and 400 MB in each worker, so a run imports
this module only when a study has recognisers of its own.
"""

import pkgutil
import runpy
from collections.abc import Iterable
from typing import Any

import spacy
import yaml
from presidio_analyzer import (
    AnalysisExplanation,
    AnalyzerEngine,
    EntityRecognizer,
    PatternRecognizer,
    RecognizerRegistry,
    RecognizerResult,
)
from presidio_analyzer.nlp_engine import NlpArtifacts, SpacyNlpEngine

from curate.curation.deidentify.detector import load_detector
from curate.curation.deidentify.spans import TYPES, Span
from curate.schemas import CurateError, DeidentifySettings, read_text

#: Presidio's names for the types that it has too, so that its operators and filters apply.
PRESIDIO_NAMES = {
    "ORG": "ORGANIZATION",
    "EMAIL": "EMAIL_ADDRESS",
    "PHONE": "PHONE_NUMBER",
    "DATE": "DATE_TIME",
}
_OUR_NAMES = {theirs: ours for ours, theirs in PRESIDIO_NAMES.items()}
_RULE_TYPES = [kind for kind in TYPES if kind not in ("PERSON", "LOCATION", "ORG")]
#: Presidio's weak patterns score below this until a context word lifts them.
LEAST_SCORE = 0.3


class CurateRecogniser(EntityRecognizer):
    """Everything that `curate anonymise` masks, as one recogniser for any `AnalyzerEngine`.

    >>> engine.registry.add_recognizer(CurateRecogniser())
    """

    def __init__(self, settings: DeidentifySettings | None = None, *, types: Iterable[str] = TYPES) -> None:
        self.settings = settings or DeidentifySettings()
        super().__init__([PRESIDIO_NAMES.get(kind, kind) for kind in types], name=type(self).__name__)

    def load(self) -> None:
        """The models load on first use, once in a process."""

    def analyze(
        self, text: str, entities: list[str], nlp_artifacts: NlpArtifacts | None = None
    ) -> list[RecognizerResult]:
        wanted = set(entities or self.supported_entities) & set(self.supported_entities)
        results = []
        for span in self._find(text):
            if (entity := PRESIDIO_NAMES.get(span.type, span.type)) in wanted:
                why = AnalysisExplanation(type(self).__name__, span.score, pattern_name=span.rule)
                results.append(RecognizerResult(entity, span.start, span.end, span.score, why))
        return results

    def _find(self, text: str) -> list[Span]:
        return load_detector(self.settings).find(text).spans


class RuleRecogniser(CurateRecogniser):
    """The rules alone: links, e-mail addresses, handles, phones, addresses, dates and numbers."""

    def __init__(self, settings: DeidentifySettings | None = None) -> None:
        super().__init__(settings, types=_RULE_TYPES)

    def _find(self, text: str) -> list[Span]:
        return load_detector(self.settings).find_by_rule(text)


def analyzer_engine(recognisers: Iterable[EntityRecognizer] | None = None) -> AnalyzerEngine:
    """A Presidio engine that needs no spaCy model and no network. By default it holds `CurateRecogniser`."""
    nlp = _LowerCaseLemmas(models=[{"lang_code": "en", "model_name": "blank"}])
    nlp.nlp = {"en": spacy.blank("en")}  # type: ignore[assignment]
    chosen = [CurateRecogniser()] if recognisers is None else list(recognisers)
    return AnalyzerEngine(RecognizerRegistry(chosen), nlp_engine=nlp, supported_languages=["en"])


class _LowerCaseLemmas(SpacyNlpEngine):
    """Presidio looks for a recogniser's context words among lemmas, which a blank pipeline lacks."""

    def process_text(self, text: str, language: str) -> NlpArtifacts:
        document = self.get_nlp(language)(text)
        offsets, lemmas = [token.idx for token in document], [token.lower_ for token in document]
        return NlpArtifacts([], document, offsets, lemmas, self, language)


class StudyRecognisers:
    """A study's own recognisers, each named as `file.yaml`, `file.py:Name` or `package.module:Name`."""

    def __init__(self, names: Iterable[str]) -> None:
        recognisers = [recogniser for name in names for recogniser in _load(name)]
        self._engine = analyzer_engine(recognisers)
        self._names = {
            entity: _OUR_NAMES.get(entity) or _as_type(entity)
            for recogniser in recognisers
            for entity in recogniser.supported_entities
        }
        self.types = set(self._names.values())

    def find(self, text: str) -> list[Span]:
        results = self._engine.analyze(text, "en", score_threshold=LEAST_SCORE)
        return [
            Span(
                found.start,
                found.end,
                self._names.get(found.entity_type, "TERM"),
                found.score,
                "study's recogniser",
            )
            for found in results
            if found.start < found.end
        ]


def _as_type(entity: str) -> str:
    name = "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in entity.upper())
    return name if name[:1].isalpha() else "TERM"


def _load(name: str) -> list[EntityRecognizer]:
    found: list[Any]
    try:
        if name.endswith((".yaml", ".yml")):
            entries = yaml.safe_load(read_text(name, exact=True))["recognizers"]
            found = [PatternRecognizer.from_dict(entry) for entry in entries]
        else:
            place, _, attribute = name.rpartition(":")
            named = runpy.run_path(place)[attribute] if place.endswith(".py") else pkgutil.resolve_name(name)
            found = [named() if callable(named) else named]
    except (
        OSError,
        ImportError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        SyntaxError,
        yaml.YAMLError,
    ) as error:
        raise CurateError(
            f"The recogniser '{name}' cannot be loaded ({type(error).__name__}). "
            "Name one of Presidio's YAML files, FILE.py:NAME or MODULE:NAME."
        ) from None
    if not found or not all(
        isinstance(one, EntityRecognizer) and one.supported_language == "en" for one in found
    ):
        raise CurateError(f"'{name}' is not a Presidio recogniser for the language `en`.")
    return list(found)
