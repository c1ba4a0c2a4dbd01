"""Annotations that choose a slot's type or options in a pydantic model."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import GetJsonSchemaHandler
from pydantic_core import CoreSchema

from hyst_models.schema_import.references import EXTENSION


class SlotOptions:
    """Fields of a slot: `Annotated[str, SlotOptions(type="identifier", mask="AA99")]`.

    They are also written to the model's JSON Schema, so an exported file gives the same slots.
    """

    def __init__(self, **fields: object) -> None:
        self._fields = fields

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        node = handler(schema)
        return node | {EXTENSION: node.get(EXTENSION, {}) | self._fields}


type Phone = Annotated[str, SlotOptions(type="phone")]
type Person = Annotated[str, SlotOptions(type="person")]
type Identifier = Annotated[str, SlotOptions(type="identifier")]
type Money = Annotated[Decimal, SlotOptions(type="money")]
