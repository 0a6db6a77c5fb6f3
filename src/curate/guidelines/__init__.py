"""The annotators' codebooks: Markdown with a `##` section a question and a `###` section a level."""

import hashlib
from pathlib import Path

from curate.schemas import BUILTIN_SCHEMES, Scheme, load_scheme

_FOLDER = Path(__file__).parent


def codebook(scheme: Scheme) -> str:
    """The scheme's codebook: the study's own, the shipped one, or else one made from the definitions."""
    if scheme.codebook is not None:
        return scheme.codebook
    if scheme.name in BUILTIN_SCHEMES and scheme.questions == load_scheme(scheme.name).questions:
        body = _read(scheme.name)
    else:
        body = _from_definitions(scheme)
    return f"{body}\n{_read('common')}"


def codebook_version(scheme: Scheme) -> str:
    """A short checksum that changes with any change to the codebook's words."""
    return hashlib.sha256(codebook(scheme).encode()).hexdigest()[:12]


def section(question: str, level: str) -> str:
    """Where a codebook defines a level, such as `suicidality > ideation`."""
    return f"{question} > {level}"


def _read(name: str) -> str:
    return (_FOLDER / f"{name}.md").read_text(encoding="utf-8")


def _from_definitions(scheme: Scheme) -> str:
    parts = [f"# Codebook: {scheme.name}", scheme.description]
    for question in scheme.questions:
        parts += [f"## {question.name}", question.prompt]
        for level in question.levels:
            parts += [f"### {level.name}", level.definition]
    return "\n\n".join(filter(None, parts)) + "\n"
