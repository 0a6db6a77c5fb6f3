"""De-identifying a file of posts, as a stream."""

import json
import os
import re
import stat
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO

import pandas as pd

from curate.curation.cache import cache_dir
from curate.curation.deidentify import columns, review
from curate.curation.deidentify.card import fingerprint
from curate.curation.deidentify.detector import Findings
from curate.curation.deidentify.frames import DEFAULTS, job
from curate.curation.deidentify.keys import default_key_path, digest, load_key
from curate.curation.deidentify.shards import Checkpoints, Job, detect
from curate.curation.deidentify.spans import Span, replace
from curate.curation.files import atomic_file, refuse_overwrite
from curate.curation.study import Study
from curate.curation.tables import check_output, clean_text, iter_posts, write_table
from curate.schemas import CurateError, DeidentifySettings, TableOptions

_ESCAPE = re.compile(r"&(?:amp;)*#?\w{1,8};")


@dataclass
class Summary:
    """What a run did. It holds no text and no name."""

    out: Path
    key_file: Path
    review: Path
    posts: int = 0
    posts_masked: int = 0
    masked: Counter[str] = field(default_factory=Counter)
    dropped: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    removed: int = 0
    withdrawn: int = 0
    cut_cells: int = 0
    doubtful: int = 0
    decisions: int = 0
    resumed: int = 0
    added: int | None = None


@dataclass(frozen=True)
class RunOptions:
    """The rarer choices of `anonymise_file`.

    `review` names the review sheet, `timezone` is the authors' clock, from which `local_hour` is derived,
    `scheduler` is a Dask cluster's address, and `progress` is called with each count of posts finished.
    """

    table: TableOptions | None = None
    review: Path | None = None
    timezone: str | None = None
    scheduler: str | None = None
    progress: Callable[[int], object] = int


def anonymise_file(
    source: str | Path,
    out: str | Path | None = None,
    *,
    keep: Iterable[str] = (),
    spans: str | Path | None = None,
    key_file: str | Path | None = None,
    workers: int | None = None,
    settings: DeidentifySettings = DEFAULTS,
    study: Study | str | Path | None = None,
    options: RunOptions = RunOptions(),
) -> Summary:
    """De-identify the posts in `source` into `out` or, with no `out`, into the study.

    The study is `study`, or else the one that the current folder is in. Its key and settings apply, with
    `settings` added. Outside a study the key is `key_file`, or else the user's own. A run that was killed
    goes on from where it stopped.
    """
    source = Path(source)
    study = study if isinstance(study, Study) else Study.find(study)
    summary = _plan(source, out, key_file, study, options.review)
    others = [source, summary.key_file, summary.review]
    check_output(summary.out, others)
    refuse_overwrite(summary.review, others[:2])
    if spans:
        refuse_overwrite(Path(spans), [*others, summary.out])
    sheets = {summary.review, *(study.private.glob(f"*{review.SUFFIX}") if study else ())}
    decisions = review.read_decisions(sorted(sheets))
    summary.decisions = len(decisions)
    settings = _combined(settings, study, decisions)
    run = _Run(
        source, summary, load_key(summary.key_file), decisions, study.withdrawn() if study else set(), options
    )
    folder = (
        cache_dir("anonymise") / digest(run.key, "run", f"{source.resolve()}\0{summary.out.resolve()}")[:16]
    )
    checkpoints = Checkpoints(folder, run.key, fingerprint(settings))

    jobs = run.jobs(list(keep), for_study=out is None)
    findings = detect(jobs, settings, workers=workers, scheduler=options.scheduler, checkpoints=checkpoints)
    with ExitStack() as stack:
        lines = None
        if spans:
            lines = stack.enter_context(
                stack.enter_context(atomic_file(Path(spans))).open("w", encoding="utf-8")
            )
        chunks = run.chunks(findings, lines)
        if out is None and study:
            summary.added = study.add_posts(pd.concat(chunks))
        else:
            write_table(chunks, summary.out)
    summary.review.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    run.sheet.write(summary.review)
    summary.doubtful, summary.resumed = run.sheet.doubtful, checkpoints.reused
    checkpoints.clear()
    return summary


def _plan(
    source: Path, out: str | Path | None, key_file: str | Path | None, study: Study | None, sheet: Path | None
) -> Summary:
    """Settle where the output, the key and the review sheet are."""
    name = source.name + review.SUFFIX
    if sheet and sheet.suffix.lower() not in (".csv", ".xlsx"):
        raise CurateError(
            f"{sheet} cannot be a review sheet. Give --review a name that ends in .csv or .xlsx."
        )
    if study:
        key = Path(key_file or study.key_path)
        if out is None and key.resolve() != study.key_path.resolve():
            raise CurateError("A study's posts all use the study's key. Leave out --key-file, or add -o OUT.")
        if key.resolve() == study.key_path.resolve():
            study.key()  # Refuses to make a new key for a study that has lost its own.
        return Summary(Path(out or study.posts_path), key, sheet or study.private / name)
    if out is None:
        raise CurateError("This folder is not in a study. Name an output with -o, or run `curate init`.")
    home = source.parent
    if not (os.access(home, os.W_OK) and home.stat().st_mode & stat.S_IWUSR):
        home = default_key_path().parent / "review" / digest(b"", "folder", str(home.resolve()))[:8]
    return Summary(Path(out), Path(key_file or default_key_path()), sheet or home / name)


def _combined(
    given: DeidentifySettings, study: Study | None, decisions: review.Decisions
) -> DeidentifySettings:
    own = study.settings.deidentify if study else DEFAULTS
    root = study.root if study else Path()
    return DeidentifySettings(
        keep=(*own.keep, *given.keep, *decisions.keep[""]),
        mask=(*own.mask, *given.mask, *decisions.mask[""]),
        recognisers=(
            *(_located(name, root) for name in own.recognisers),
            *(_located(name, Path()) for name in given.recognisers),
        ),
        model=_located(given.model, Path()) if given.model else own.model and _located(own.model, root),
    )


def _located(name: str, root: Path) -> str:
    """A file or folder is named in full, since a worker may start anywhere. Any other name is left."""
    return str((root / name).absolute()) if (root / re.sub(r"(?<=\.py):\w+\Z", "", name)).exists() else name


@dataclass
class _Run:
    """The two ends of the stream: rows become jobs, and findings become rows, with a queue between."""

    source: Path
    summary: Summary
    key: bytes
    decisions: review.Decisions
    withdrawn: set[str]
    options: RunOptions
    sheet: review.Sheet = field(default_factory=review.Sheet)
    _waiting: deque[tuple[pd.DataFrame, list[Job]]] = field(default_factory=deque)

    def _read(self) -> Iterator[pd.DataFrame]:
        return iter_posts(self.source, self.options.table, verbatim=True, size=2000)

    def jobs(self, keep: list[str], *, for_study: bool) -> Iterator[Job]:
        """A study's posts have every core column; a file's have those that it came with, and an id."""
        cleaner = columns.Columns(self.key, self._read, columns.zone(self.options.timezone))
        chunks = self._read()
        first = next(chunks)
        found, summary = first.attrs["columns"], self.summary
        kept = columns.kept_columns(list(first.columns), keep, source=self.source, roles=found.values())
        # The reader renames a column that only shares a field's name. Outside a study it gets its name back.
        own_names = {name: name.removesuffix("_in_file") for name in first.attrs["unknown"]}
        restored = {name: own_names[name] for name in kept if not for_study and own_names[name] not in first}
        summary.kept = [restored.get(name, name) for name in kept]
        summary.dropped = [own for name, own in own_names.items() if name not in kept]
        optional = ["created_at", "community", *([] if first.attrs["listed"] else ["author"])]
        absent = [name for name in optional if name not in found and not for_study]
        for chunk in chain([first], chunks):
            summary.removed += chunk.attrs["removed"]
            summary.cut_cells += chunk.attrs["cut_cells"]
            safe = cleaner.deidentify(chunk.drop(columns=absent), kept)
            if "author" in safe:  # With no text, a withdrawn author reaches no sheet, worker or output.
                gone = safe["author"].isin(self.withdrawn)
                safe["text"] = safe["text"].mask(gone, "")
                summary.withdrawn += int(gone.sum())
            jobs = [self._job(*post) for post in zip(safe["text"], chunk["author"], safe["id"], strict=True)]
            self._waiting.append((safe.rename(columns=restored), jobs))
            yield from jobs

    def _job(self, text: str, author: object, post: str) -> Job:
        keep, mask = (tuple(terms.get(post, ())) for terms in (self.decisions.keep, self.decisions.mask))
        return job(text, author if text else None)._replace(keep=keep, mask=mask)

    def chunks(self, findings: Iterator[Findings], lines: IO[str] | None) -> Iterator[pd.DataFrame]:
        summary = self.summary
        for first in findings:
            safe, jobs = self._waiting.popleft()
            texts = []
            # `findings` comes last, so that the end of a chunk takes nothing from the next.
            rows = zip(safe.index, safe["id"], safe["text"], jobs, chain([first], findings), strict=False)
            for row, post, as_given, task, found in rows:
                texts.append(replace(task.text, found.spans))
                self.sheet.add(row, post, task.text, texts[-1], found)
                if lines:
                    lines.write(_spans_line(summary.posts, as_given, found.spans))
                summary.posts += 1
                summary.posts_masked += bool(found.spans)
                summary.masked.update(span.type for span in found.spans)
                self.options.progress(1)
            yield safe.assign(text=pd.array(texts, dtype="str"))


def _spans_line(row: int, text: str, spans: list[Span]) -> str:
    """Spans are found once `&amp;` has become `&`, and reported in characters of the text as it was given."""
    ends, lost = [0], [0]
    for escape in _ESCAPE.finditer(text) if spans else ():
        lost.append(lost[-1] + len(escape[0]) - len(clean_text(escape[0])))
        ends.append(escape.end() - lost[-1])

    def given(offset: int) -> int:
        return offset + lost[bisect_right(ends, offset) - 1]

    listed = [{"start": given(span.start), "end": given(span.end), "type": span.type} for span in spans]
    return json.dumps({"row": row, "spans": listed}) + "\n"
