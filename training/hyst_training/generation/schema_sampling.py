"""Random schemas, drawn from the businesses of the library."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from hyst_models.schema import Intent, Schema, Slot
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_training.generation import traits
from hyst_training.generation.business import Business, IntentSpec, SlotSpec
from hyst_training.generation.context import Binding
from hyst_training.generation.scripts import Script
from hyst_training.generation.slot_state import SlotState

_TIMEZONES = {
    "en-GB": ("Europe/London",),
    "en-US": ("America/New_York", "America/Chicago", "America/Los_Angeles"),
    "en-AU": ("Australia/Sydney", "Australia/Perth"),
    "en-CA": ("America/Toronto", "America/Vancouver"),
    "en-IE": ("Europe/Dublin",),
    "en-NZ": ("Pacific/Auckland",),
    "en-IN": ("Asia/Kolkata",),
}
_NAME_STYLES: list[Callable[[list[str]], str]] = [
    "_".join,
    "-".join,
    " ".join,
    lambda words: words[0] + "".join(map(str.capitalize, words[1:])),
    lambda words: "".join(map(str.capitalize, words)),
]
_NAME_STYLE_WEIGHTS = (70, 8, 4, 12, 6)
# The share of typed slots that a schema with degradation declares as text.
_DEGRADATION_RATE = 0.1
_QUESTIONNAIRE_BOOLEANS = 9


class SchemaSampler:
    def __init__(self, library: Sequence[Business]) -> None:
        self._specs = [spec for business in library for spec in business.slots.values()]
        self._specs_by_type: dict[str, list[SlotSpec]] = defaultdict(list)
        for spec in self._specs:
            self._specs_by_type[spec.type].append(spec)

    def draw_binding(self, random: Random, business: Business, script: Script | None) -> Binding:
        """Return a schema for `business` with which `script`, if any, can be played."""
        specs, hidden = _select_slots(random, business, script)
        foreign = self._draw_foreign_slots(random, business, specs) if random.random() < 0.3 else []
        if not script:
            # Any text slot may be a list, so that the network learns lists from every business.
            specs = [
                replace(spec, multiple=True)
                if spec.type in traits.FREE_TEXT and spec not in hidden and random.random() < 0.15
                else spec
                for spec in specs
            ]
        specs += foreign
        random.shuffle(specs)
        locale = business.locale if random.random() < 0.8 else random.choice(list(_TIMEZONES))
        namer = _Namer(random)
        description_rate = random.choice((1, 1, 1, 1, 0.9, 0.9, 0.5, 0))
        degradation_rate = random.choice((0, 0, 0, _DEGRADATION_RATE, 4 * _DEGRADATION_RATE))
        typed_keys = script.typed_slot_keys if script else frozenset()
        visible_types = {spec.type for spec in specs}
        slots, states = [], {}
        for spec in (*specs, *hidden):
            is_span = spec.type in traits.FREE_TEXT or (
                spec.type not in traits.CLOSED
                and spec.key not in typed_keys
                and random.random() < degradation_rate
            )
            closed_values = tuple(spec.values) if spec.type in traits.LISTED else ()
            item_type = SLOT_TYPES[spec.type](locale, closed_values, spec.mask, spec.prefer)
            state = states[spec.key] = SlotState(spec, None, item_type, is_span)
            if spec in hidden:
                state.needs_specific_wording = spec.type in visible_types
                continue
            state.needs_specific_wording = spec in foreign
            has_description = random.random() < description_rate
            state.name = namer.draw_slot_name(spec, has_description)
            slots.append(_build_slot(random, state, state.name, has_description))
        intents = _select_intents(random, business, script)
        has_intents = random.random() < 0.88
        intent_names = {i.key: namer.format_name(i.key) if has_intents else None for i in intents}
        requestable = {key: namer.format_name(key) for key in business.requestable}
        requestable = {k: name for k, name in requestable.items() if random.random() < 0.75}
        schema = Schema(
            version=2,
            description=random.choice(business.descriptions) if random.random() < 0.8 else "",
            locale=locale,
            timezone=random.choice(_TIMEZONES.get(locale, ("UTC",))),
            slots=slots,
            intents=[
                _build_intent(random, intent, name, states, description_rate)
                for intent in intents
                if (name := intent_names[intent.key])
            ],
            requestable=list(requestable.values()),
        )
        return Binding(schema, business, states, intent_names, requestable)

    def draw_questionnaire(self, random: Random, business: Business) -> Business:
        """Return `business` with two of its slots, and with booleans of any business."""
        specs = random.sample(list(business.slots.values()), 2)
        booleans = [spec for name in traits.POLAR for spec in self._specs_by_type[name]]
        for spec in random.sample(booleans, _QUESTIONNAIRE_BOOLEANS):
            if not any(spec.key == each.key or spec.name_words & each.name_words for each in specs):
                specs.append(spec)
        return replace(business, slots={spec.key: spec for spec in specs}, requestable={})

    def _draw_foreign_slots(
        self, random: Random, business: Business, present: Sequence[SlotSpec]
    ) -> list[SlotSpec]:
        """Return slots of other businesses that mean something else than any of `business`."""
        own = list(business.slots.values())
        foreign: list[SlotSpec] = []
        for _ in range(min(random.randint(1, 4), 20 - len(present))):
            is_same_type = random.random() < 0.6
            pool = self._specs_by_type[random.choice(present).type] if is_same_type else self._specs
            spec = random.choice(pool)
            if not any(
                spec.key == other.key
                or spec.name_words & other.name_words - {"date", "time", "day"}
                or (spec.type == other.type and spec.type in traits.CONTACT)
                for other in (*own, *foreign)
            ):
                foreign.append(spec)
        return foreign


class _Namer:
    """Gives a schema's slots distinct names in one naming convention."""

    def __init__(self, random: Random) -> None:
        self._random = random
        [self._join] = random.choices(_NAME_STYLES, _NAME_STYLE_WEIGHTS)
        self._used: set[str] = set()

    def format_name(self, text: str) -> str:
        return self._join(re.findall(r"[^\W_]+", text.lower().replace("'s", "")))

    def draw_slot_name(self, spec: SlotSpec, has_description: bool) -> str:
        is_from_noun = has_description and self._random.random() < 0.3
        name = self.format_name(self._random.choice(spec.nouns) if is_from_noun else spec.key)
        if name.lower() in self._used:
            name = self.format_name(spec.key)
        while name.lower() in self._used:
            name += "2"
        self._used.add(name.lower())
        return name


def _select_slots(
    random: Random, business: Business, script: Script | None
) -> tuple[list[SlotSpec], list[SlotSpec]]:
    """Return the slots of the schema, and those that are talked about without being in it."""
    specs = list(business.slots.values())
    random.shuffle(specs)
    count = round(random.triangular(4, 18, 11))
    if not script:
        return specs[:count], [spec for spec in specs[count:][:2] if random.random() < 0.5]
    used = [spec for spec in specs if spec.key in script.slot_keys]
    unused = [spec for spec in specs if spec.key not in script.slot_keys]
    visible = used + unused[: max(2, count - len(used))]
    types = [spec.type for spec in visible]
    # A script's wording need not tell a hidden slot from a visible one of the same type.
    hidden = [
        spec
        for spec in used
        if (spec.type in traits.CLOSED or types.count(spec.type) == 1) and random.random() < 0.08
    ][: max(0, len(visible) - 4)]
    return [spec for spec in visible if spec not in hidden], hidden


def _select_intents(random: Random, business: Business, script: Script | None) -> list[IntentSpec]:
    intents = list(business.intents.values())
    random.shuffle(intents)
    used = script.intent_keys if script else frozenset()
    return intents[:1] + [i for i in intents[1:] if i.key in used or random.random() < 0.85]


def _build_slot(random: Random, state: SlotState, name: str, has_description: bool) -> Slot:
    spec = state.spec
    description = random.choice(spec.descriptions) if has_description else ""
    if not state.is_span:
        values = list(spec.values) if spec.type in traits.LISTED else []
        random.shuffle(values)
        return Slot(
            name=name,
            description=description,
            type=spec.type,
            multiple=spec.multiple,
            mask=spec.mask,
            prefer=spec.prefer,
            values=values,
        )
    draw = random.random()
    samples = random.sample(spec.values, min(random.randint(1, 3), len(spec.values) // 3))
    return Slot(
        name=name,
        description=description,
        type="text" if random.random() < 0.8 or draw > 0.88 else None,
        multiple=spec.multiple,
        examples=samples if draw < 0.35 else [],
        values=samples if draw > 0.88 else [],
    )


def _build_intent(
    random: Random,
    intent: IntentSpec,
    name: str,
    states: dict[str, SlotState],
    description_rate: float,
) -> Intent:
    has_description = random.random() < max(description_rate, 0.3)
    example_count = min(random.choice((0, 0, 0, 0, 1, 2)), len(intent.utterances) // 3)
    required = [states[key].name for key in intent.required if key in states]
    return Intent(
        name=name,
        description=random.choice(intent.descriptions) if has_description else "",
        required=list(filter(None, required)),
        examples=random.sample(intent.utterances, example_count),
    )
