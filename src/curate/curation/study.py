"""A study: a folder of settings, de-identified posts and a ledger, with everything sensitive set apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import tomli_w
from filelock import BaseFileLock, FileLock
from pydantic import ValidationError

from curate.curation.files import write_text
from curate.schemas import (
    STUDY_FORMAT,
    CurateError,
    Scheme,
    StudySettings,
    check_format,
    invalid,
    load_scheme,
    read_toml,
    some,
)

if TYPE_CHECKING:
    import pandas as pd

SETTINGS_FILE = "study.toml"


@dataclass(frozen=True)
class Study:
    """An open study."""

    root: Path
    settings: StudySettings
    scheme: Scheme

    @classmethod
    def find(cls, folder: str | Path | None = None) -> Self | None:
        """The study in `folder`. With no folder, the one that the current folder is in, if any."""
        if folder is None:
            folder = next(
                (p for p in (Path.cwd(), *Path.cwd().parents) if (p / SETTINGS_FILE).exists()), None
            )
            if folder is None:
                return None
        root = Path(folder).resolve()
        path = root / SETTINGS_FILE
        if not path.is_file():
            raise CurateError(f"{folder} is not a study: it has no {SETTINGS_FILE}. Run `curate init`.")
        fields = read_toml(path)
        check_format(path, fields.get("format_version"), STUDY_FORMAT)
        try:
            return cls(root, StudySettings.model_validate(fields), load_scheme(root / "scheme.toml"))
        except ValidationError as error:
            raise invalid(path, error) from None

    @classmethod
    def open(cls, folder: str | Path | None = None) -> Self:
        """As `find`, where a study is required."""
        study = cls.find(folder)
        if study is None:
            raise CurateError("This folder is not in a study. Run `curate init`, or name one with --study.")
        return study

    @property
    def private(self) -> Path:
        """The folder for raw posts, keys and tokens, readable by its owner alone."""
        folder = self.root / "private"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @property
    def key_path(self) -> Path:
        """The key behind the study's pseudonyms and time offsets."""
        return self.private / "key"

    def key(self) -> bytes:
        """The key, made on first use. Once there are posts, a new one would match none of their pseudonyms."""
        from curate.curation.deidentify import load_key

        if self.posts_path.exists() and not self.key_path.exists():
            raise CurateError(f"The study has posts, but its key is gone. Put it back at {self.key_path}.")
        return load_key(self.key_path)

    @property
    def ledger_path(self) -> Path:
        """The SQLite ledger of rounds, assignments and ratings."""
        return self.root / "ledger.sqlite"

    @property
    def posts_path(self) -> Path:
        """The de-identified posts."""
        return self.root / "posts.parquet"

    @cached_property
    def _posts_lock(self) -> BaseFileLock:
        return FileLock(self.private / "posts.lock")

    def posts(self) -> "pd.DataFrame":
        """The de-identified posts, in the order in which they were added."""
        import pandas as pd

        if not self.posts_path.exists():
            raise CurateError("The study has no posts yet. Add some with `curate anonymise FILE`.")
        return pd.read_parquet(self.posts_path)

    def add_posts(self, posts: "pd.DataFrame") -> int:
        """Store de-identified posts, and count the new ones.

        A post whose id is already stored is replaced in place, which is how a mended text gets in. Posts by
        an author who has withdrawn are left out.
        """
        import pandas as pd

        posts = posts.drop_duplicates(["id", "author", "text"])
        if len(clashes := posts.index[posts["id"].duplicated(keep=False)]):
            raise CurateError(f"Different posts share an id, in rows {some(clashes)}. Give each its own.")
        with self._posts_lock:
            posts = posts[~posts["author"].isin(self.withdrawn())]
            stored = self.posts() if self.posts_path.exists() else posts.iloc[:0]
            both = pd.concat([stored, posts], ignore_index=True)
            if (both.groupby("id")["author"].nunique() > 1).any():
                raise CurateError(
                    "The study already has posts with some of these ids, by other authors. "
                    "Give each post an id of its own, or have ids made with --column id=."
                )
            merged = both.drop_duplicates("id", keep="last").set_index("id").loc[both["id"].unique()]
            self._store(merged.reset_index())
        return len(merged) - len(stored)

    def withdrawn(self) -> set[str]:
        """The pseudonyms of the authors who have withdrawn."""
        path = self.root / "withdrawn.txt"
        return set(path.read_text(encoding="utf-8").split()) if path.exists() else set()

    def bar_author(self, author: str) -> None:
        """Record a withdrawal. From now on the author's posts are neither added nor released."""
        with self._posts_lock:
            write_text(self.root / "withdrawn.txt", "\n".join(sorted({author, *self.withdrawn()})) + "\n")

    def remove_barred(self) -> None:
        """Delete the posts of everyone who has withdrawn."""
        with self._posts_lock:
            posts = self.posts()
            self._store(posts[~posts["author"].isin(self.withdrawn())])

    def _store(self, posts: "pd.DataFrame") -> None:
        from curate.curation.tables import write_table

        write_table(posts, self.posts_path, private=True)


def init_study(
    folder: str | Path,
    *,
    scheme: str | Path | Scheme = "bipolar",
    annotators: Iterable[str] = (),
    experts: Iterable[str] = (),
    batch_cap: int | None = None,
    synthetic: bool = False,
) -> Study:
    """Start a study in `folder`, which may already hold other files.

    The scheme is copied in, so that no later change to curate or to the original file alters the study.
    """
    root = Path(folder).resolve()
    if (root / SETTINGS_FILE).exists():
        raise CurateError(f"{folder} is already a study. Edit its {SETTINGS_FILE} to change it.")
    chosen = load_scheme(scheme)
    try:
        settings = StudySettings(
            name=root.name,
            annotators=tuple(annotators),
            experts=tuple(experts),
            batch_cap=batch_cap,
            synthetic=synthetic,
        )
    except ValidationError as error:
        raise invalid("The study", error) from None

    if not (root / "scheme.toml").exists():
        write_text(
            root / "scheme.toml",
            tomli_w.dumps(chosen.model_dump(exclude_defaults=True), multiline_strings=True),
        )
    elif load_scheme(root / "scheme.toml") != chosen:
        raise CurateError(f"{folder} holds another scheme.toml. Use it with --scheme, or move it away.")
    study = Study(root, settings, chosen)
    write_text(study.private / ".gitignore", "*\n")
    with (root / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n# De-identified posts are still restricted, and the settings hold names.\n")
        ignored.write("/private/\n/study.toml\n/posts.parquet\n/ledger.sqlite*\n/releases/\n")
    # Written last: until it exists the folder is no study, and `init` can run again.
    write_text(root / SETTINGS_FILE, tomli_w.dumps(settings.model_dump(exclude_none=True)))
    return study
