"""Models: speed beside the paper's preset and beside `SentenceTransformer.encode`, each from an empty cache.

python benchmarks/models_speed.py future [MODEL...]
python benchmarks/models_speed.py embedding POSTS [--posts N]

`future` is synthetic. POSTS is any table of posts, such as low2020_posts.jsonl.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer

from curate.curation.release import write_release
from curate.curation.simulation import simulate
from curate.curation.tables import read_posts
from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.encoders.hardware import has_bfloat16
from curate.modeling.encoders.sentences import embed, load_encoder, windows
from curate.modeling.encoders.sources import locate
from curate.modeling.evaluation.held_out import run_split
from curate.modeling.evaluation.scores import score
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.evaluation.tables import cell
from curate.modeling.models.base import DEFAULT_ENCODER
from curate.modeling.models.neural.inputs import sentence_vectors
from curate.schemas import Manifest, load_scheme


def timed(title: str, work: Callable[..., Any], *arguments: Any) -> Any:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    print(
        f"{title}: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU", flush=True
    )
    return result


def future(folder: Path, models: list[str]) -> None:
    """One fold of a study of Lee et al.'s size, to convergence."""
    study = simulate(authors=818, posts=7600, seed=0)
    manifest = Manifest(name="simulated", scheme=load_scheme("bipolar"), synthetic=True)
    examples = make_task("future").examples(
        write_release(folder / "release", manifest, study.posts, study.labels)
    )
    protocol = Protocol()
    split = protocol.folds_of(examples)[0]
    print(f"{len(examples):,} synthetic timelines")
    for recipe in map(Recipe.parse, models):
        if recipe.accepts("encoder"):
            timed(f"{recipe.name}, embedding", sentence_vectors, examples.corpus, recipe.settings)
        result = timed(f"{recipe.name}, one fold", run_split, recipe, examples, split, protocol)
        metrics = score(examples, [result], protocol).metrics
        print(*(f"  {name} {cell(metrics[name])}" for name in ("macro_f1", "weighted_f1", "qwk")))
        if len(result.curve):
            print(f"  {len(result.curve)} epochs, of which number {result.curve[:, 1].argmin() + 1} was kept")


def embedding(path: Path, count: int) -> None:
    """Both sides read the same windows of the same posts, with the model already loaded."""
    folder = locate(DEFAULT_ENCODER)
    ours, theirs = load_encoder(folder), SentenceTransformer(str(folder))
    _, pieces, lengths = zip(*windows(ours, read_posts(path)["text"].head(count).tolist()), strict=True)
    print(f"{len(pieces):,} windows, {sum(lengths):,} tokens")
    for model in (ours, theirs):
        model.encode(["Warming up."])
    expected = timed("SentenceTransformer.encode", theirs.encode, list(pieces))
    found = timed("curate", embed, pieces, DEFAULT_ENCODER)
    timed("curate, cached", embed, pieces, DEFAULT_ENCODER)
    print(f"lowest cosine {torch.cosine_similarity(torch.tensor(found), torch.tensor(expected)).min():.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("future").add_argument(
        "models", nargs="*", default=["majority", "highest_past", "lee", "lee/paper"]
    )
    reading = commands.add_parser("embedding")
    reading.add_argument("path", type=Path)
    reading.add_argument("--posts", type=int, default=400)
    options = parser.parse_args()
    print(f"{torch.get_num_threads()} threads; bfloat16: {has_bfloat16()}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CURATE_CACHE_DIR"] = folder
        if options.command == "future":
            future(Path(folder), options.models)
        else:
            embedding(options.path, options.posts)


if __name__ == "__main__":
    main()
