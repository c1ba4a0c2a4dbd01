"""The request bodies and query strings. Their descriptions appear in the OpenAPI file."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, RootModel

from hyst.sessions.transactions import MAX_WRITES
from hyst_models.dialogue.turn import MAX_VALUE, Name, Turn

MAX_PAGE_SIZE = 200


class TurnRequest(Turn):
    """What the assistant said, and what the user answered. Give either `user` or `asr`."""

    model_config = ConfigDict(
        json_schema_extra={
            "oneOf": [
                {"required": ["user"], "properties": {"user": {"type": "string"}}},
                {"required": ["asr"], "properties": {"asr": {"type": "array"}}},
            ],
            "examples": [{"system": "Which part of town?", "user": "A hotel in the east, please."}],
        }
    )

    model: Name | None = Field(
        None, description="An offered model's name. The first turn chooses for the session."
    )


class Edit(RootModel[dict[str, Annotated[str, Field(max_length=MAX_VALUE)] | None]]):
    """Slots to set to a value, or to clear with null."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"hotel-area": "west", "hotel-stars": None}]}
    )


class EmptyQuery(BaseModel):
    # Otherwise `?dryrun=true` would store the turn.
    model_config = ConfigDict(extra="forbid")


class TurnQuery(EmptyQuery):
    dry_run: bool = Field(False, description="Respond, but store nothing.")


class SchemaQuery(EmptyQuery):
    locale: str = Field("", description="For a schema that gives none, such as en-GB.")
    timezone: str = Field("", description="For a schema that gives none, such as Europe/London.")


class HistoryQuery(EmptyQuery):
    offset: int = Field(0, ge=0, le=MAX_WRITES, description="The number of entries to skip.")
    limit: int = Field(100, ge=1, le=MAX_PAGE_SIZE, description="The most entries to return.")
