"""The type of a slot with `"multiple": true`."""

from dataclasses import dataclass, field

from hyst_models.slot_types.base import SlotType


@dataclass(frozen=True)
class ListType(SlotType):
    """Wraps an item type. Text is parsed with `item_type`, one item at a time."""

    name = "list"

    wrapped_type: SlotType = field(kw_only=True)

    @property
    def item_type(self) -> SlotType:
        return self.wrapped_type

    def describe_form(self) -> str:
        return f'{self.item_type.describe_form()}, with "|" between items'

    def get_closed_values(self) -> tuple[str, ...]:
        return self.item_type.get_closed_values()

    def normalize_value(self, value: str) -> str:
        """Return the normal forms of the items in order, without blanks and duplicates."""
        items: dict[str, str] = {}
        for item in filter(None, map(str.strip, self.split_items(value))):
            normalized = self.item_type.normalize_value(item)
            items.setdefault(self.item_type.get_equality_key(normalized), normalized)
        if not items:
            raise self.create_error(value)
        return self.join_items([*items.values()])

    def get_equality_key(self, value: str) -> str:
        """Return a key that does not depend on the order of the items."""
        keys = set(map(self.item_type.get_equality_key, self.split_items(value)))
        return self.join_items(sorted(keys))
