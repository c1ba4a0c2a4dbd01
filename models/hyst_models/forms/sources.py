"""The Python objects that `Conversation` and the client take as a schema."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from hyst_models.errors import SchemaError
from hyst_models.forms.form import Form
from hyst_models.schema import Schema
from hyst_models.schema_file import import_schema, import_schema_file, log_notes
from hyst_models.schema_import.options import ImportOptions
from hyst_models.validation import FieldError

type SchemaSource = (
    str
    | Path
    | Mapping[str, Any]
    | Sequence[Mapping[str, Any]]
    | type[BaseModel]
    | Sequence[type[BaseModel]]
    | Form[Any]
    | Schema
)


class LoadedSchema(NamedTuple):
    schema: Schema
    notes: list[str]
    # Set if the source is pydantic's.
    form: Form[Any] | None = None


def load_source(source: SchemaSource, options: ImportOptions) -> LoadedSchema:
    """Convert `source`, or raise `SchemaError`. Log a warning for each note."""
    loaded = _convert_source(source, options)
    log_notes("Schema import", tuple(loaded.notes))
    return loaded


def _convert_source(source: SchemaSource, options: ImportOptions) -> LoadedSchema:
    if isinstance(source, Schema):
        return LoadedSchema(source, [])
    if isinstance(source, str | Path):
        return LoadedSchema(*import_schema_file(Path(source), options))
    content: Any = [*source] if isinstance(source, Sequence) else source
    first = content[0] if isinstance(content, list) and content else content
    if isinstance(first, type | BaseModel):
        content = Form(content, **options._asdict())
    if isinstance(content, Form):
        return LoadedSchema(content.schema, content.notes, content)
    try:
        document = dict(content) if isinstance(content, Mapping) else content
        return LoadedSchema(*import_schema(document, options))
    except FieldError as error:
        raise SchemaError(f"The schema is not valid: {error}") from None
