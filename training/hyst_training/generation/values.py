"""Sampling of slot values, and their wording by either speaker."""

from datetime import datetime
from random import Random

from hyst_models.slot_types.base import SampleOptions
from hyst_training.generation import traits
from hyst_training.generation.slot_state import SlotState, Value
from hyst_training.generation.surface import Style, mark_value, restyle_span
from hyst_training.generation.text_variation import vary_text_value

_MAX_ATTEMPTS = 8


class ValueSampler:
    def __init__(self, random: Random, now: datetime, style: Style) -> None:
        self._random = random
        self._now = now
        self._style = style

    def get_options(self, slot: SlotState, *, is_user: bool = True) -> SampleOptions:
        is_spoken = is_user and self._style == "spoken"
        return SampleOptions(self._now, is_spoken, slot.spec.range, slot.spec.units)

    def draw(self, slot: SlotState, *avoid: Value, is_user: bool = True) -> Value:
        """Return a value that differs from `avoid` and `slot.items`, if the slot has enough."""
        excluded = {value.label.casefold() for value in (*avoid, *slot.items)}
        for attempt in range(3 * _MAX_ATTEMPTS):
            value = self._draw_any(slot, is_user)
            key = value.label.casefold()
            if key not in excluded and (attempt >= _MAX_ATTEMPTS or key not in slot.mentioned):
                break
        slot.mentioned.add(key)
        return value

    def draw_distinct(self, slot: SlotState, count: int, *, is_user: bool = True) -> list[Value]:
        """Return from 1 to `count` values with different labels."""
        values: dict[str, Value] = {}
        for _ in range(count):
            value = self.draw(slot, *values.values(), is_user=is_user)
            values.setdefault(value.label, value)
        return list(values.values())

    def restyle(self, slot: SlotState, value: Value) -> Value:
        """Return `value` as the user says it. A span's label follows its text."""
        if slot.is_span or slot.type in traits.NAME:
            text = restyle_span(value.label, self._style)
            return Value(text, text if slot.is_span else value.label)
        return Value(value.text or self._format_label(slot, value.label), value.label)

    def mark(self, slot: SlotState, value: Value) -> str:
        """Return the text of a freshly drawn value, to be put into a template."""
        is_verbatim = slot.is_span or slot.type in traits.VERBATIM
        return mark_value(value.text, is_verbatim=is_verbatim)

    def quote(self, slot: SlotState, value: Value) -> str:
        """Return the user's wording of a value that was mentioned earlier."""
        return self.mark(slot, self.restyle(slot, value))

    def echo(self, slot: SlotState, value: Value) -> str:
        """Return the assistant's wording of a value that was mentioned earlier."""
        if slot.is_span:
            return self.mark(slot, value)
        keeps_text = slot.type not in traits.NORMALIZED_IN_ECHO
        if value.text and keeps_text and self._random.random() < 0.5:
            return self.mark(slot, value)
        return self.mark(slot, Value(self._format_label(slot, value.label) or value.text, ""))

    def _draw_any(self, slot: SlotState, is_user: bool) -> Value:
        random, spec = self._random, slot.spec
        style = self._style if is_user else "written"
        if spec.values:
            label = random.choice(spec.values)
            if (synonyms := spec.synonyms.get(label)) and is_user and random.random() < 0.3:
                text = restyle_span(random.choice(synonyms), style)
                return Value(text, text if slot.is_span else label)
            if not slot.is_span:
                return Value(restyle_span(label.replace("_", " "), style), label)
            text = restyle_span(vary_text_value(random, spec, label), style)
            if style == "chat" and random.random() < 0.5:
                text = text.lower()
            return Value(text, text)
        sample = slot.item_type.generate_sample(random, self.get_options(slot, is_user=is_user))
        if sample is None:
            raise ValueError(f"Slot {spec.key!r} of type {spec.type!r} has no sample values.")
        text, label = sample
        if spec.type in traits.NAME and (slot.is_span or not is_user):
            text = label
        elif not is_user and spec.type in traits.DICTATED:
            text = label if random.random() < 0.5 else text
        if spec.type in traits.NAME and style == "chat" and text == label and random.random() < 0.5:
            text = text.lower()
            label = slot.item_type.normalize_span(text)
        if slot.is_span:
            text = label = text.lower() if style == "spoken" else text
        return Value(text, label)

    def _format_label(self, slot: SlotState, label: str) -> str:
        return slot.item_type.format_value(label, self._random, self._now)
