"""Pydantic models as a schema, and a state as a partial instance of one."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import Annotated, Any, Protocol, TypeAliasType, get_args
from zoneinfo import ZoneInfo

from pydantic import BaseModel, RootModel, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from hyst_models.dialogue.belief import DONTCARE
from hyst_models.errors import SchemaError
from hyst_models.schema import split_identifier
from hyst_models.schema_file import parse_schema
from hyst_models.schema_import.conversion import convert_title, convert_tools
from hyst_models.schema_import.fields import ImportedField
from hyst_models.schema_import.options import ImportOptions
from hyst_models.schema_import.references import EXTENSION, Path
from hyst_models.schema_import.tools import Tool
from hyst_models.slot_types.locales import get_currency
from hyst_models.slot_types.text import get_text_key
from hyst_models.validation import FieldError

# An instance applies these, so they get no note.
_VALIDATED_KEYWORDS = [
    "default",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "ge",
    "le",
    "gt",
    "lt",
]


class TrackedState(Protocol):
    """The part of an answer or of a history entry that a `Form` reads."""

    @property
    def state(self) -> Mapping[str, str]: ...
    @property
    def intent(self) -> str | None: ...


class Form[M: BaseModel]:
    """A pydantic model, or several, as a schema with one intent for each model.

    `schema` is the result, and `notes` names what it does not hold.
    """

    def __init__(
        self,
        models: type[M] | Sequence[type[M]],
        *,
        locale: str | None = None,
        timezone: str | None = None,
    ) -> None:
        self._models = _index_models([*models] if isinstance(models, Sequence) else [models])
        tools = [
            Tool(name, "", model.model_json_schema(False, schema_generator=_SchemaGenerator))
            for name, model in self._models.items()
        ]
        try:
            options = ImportOptions(locale, timezone)
            content, self.notes, self._fields = convert_tools(
                tools, options, [], _VALIDATED_KEYWORDS
            )
            self.schema = parse_schema(content)
        except FieldError as error:
            raise SchemaError(f"The pydantic model cannot be a schema: {error}") from None

    def create_instance(self, answer: TrackedState) -> M | None:
        """Return the state as a partial instance of the only model, or of the active intent's.

        An unset field has its default or None, and an invalid one has None. Neither is in
        `model_fields_set`. With several models and no active intent, return None.
        """
        if (intent := self._choose_intent(answer)) is None:
            return None
        return _construct_model(self._models[intent], self._convert_state(intent, answer.state)[0])

    def find_invalid_values(self, answer: TrackedState) -> dict[str, str]:
        """Return the reason for each slot that is set, but that `create_instance` omits."""
        intent = self._choose_intent(answer)
        return {} if intent is None else self._convert_state(intent, answer.state)[1]

    def _choose_intent(self, answer: TrackedState) -> str | None:
        if len(self._models) == 1:
            return next(iter(self._models))
        return answer.intent if answer.intent in self._models else None

    def _convert_state(
        self, intent: str, state: Mapping[str, str]
    ) -> tuple[dict[Path, object], dict[str, str]]:
        values: dict[Path, object] = {}
        errors: dict[str, str] = {}
        # A datetime field has two slots.
        for path, group in groupby(self._fields[intent], lambda field: field.path):
            fields = [*group]
            names = [field.slot["name"] for field in fields]
            if not all(name in state for name in names):
                continue
            if indifferent := [name for name in names if state[name] == DONTCARE]:
                if fields[0].is_required:
                    errors |= dict.fromkeys(indifferent, "A specific value is required")
                continue
            try:
                values[path] = self._validate_field(intent, fields, [state[n] for n in names])
            except ValueError as error:
                reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
                errors |= dict.fromkeys(names, str(reason))
                # Not the default, which would pass for what the user said.
                values[path] = None
        return values, errors

    def _validate_field(self, intent: str, fields: list[ImportedField], texts: list[str]) -> object:
        field, adapter = fields[0], _create_adapter(self._models[intent], fields[0].path)
        items = [self.schema.slot_types[field.slot["name"]].split_items(text) for text in texts]
        if field.slot.get("multiple"):
            value: object = [self._convert_item(field, item) for item in items[0]]
        elif any(len(each) > 1 for each in items):
            raise ValueError("The value should be one of the alternatives")
        elif len(fields) == 1:
            value = self._convert_item(field, texts[0])
        else:
            local_time = datetime.fromisoformat("T".join(texts))
            value = local_time.replace(tzinfo=ZoneInfo(self.schema.timezone or "UTC"))
            try:
                return adapter.validate_python(value)
            except ValidationError as error:
                if error.errors()[0]["type"] != "timezone_naive":
                    raise
                value = local_time
        return adapter.validate_python(value, strict=False)

    def _convert_item(self, field: ImportedField, item: str) -> object:
        if field.choices:
            return field.choices.get(get_text_key(item), item)
        if field.slot["type"] == "boolean":
            return {"yes": True, "no": False}.get(item, item)
        if field.slot["type"] == "money" and field.is_numeric:
            amount, _, currency = item.partition(" ")
            if currency != (expected := get_currency(self.schema.locale)):
                raise ValueError(f"The amount should be in {expected}")
            return amount
        return item


class _SchemaGenerator(GenerateJsonSchema):
    """Keeps what pydantic's own JSON Schema omits, or fails on."""

    def enum_schema(self, schema: core_schema.EnumSchema) -> dict[str, Any]:
        choices = [
            {"const": member.value, "title": split_identifier(member.name)}
            for member in schema["members"]
        ]
        return {"oneOf": choices}

    def date_schema(self, schema: core_schema.DateSchema) -> dict[str, Any]:
        options = {EXTENSION: {"prefer": "past"}} if schema.get("now_op") == "past" else {}
        return super().date_schema(schema) | options

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> dict[str, Any]:
        return {"type": "dataclass"}

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> dict[str, Any]:
        return {"type": "typeddict"}

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> dict[str, Any]:
        return {"type": "class"}


def _index_models[M: BaseModel](models: list[type[M]]) -> dict[str, type[M]]:
    by_name: dict[str, type[M]] = {}
    for model in models:
        if not _is_model(model) or issubclass(model, RootModel):
            raise SchemaError(f"Give a pydantic model class with fields, not {repr(model)[:100]}.")
        name = convert_title(model.model_config.get("title") or model.__name__)
        if by_name.setdefault(name, model) is not model:
            raise SchemaError(f"Two pydantic models give the intent {name!r}. Rename one.")
    return by_name


def _is_model(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, BaseModel)


def _find_models(annotation: object) -> Iterator[Any]:
    """Yield the models in an annotation such as `Address | None`."""
    if _is_model(annotation):
        yield annotation
    if isinstance(annotation, TypeAliasType):
        yield from _find_models(annotation.__value__)
    for argument in get_args(annotation):
        yield from _find_models(argument)


@lru_cache(maxsize=4096)
def _create_adapter(model: type[BaseModel], path: Path) -> TypeAdapter[Any]:
    """Return the validator of the field at `path`, with its constraints."""
    field = model.model_fields[path[0]]
    if len(path) > 1:
        return _create_adapter(next(_find_models(field.annotation)), path[1:])
    annotation: Any = field.annotation
    return TypeAdapter(Annotated[annotation, *field.metadata] if field.metadata else annotation)


def _construct_model[M: BaseModel](model: type[M], values: Mapping[Path, object]) -> M:
    arguments: dict[str, Any] = {}
    given_names = {path[0] for path in values}
    for name, field in model.model_fields.items():
        if (name,) in values:
            arguments[name] = values[name,]
        elif name in given_names:
            nested = {path[1:]: value for path, value in values.items() if path[0] == name}
            arguments[name] = _construct_model(next(_find_models(field.annotation)), nested)
        elif field.is_required():
            arguments[name] = None
    set_names = {path[0] for path, value in values.items() if value is not None}
    return model.model_construct(set_names, **arguments)
