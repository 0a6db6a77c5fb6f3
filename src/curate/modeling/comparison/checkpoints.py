"""Each finished split is kept until its comparison is written, so that a killed one resumes."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import safetensors.numpy

from curate.curation.cache import cache_dir
from curate.curation.files import atomic_file
from curate.modeling.catalogue import Recipe
from curate.modeling.evaluation.fitting import Search
from curate.modeling.evaluation.held_out import HeldOut, run_split
from curate.modeling.evaluation.splits import Protocol, Split
from curate.modeling.examples import Examples

_ARRAYS = ("labels", "probabilities", "curve", "attention", "symptoms")


class Checkpoints:
    """Results are named by everything that they depend on, so a changed comparison reuses only what it may."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.used: set[Path] = set()

    def run_split(
        self, source: str, recipe: Recipe, examples: Examples, split: Split, search: Search
    ) -> HeldOut:
        """As `held_out.run_split`. `source` identifies the examples."""
        causes = [
            version("curate"),
            source,
            f"{recipe.kind.__module__}.{recipe.kind.__name__}",
            recipe.settings.model_dump_json(),
            search,
            self.protocol.model_dump(include={"validation", "trials", "seed"}),
            [split.repeat, split.train.tolist(), split.test.tolist()],
        ]
        name = hashlib.sha256(json.dumps(causes, default=str).encode()).hexdigest()
        path = cache_dir("comparisons") / f"{name}.safetensors"
        self.used.add(path)
        try:
            with safetensors.safe_open(path, "numpy") as saved:
                arrays = {name: saved.get_tensor(name) for name in saved.keys()}  # noqa: SIM118
                return HeldOut(split, **arrays, **json.loads(saved.metadata()["rest"]))
        except (FileNotFoundError, safetensors.SafetensorError):
            result = run_split(recipe, examples, split, self.protocol, search)
        found = {name: getattr(result, name) for name in _ARRAYS}
        arrays = {name: np.ascontiguousarray(array) for name, array in found.items() if array is not None}
        rest = json.dumps({"seconds": result.seconds, "chosen": result.chosen})
        with atomic_file(path) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays, {"rest": rest}))
        return result

    def clear(self) -> None:
        """Remove this comparison's results."""
        for path in self.used:
            path.unlink(missing_ok=True)
