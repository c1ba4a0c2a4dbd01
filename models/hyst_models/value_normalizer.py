"""Values as people enter them in edits, labels and hints, brought to a slot's normal form."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from hyst_models.dialogue import labels
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.slot_types.base import SlotType
from hyst_models.slot_types.text import get_text_key

_MAX_CACHED_LABELS = 20_000


class ValueNormalizer:
    """Each method raises `ValueError`, with a message that names the valid values."""

    def __init__(self, slot_type: SlotType, synonyms: Mapping[str, Sequence[str]]) -> None:
        self._slot_type, self._item_type = slot_type, slot_type.item_type
        self._synonyms = synonyms
        # A corpus repeats a label on every later turn.
        self._label_cache: dict[str, str] = {}

    def normalize_edit(self, value: str | Sequence[str]) -> str:
        """Return the normal form of a value, or of a list of items."""
        text = value if isinstance(value, str) else self._slot_type.join_items(value)
        return labels.normalize_value(self._normalize(labels.normalize_value(text), True))

    def normalize_label(self, value: object, *, can_extend: bool) -> labels.Label:
        """Return a label's valid spellings. If `can_extend`, a closed slot takes any value."""
        label = labels.normalize_label(value)
        if not label:
            return label
        spellings, errors = [], []
        for spelling in [label] if isinstance(label, str) else label:
            try:
                spellings.append(self._normalize_spelling(spelling))
            except ValueError as error:
                errors.append(error)
                spellings += [spelling] * (can_extend and self._item_type.is_closed)
        if not spellings:
            raise errors[0]
        return spellings[0] if isinstance(label, str) else list(dict.fromkeys(spellings))

    def check_hints(self, values: Iterable[str]) -> None:
        """A hint enters the state as it is, so one for a parsed type must be in normal form."""
        if self._item_type.accepts_spans or self._item_type.is_closed:
            return
        for value in dict.fromkeys(values):
            if (normalized := self._normalize(value, False)) != value:
                raise ValueError(f"write {value!r} in its normal form, {normalized!r}")

    def _normalize_spelling(self, text: str) -> str:
        if (normalized := self._label_cache.get(text)) is None:
            # A label for a span keeps its words, by which training finds it in the text.
            normalized = self._normalize(text, not self._item_type.accepts_spans)
            if len(self._label_cache) < _MAX_CACHED_LABELS:
                self._label_cache[text] = normalized
        return normalized

    def _normalize(self, text: str, resolves_synonyms: bool) -> str:
        """Return the items of `text`, or its alternatives, without blanks and duplicates."""
        if text == DONTCARE:
            return text
        items: dict[str, str] = {}
        for item in filter(None, self._slot_type.split_items(text)):
            if labels.normalize_value(item) == DONTCARE:
                raise ValueError(f"{DONTCARE!r} cannot be combined with other values")
            if resolves_synonyms and self._synonyms:
                item = self._values_by_synonym.get(get_text_key(item), item)
            item = self._normalize_item(item)
            items.setdefault(self._item_type.get_equality_key(item), item)
        if not items:
            raise ValueError("the value is blank. Send null to clear the slot")
        return self._slot_type.join_items([*items.values()])

    def _normalize_item(self, item: str) -> str:
        try:
            return item if item == DONTCARE else self._item_type.normalize_value(item)
        except ValueError as error:
            reason = str(error).removesuffix(".")
            advice = f"Write it as {self._item_type.describe_form()}"
            raise ValueError(reason if advice in reason else f"{reason}. {advice}") from error

    @cached_property
    def _values_by_synonym(self) -> dict[str, str]:
        # A listed value takes precedence over a synonym of another value.
        values = {*self._synonyms, *self._item_type.get_closed_values()}
        keys = set(map(get_text_key, values))
        return {
            key: value
            for value, synonyms in self._synonyms.items()
            for key in map(get_text_key, synonyms)
            if key not in keys
        }
