"""What the data is: schemes, records, study settings and the release manifest."""

from curate.schemas.base import Model, check_format, read_terms, read_text, read_toml
from curate.schemas.errors import CurateError, invalid, shown, some
from curate.schemas.manifest import RELEASE_FORMAT, Manifest
from curate.schemas.records import (
    CORE_POST_COLUMNS,
    LABEL_COLUMNS,
    POST_DTYPES,
    RATING_COLUMNS,
    TIME_DTYPE,
    Label,
    Post,
    Rating,
)
from curate.schemas.scheme import (
    BUILTIN_SCHEMES,
    SET_SEPARATOR,
    Kind,
    Level,
    Question,
    Scheme,
    Unit,
    fold_label,
    load_scheme,
    split_set,
)
from curate.schemas.settings import STUDY_FORMAT, DeidentifySettings, StudySettings, TableOptions

__all__ = [
    "BUILTIN_SCHEMES",
    "CORE_POST_COLUMNS",
    "LABEL_COLUMNS",
    "POST_DTYPES",
    "RATING_COLUMNS",
    "RELEASE_FORMAT",
    "SET_SEPARATOR",
    "STUDY_FORMAT",
    "TIME_DTYPE",
    "CurateError",
    "DeidentifySettings",
    "Kind",
    "Label",
    "Level",
    "Manifest",
    "Model",
    "Post",
    "Question",
    "Rating",
    "Scheme",
    "StudySettings",
    "TableOptions",
    "Unit",
    "check_format",
    "fold_label",
    "invalid",
    "load_scheme",
    "read_terms",
    "read_text",
    "read_toml",
    "shown",
    "some",
    "split_set",
]
