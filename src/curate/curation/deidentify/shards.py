"""Spreading detection over processes or a cluster, and remembering what is done in case of a kill."""

import json
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from curate.curation.deidentify.detector import Findings, load_detector
from curate.curation.deidentify.keys import digest
from curate.curation.deidentify.spans import Span
from curate.curation.files import write_text
from curate.curation.parallel import map_shards
from curate.schemas import CurateError, DeidentifySettings

#: About a second of work: little is lost in a kill, and no worker idles long at the end.
SHARD_CHARACTERS = 120_000
#: Fewer shards than this are done before new processes would have started.
WORTH_WORKERS = 3


class Job(NamedTuple):
    """A post, with the terms that a reviewer chose to keep and to mask in it."""

    text: str
    author: str | None = None
    keep: tuple[str, ...] = ()
    mask: tuple[str, ...] = ()


def detect_shard(settings: DeidentifySettings, shard: list[Job]) -> list[Findings]:
    """What every worker runs. A post's result depends on no other post, so any split gives the same."""
    detector = load_detector(settings)
    return [detector.find(job.text, job.author, keep=job.keep, mask=job.mask) for job in shard]


class Checkpoints:
    """Finished shards, as offsets with no text, each named by a keyed hash of its posts and the detector."""

    def __init__(self, folder: Path, key: bytes, detector: str) -> None:
        self._folder, self._key, self._detector = folder, key, detector
        self.reused = 0

    def path(self, shard: list[Job]) -> Path:
        return self._folder / f"{digest(self._key, self._detector, json.dumps(shard))[:32]}.json"

    def save(self, path: Path, findings: list[Findings]) -> None:
        write_text(path, json.dumps([[found.spans, found.near] for found in findings]), private=True)

    def load(self, path: Path) -> list[Findings]:
        rows = json.loads(path.read_bytes())
        self.reused += len(rows)
        return [Findings(*([Span(*span) for span in spans] for spans in row)) for row in rows]

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def detect(
    jobs: Iterable[Job],
    settings: DeidentifySettings,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoints: Checkpoints | None = None,
) -> Iterator[Findings]:
    """Each job's findings, in order. Only a few shards are held at a time."""
    if workers is not None and workers < 1:
        raise CurateError("The number of workers must be 1 or more.")
    shards = _shards(jobs)
    first = list(islice(shards, WORTH_WORKERS))
    if len(first) < WORTH_WORKERS:
        workers = 1
    elif workers is None:
        from loky import cpu_count  # Unlike os.cpu_count, it respects a container's or Slurm's limit.

        workers = cpu_count()
    paths: deque[Path] = deque()

    def unfinished(shard: list[Job]) -> list[Job]:
        """A finished shard keeps its place in the queue as an empty one."""
        if checkpoints is None:
            return shard
        paths.append(checkpoints.path(shard))
        return [] if paths[-1].exists() else shard

    work = map(unfinished, chain(first, shards))
    for findings in map_shards(partial(detect_shard, settings), work, workers=workers, scheduler=scheduler):
        if checkpoints and findings:
            checkpoints.save(paths.popleft(), findings)
        elif checkpoints:
            findings = checkpoints.load(paths.popleft())
        yield from findings


def _shards(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    shard, size = [], 0
    for job in jobs:
        shard.append(job)
        size += len(job.text) + 50  # Even an empty post takes some time and memory.
        if size >= SHARD_CHARACTERS:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard
