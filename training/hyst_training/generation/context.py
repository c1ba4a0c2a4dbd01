"""The state of one dialogue under construction."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.dialogue.belief import USER_ACTS, UserAct
from hyst_models.dialogue.turn import Act
from hyst_models.schema import Schema
from hyst_training.generation.business import Business, IntentSpec
from hyst_training.generation.phrase_bank import draw_phrase
from hyst_training.generation.slot_state import SlotState, Value
from hyst_training.generation.surface import Style, join_sentences, render_text
from hyst_training.generation.values import ValueSampler

_STYLES: tuple[Style, ...] = ("written", "spoken", "chat")
_STYLE_WEIGHTS = (60, 25, 15)
_FIRST_DAY = datetime(2024, 1, 1)
_DAY_COUNT = 8 * 365
# Acts that the wording of a template shows, whichever scenario uses it.
_THANKS = re.compile(
    r"\b(?:thanks(?! to)|thank you|cheers|ta|much obliged|appreciated?|grateful)\b"
    r"(?![^\x01\x02]*\x03)",
    re.IGNORECASE,
)
_LEADING_NO = re.compile(
    r"(?:(?:Actually|Sorry|Oh|Hmm|Ah),? )?(?:[Nn]o|Nope|Nah)(?:[,.!]| no\b| wait)"
)
_LEADING_YES = re.compile(r"(?:Oh,? )?(?:[Yy]es|[Yy]eah|Yep|Yup|Sure)[,.!]")


@dataclass(frozen=True)
class Binding:
    """How a business's wording maps to the schema that labels a dialogue."""

    schema: Schema
    business: Business
    slots: Mapping[str, SlotState]
    # By key, each intent that users take up, with its name in the schema or None if it has none.
    intent_names: Mapping[str, str | None]
    # By key, the name of each requestable that the schema has.
    requestable_names: Mapping[str, str]


class GenerationContext:
    """Collects the assistant's words and the state changes of a turn, until `reply` ends it."""

    def __init__(self, binding: Binding, random: Random, now: datetime | None = None) -> None:
        self.random = random
        self.binding = binding
        self.business = binding.business
        self.style = random.choices(_STYLES, _STYLE_WEIGHTS)[0]
        offset = timedelta(days=random.randrange(_DAY_COUNT), minutes=random.randrange(420, 1320))
        zone = ZoneInfo(binding.schema.timezone or "UTC")
        self.now = now.astimezone(zone) if now else (_FIRST_DAY + offset).replace(tzinfo=zone)
        self.values = ValueSampler(random, self.now, self.style)
        self.turns: list[LabelledTurn] = []
        self.intent: IntentSpec | None = None
        # The slots of the current domain, which is all of them in a schema without domains.
        self.slots = list(binding.slots.values())
        # The slots that the last turn changed.
        self.last_changed: list[SlotState] = []
        # The pool from which the assistant responds to the last turn, if it needs a response.
        self.response_pool = ""
        # If True, the utterance being composed has a request to which fragments can be appended.
        self.accepts_fragments = False
        # The name that the assistant greeted with, if any.
        self.assistant_name = ""
        self._changed: list[SlotState] = []
        self._system_parts: list[str] = []
        self._system_acts: list[Act] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def phrase(self, pool: str, required: str = "", /, **fields: str) -> str:
        return draw_phrase(self.random, pool, required, **fields)

    def maybe_phrase(self, probability: float, pool: str) -> str:
        return self.phrase(pool) if self.chance(probability) else ""

    def draw_noun(self, slot: SlotState) -> str:
        nouns = slot.spec.nouns
        noun = self.random.choice(nouns)
        others = (s for s in self.slots if s is not slot)
        if slot.needs_specific_wording or any(noun in s.spec.nouns for s in others):
            return max(nouns, key=len)
        return noun

    def choose_slot(self, predicate: Callable[[SlotState], object]) -> SlotState | None:
        slots = list(filter(predicate, self.slots))
        return self.random.choice(slots) if slots else None

    def choose_unset_slot(
        self, predicate: Callable[[SlotState], object] = lambda _: True
    ) -> SlotState | None:
        """Return an unset slot, with a bias towards those of the current intent."""
        slots = [slot for slot in self.slots if not slot.items and predicate(slot)]
        if not slots:
            return None
        required = self.intent.required if self.intent else ()
        optional = self.intent.optional if self.intent else ()
        weights = [
            8 if s.spec.key in required else 5 if s.spec.key in optional else 1 for s in slots
        ]
        # Free text has no parser to help, and so needs the most examples.
        weights = [weight * (1 + slot.is_span) for weight, slot in zip(weights, slots, strict=True)]
        return self.random.choices(slots, weights)[0]

    def set_intent(self, intent: IntentSpec | None) -> None:
        self.intent = intent
        if intent and intent.domain:
            self.set_domain(intent.domain)

    def set_domain(self, domain: str) -> None:
        slots = self.binding.slots.values()
        self.slots = [slot for slot in slots if slot.spec.domain in ("", domain)]

    def set_items(self, slot: SlotState, items: Iterable[Value]) -> None:
        """Replace the slot's value. No items clear it."""
        items = tuple(items)
        labels = [item.label for item in items]
        if slot not in self._changed and labels != [item.label for item in slot.items]:
            slot.history.append(slot.items)
            self._changed.append(slot)
        slot.items = items

    def add_value(self, slot: SlotState, value: Value) -> None:
        """Set the slot to `value`, or append `value` if the slot is a list."""
        if not (slot.spec.multiple and slot.has_value):
            self.set_items(slot, [value])
        elif all(item.label.casefold() != value.label.casefold() for item in slot.items):
            self.set_items(slot, [*slot.items, value])

    def say(self, text: str) -> None:
        """Append `text` to the assistant's utterance."""
        self._system_parts.append(text)

    def add_system_act(self, act: str, slot: SlotState, value: Value | None = None) -> None:
        if slot.name:
            self._system_acts.append(Act(act=act, slot=slot.name, value=value and value.label))

    def reply(
        self, text: str, *acts: UserAct, requested: Sequence[str] = (), is_final_text: bool = False
    ) -> None:
        """End the turn with the user's `text`. Fillers are added unless `is_final_text`."""
        labels = set(acts)
        if not labels & {"affirm", "negate"}:
            if _LEADING_NO.match(text):
                labels.add("negate")
            elif _LEADING_YES.match(text):
                labels.add("affirm")
        if not is_final_text:
            text = self._add_fillers(text)
        if _THANKS.search(text):
            labels.add("thank")
        binding, names = self.binding, self.binding.requestable_names
        self.turns.append(
            LabelledTurn(
                system=render_text(join_sentences(*self._system_parts), self.random),
                system_acts=self._system_acts,
                user=render_text(text, self.random, self.style),
                now=self.now,
                state={
                    slot.name: slot.item_type.join_items([item.label for item in slot.items])
                    for slot in binding.slots.values()
                    if slot.items and slot.name
                },
                intent=binding.intent_names[self.intent.key] if self.intent else None,
                acts=[act for act in USER_ACTS if act in labels],
                requested=[names[key] for key in requested if key in names],
            )
        )
        self.last_changed, self._changed = self._changed, []
        self._system_parts, self._system_acts = [], []
        self.response_pool = "respond_request" if requested else ""

    def replay_turn(self, turn: LabelledTurn) -> None:
        """End the turn with an existing `turn`, whose state changes have been applied."""
        self.turns.append(turn)
        self.last_changed, self._changed = self._changed, []

    def build_dialogue(self) -> Dialogue:
        identifier = f"{self.business.key}-{self.random.getrandbits(48):012x}"
        return Dialogue(id=identifier, turns=self.turns)

    def _add_fillers(self, text: str) -> str:
        draw = self.random.random()
        if draw < (0.2 if self.style == "spoken" else 0.08):
            return join_sentences(self.phrase("filler"), text)
        if draw > 0.97:
            return join_sentences(text, self.phrase("ramble"))
        if draw > 0.93 and self._changed:
            return join_sentences(text, self.phrase("closer"))
        return text
