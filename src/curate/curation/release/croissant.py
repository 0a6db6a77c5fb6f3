"""A release's metadata in MLCommons' Croissant format, version 1.0."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from curate.curation.files import sha256
from curate.curation.release.datasheet import TABLE_NOTES, terms_of_use
from curate.curation.report.page import SYNTHETIC_NOTICE
from curate.schemas import Manifest

_TERMS = ("column", "extract", "field", "fileObject", "recordSet", "source")
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_TYPES = {"i": "sc:Integer", "f": "sc:Float", "b": "sc:Boolean", "M": "sc:DateTime"}


def croissant(manifest: Manifest, tables: Mapping[str, pd.DataFrame], folder: Path) -> dict[str, Any]:
    """Describe the tables, which are already written in `folder`."""
    description = f"Social-media posts labelled with the scheme '{manifest.scheme.name}'. See datasheet.md."
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": _safe(manifest.name),
        "description": f"{SYNTHETIC_NOTICE} {description}" if manifest.synthetic else description,
        "version": manifest.version,
        "license": terms_of_use(manifest),
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": f"{name}.parquet",
                "name": f"{name}.parquet",
                "contentUrl": f"{name}.parquet",
                "encodingFormat": "application/x-parquet",
                "sha256": sha256(folder / f"{name}.parquet"),
            }
            for name in tables
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": name,
                "name": name,
                "description": TABLE_NOTES[name],
                "field": [_field(name, table[column]) for column in table if table[column].notna().any()],
            }
            for name, table in tables.items()
        ],
    }


def _field(table: str, column: pd.Series) -> dict[str, Any]:
    return {
        "@type": "cr:Field",
        "@id": f"{table}/{_safe(column.name)}",
        "name": _safe(column.name),
        "dataType": _TYPES.get(column.dtype.kind, "sc:Text"),
        "source": {"fileObject": {"@id": f"{table}.parquet"}, "extract": {"column": column.name}},
    }


def _safe(name: object) -> str:
    """A name of the characters that Croissant allows."""
    return re.sub(
        r"[^A-Za-z0-9_.-]", lambda found: "-" if found[0] == " " else f"_{ord(found[0]):x}", str(name)
    )
