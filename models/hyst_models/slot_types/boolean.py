"""The `boolean` slot type."""

from hyst_models.slot_types.base import SlotType

_SPELLINGS = {
    **dict.fromkeys(("yes", "y", "true", "1"), "yes"),
    **dict.fromkeys(("no", "n", "false", "0"), "no"),
}


class BooleanType(SlotType):
    name = "boolean"
    form = '"yes" or "no"'
    is_closed = True
    opposite_values = ("yes", "no")

    def get_closed_values(self) -> tuple[str, ...]:
        return self.opposite_values

    def normalize_value(self, value: str) -> str:
        # A version 1 schema can list further values, as MultiWOZ lists "free".
        if value in self.values and value.casefold() not in _SPELLINGS:
            return value
        if (key := value.strip().casefold()) not in _SPELLINGS:
            raise self.create_error(value)
        return _SPELLINGS[key]
