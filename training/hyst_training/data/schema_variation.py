"""Variation of a corpus's schemas, so that the network reads a schema and does not memorise it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from random import Random

from hyst_models.corpus.dialogue import Dialogue, get_spellings
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.schema import Intent, Schema, Slot, split_identifier
from hyst_models.slot_types.base import ParseContext, SlotType
from hyst_models.slot_types.count import CountType
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.slot_types.text import TextType
from hyst_models.text.words import split_words
from hyst_training.data.collection import SchemaRecord

_MAX_SLOTS, _MAX_REQUESTABLE = 16, 6
_LOCALE = "en-US"
_NOW = datetime(2019, 3, 1, 9, tzinfo=UTC)
# The types that a text slot takes if each of its labels is one whole value of that type.
_INFERRED_TYPES = ("count", "number", "date", "time", "money", "duration", "phone", "email")


def merge_schemas(
    record: SchemaRecord, others: Sequence[SchemaRecord], dialogue: Dialogue
) -> SchemaRecord:
    """Return one schema in which each record is an intent, and label `dialogue` with the first."""
    slots: dict[str, Slot] = {}
    intents: dict[str, Intent] = {}
    for each in (record, *others):
        intents.setdefault(each.id, Intent(name=each.id, description=each.definition.description))
        for slot in each.definition.slots:
            slots.setdefault(slot.name, slot)
    for turn in dialogue.turns:
        turn.intent = record.id
    merged = Schema.model_construct(slots=list(slots.values()), intents=list(intents.values()))
    return SchemaRecord.model_construct(id=record.id, definition=merged)


def vary_schema(record: SchemaRecord, dialogue: Dialogue, random: Random) -> Schema:
    """Return a variant of the schema, and change the labels of `dialogue` to match it."""
    schema = record.definition
    _trim_ending(dialogue, random)
    used = {name for turn in dialogue.turns for name in turn.state or ()}
    slots = sorted(schema.slots, key=lambda slot: (slot.name not in used, random.random()))
    slots = [slot for slot in slots[:_MAX_SLOTS] if random.random() > 0.06] or slots[:1]
    slots = [_vary_type(slot, dialogue, random) for slot in slots]
    intents = schema.intents if random.random() < 0.85 else []

    names: dict[str, str] = {}

    def paraphrase[T: (Slot, Intent)](item: T) -> T:
        choices = [(item.name, item.description), *record.paraphrases.get(item.name, ())]
        name, description = random.choice(choices)[0], random.choice(choices)[1]
        if name in names.values() or (name != item.name and name in schema.by_name):
            name = item.name
        names[item.name] = name
        description = description if random.random() < 0.88 else ""
        return item.model_copy(update={"name": name, "description": description})

    slots, intents = list(map(paraphrase, slots)), list(map(paraphrase, intents))
    keeps_required = random.random() < 0.7
    for intent in intents:
        required = intent.required if keeps_required else ()
        intent.required = [names[name] for name in required if name in names]
    requestable = random.sample(schema.requestable, min(len(schema.requestable), _MAX_REQUESTABLE))

    is_lower_case = random.random() < 0.12
    for turn in dialogue.turns:
        turn.now = turn.now or _NOW
        if turn.state is not None:
            turn.state = {names[name]: each for name, each in turn.state.items() if name in names}
        if turn.has_intent_label:
            turn.intent = names.get(turn.intent or "")
        if turn.requested is not None:
            turn.requested = [names.get(name, name) for name in turn.requested]
        for act in turn.system_acts or ():
            act.slot = names.get(act.slot or "", act.slot)
        if is_lower_case and turn.user:
            turn.user = turn.user.lower().rstrip(".?!")
    return Schema.model_construct(
        version=2,
        description=schema.description if random.random() < 0.7 else "",
        locale=_LOCALE,
        slots=slots,
        intents=intents,
        requestable=[names.get(name, name) for name in requestable],
    )


def _trim_ending(dialogue: Dialogue, random: Random) -> None:
    """Usually drop the turns after the last change of state, which teach little."""
    turns = dialogue.turns
    states = [{*map(str, (turn.state or {}).items())} for turn in turns]
    last = max((i for i in range(1, len(turns)) if states[i] - states[i - 1]), default=0)
    if random.random() < 0.75:
        del turns[last + random.randint(1, 2) :]


def _vary_type(slot: Slot, dialogue: Dialogue, random: Random) -> Slot:
    """At times, make a closed slot open, or give a text slot the type that its labels have."""
    labels = {
        spelling
        for turn in dialogue.turns
        for spelling in get_spellings((turn.state or {}).get(slot.name, []))
    } - {DONTCARE}
    if slot.values and all(map(str.isdecimal, slot.values)):
        update = {"type": CountType.name, "values": []}
        return slot.model_copy(update=update) if random.random() < 0.4 else slot
    if slot.type not in (None, TextType.name) or random.random() > 0.35:
        return slot
    if slot.values:
        values = slot.values if random.random() < 0.5 else []
        is_open = len(slot.values) > 2 and random.random() < 0.4
        return (
            slot.model_copy(update={"type": TextType.name, "values": values}) if is_open else slot
        )
    name_words = split_identifier(slot.name).split()
    for type_name in filter(SLOT_TYPES.__contains__, _INFERRED_TYPES):
        slot_type = SLOT_TYPES[type_name](_LOCALE)
        readings = {label: _parse_whole(slot_type, label) for label in labels}
        if all(readings.values()) if labels else type_name in name_words:
            for turn in dialogue.turns:
                if turn.state and (label := turn.state.get(slot.name, DONTCARE)) != DONTCARE:
                    spellings = get_spellings(label)
                    turn.state[slot.name] = [
                        v for each in spellings for v in readings.get(each, ())
                    ]
                for act in turn.system_acts or ():
                    if act.slot == slot.name and act.value:
                        act.value = next(iter(_parse_whole(slot_type, act.value)), act.value)
            return slot.model_copy(update={"type": type_name})
    return slot


def _parse_whole(slot_type: SlotType, text: str) -> list[str]:
    """Return the conventional reading of `text`, an article aside, or else all its readings."""
    words = split_words(text)
    matches = [
        match
        for match in slot_type.parse_text(words, ParseContext(_NOW))
        if match.end == len(words.keys) and words.keys[: match.start] in ([], ["the"])
    ]
    return [match.value for match in [each for each in matches if not each.variant] or matches]


def add_hints(schema: Schema, dialogue: Dialogue, random: Random) -> None:
    """Give one text slot hints, some of which correct the spelling in the dialogue."""
    slots = [
        slot.name
        for slot in schema.slots
        if slot.type in (None, TextType.name) and not slot.multiple and not slot.values
    ]
    if not slots:
        return
    name, hints = random.choice(slots), dict[str, str]()
    for turn in dialogue.turns:
        offers = [act.value for act in turn.system_acts or () if act.slot == name and act.value]
        label = get_spellings((turn.state or {}).get(name, []))
        for value in (*offers, *label):
            if value not in hints and value != DONTCARE:
                index = random.randrange(len(value))
                is_respelt = len(value) > 7 and value[index].isalpha() and random.random() < 0.3
                hints[value] = value[: index + 1] + value[index:] if is_respelt else value
        if turn.state and label:
            turn.state[name] = [hints.get(value, value) for value in label]
    if hints:
        dialogue.turns[0].hints = {name: list(hints.values())}
