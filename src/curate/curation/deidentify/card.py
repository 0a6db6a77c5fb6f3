"""Which detector de-identified some posts, and how much it is known to miss."""

import hashlib
import json
from pathlib import Path
from typing import Any

from curate.curation.deidentify.terms import DATA
from curate.curation.files import sha256
from curate.schemas import DeidentifySettings

NAME = "curate-tagger"
MEASURED = DATA / "measured.json"


def _checksum(paths: list[Path]) -> str:
    return hashlib.sha256("".join(map(sha256, paths)).encode()).hexdigest()


def tagger_checksum() -> str:
    """One SHA-256 for the shipped tagger's weights, vocabulary and thresholds."""
    return _checksum(
        [DATA / name for name in ("tagger.onnx", "gate.onnx", "spelling.npy", "vocab.txt", "thresholds.json")]
    )


def describe_detector(settings: DeidentifySettings | None = None) -> dict[str, Any]:
    """The tagger's name, checksum and measured miss rate, for a release's provenance and datasheet.

    `miss_rate` is the share of names, places and organisations not wholly masked in `measured_on`. It is
    None for a model that the benchmark has not measured.
    """
    if settings and settings.model:
        return {
            "name": Path(settings.model).name if Path(settings.model).is_absolute() else settings.model
        } | dict.fromkeys(("checksum", "miss_rate", "measured_on"))
    checksum = tagger_checksum()
    measured = json.loads(MEASURED.read_text(encoding="utf-8")) if MEASURED.exists() else {}
    if measured.get("checksum") != checksum:
        measured = {"checksum": checksum, "miss_rate": None, "measured_on": None}
    return {"name": NAME, **measured}


def fingerprint(settings: DeidentifySettings) -> str:
    """Changes whenever the findings might, so that a resumed run never mixes two detectors."""
    own = [
        Path(name.rpartition(".py:")[0] + ".py" if ".py:" in name else name) for name in settings.recognisers
    ]
    files = [*sorted(DATA.parent.glob("*.py")), *sorted(DATA.iterdir()), *own]
    return _checksum([path for path in files if path.is_file()]) + settings.model_dump_json()
