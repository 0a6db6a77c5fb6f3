"""Tasks and models by name. A class is imported only when it is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from curate.modeling import studies
from curate.schemas import CurateError, invalid, shown

if TYPE_CHECKING:
    from curate.modeling.models.base import Model, Settings
    from curate.modeling.tasks.base import Task

S = TypeVar("S", bound=BaseModel)

TASKS = {
    "future": "curate.modeling.tasks.future:FutureTask",
    "user": "curate.modeling.tasks.user:UserTask",
    "post": "curate.modeling.tasks.post:PostTask",
    **studies.TASKS,
}
MODELS = {
    "reader": "curate.modeling.models.reader:Reader",
    "linear": "curate.modeling.models.linear:Linear",
    "lee": "curate.modeling.models.lee:Lee",
    "sdm": "curate.modeling.models.sdm:Sdm",
    "c-cnn": "curate.modeling.models.c_cnn:CCnn",
    "sismo": "curate.modeling.models.sismo:Sismo",
    "statenet": "curate.modeling.models.statenet:StateNet",
    "uos": "curate.modeling.models.uos:Uos",
    "tvarm": "curate.modeling.models.tvarm:TvarM",
    "tinvm": "curate.modeling.models.c_cnn:CCnn",
    "hybrid": "curate.modeling.models.hybrid:Hybrid",
    "majority": "curate.modeling.models.floors:Majority",
    "tfidf": "curate.modeling.models.floors:Tfidf",
    "post_count": "curate.modeling.models.floors:PostCount",
    "highest_past": "curate.modeling.models.floors:HighestPast",
    **studies.MODELS,
}


def task_class(name: str) -> "type[Task]":
    """The task of that name."""
    found: type[Task] = resolve_name(TASKS[_known(name, TASKS, "task")])
    return found


def make_task(name: str, settings: Mapping[str, Any] | None = None) -> "Task":
    """The task of that name, with its settings checked."""
    kind = task_class(name)
    return kind(parse_settings(kind.Settings, settings or {}, f"the task '{name}'"))


def task_with(name: str, settings: Mapping[str, Any]) -> "tuple[Task, dict[str, Any]]":
    """The task of that name with those of the settings that it has, and the rest, which are for models."""
    own = {key: value for key, value in settings.items() if key in task_class(name).Settings.model_fields}
    return make_task(name, own), {key: value for key, value in settings.items() if key not in own}


@dataclass(frozen=True)
class Recipe:
    """A model's class and settings: all that is needed to fit it afresh."""

    name: str
    kind: "type[Model]"
    settings: "Settings"

    @classmethod
    def parse(cls, name: str, settings: Mapping[str, Any] | None = None) -> Self:
        """Read a name such as `lee`, or one with presets such as `lee/paper/no-bilstm`."""
        base, *presets = name.split("/")
        base = _known(base, MODELS, "model")
        kind: type[Model] = resolve_name(MODELS[base])
        known: dict[str, Mapping[str, Any]] = {"default": {}, **kind.presets}
        presets = [_known(preset, known, f"preset of '{base}'") for preset in presets]
        fields = {key: value for preset in presets for key, value in known[preset].items()}
        checked = parse_settings(kind.Settings, {**fields, **(settings or {})}, f"the model '{base}'")
        return cls("/".join([base, *presets]), kind, checked)

    def changed(self, settings: Mapping[str, Any]) -> Self:
        """The same model with some settings replaced."""
        fields = {**self.settings.model_dump(), **settings}
        checked = parse_settings(self.kind.Settings, fields, f"the model '{self.name}'")
        return type(self)(self.name, self.kind, checked)

    def pinned(self) -> Self:
        """With its pretrained models fetched, and tied to their present revisions."""
        return type(self)(self.name, self.kind, self.settings.pinned())

    def accepts(self, setting: str) -> bool:
        """Whether the model has a setting of that name."""
        return setting in self.kind.Settings.model_fields

    def new(self, levels: tuple[str, ...], seed: int) -> "Model":
        """An unfitted model."""
        return self.kind(self.settings, levels, seed)


def parse_settings(kind: type[S], fields: Mapping[str, Any], owner: str) -> S:
    """Check settings, naming the ones that exist if one is misspelt."""
    for name in fields.keys() - kind.model_fields.keys():
        known = ", ".join(kind.model_fields) or "none"
        raise CurateError(f"There is no setting {shown(name)} for {owner}. Its settings are: {known}.")
    try:
        return kind.model_validate(dict(fields))
    except ValidationError as error:
        raise invalid(f"A setting of {owner}", error) from None


def _known(name: str, table: Mapping[str, object], what: str) -> str:
    def folded(text: str) -> str:
        return text.strip().casefold().replace("-", "").replace("_", "")

    for known in table:
        if folded(known) == folded(name):
            return known
    raise CurateError(f"There is no {what} called {shown(name)}. Choose from: {', '.join(table)}.")
