"""ConvLab-3's unified format: dialogues.json, with ontology.json beside it."""

from msgspec import Struct

from hyst_models.dialogue.labels import Label
from hyst_models.matching.keys import split_items
from hyst_training.convert import multiwoz_labels
from hyst_training.convert.conversion import (
    SPLITS,
    UNSPLIT,
    Conversion,
    Fields,
    convert_user_acts,
    create_public_slot,
)
from hyst_training.convert.source import File, Source


class _Act(Struct):
    intent: str
    domain: str = ""
    slot: str = ""


class _Turn(Struct):
    speaker: str
    utterance: str
    state: dict[str, dict[str, str]] | None = None
    dialogue_acts: dict[str, list[_Act]] | None = None

    def list_acts(self) -> list[_Act]:
        return [act for acts in (self.dialogue_acts or {}).values() for act in acts]


class _Dialogue(Struct):
    dialogue_id: str
    turns: list[_Turn]
    dataset: str = ""
    data_split: str = ""
    original_id: str | int | None = None

    @property
    def is_multiwoz(self) -> bool:
        return self.dataset.lower().startswith("multiwoz")

    def get_slot_name(self, domain: str, slot: str) -> str:
        return (
            multiwoz_labels.get_slot_name(domain, slot) if self.is_multiwoz else f"{domain}-{slot}"
        )


class _Slot(Struct):
    description: str = ""
    is_categorical: bool = False
    possible_values: list[str] = []


class _Domain(Struct):
    slots: dict[str, _Slot] = {}


class _Ontology(Struct):
    domains: dict[str, _Domain]
    state: dict[str, dict[str, object]] = {}


def convert_files(source: Source, files: list[File], conversion: Conversion) -> None:
    slots = []
    for file in files:
        dialogues = file.read_json(list[_Dialogue])
        # A corpus that annotates neither act would label every "yes" as having no act.
        names = (
            act.intent for each in dialogues for turn in each.turns for act in turn.list_acts()
        )
        has_user_acts = {"affirm", "negate"} <= {*convert_user_acts(set(names))}
        for dialogue in dialogues:
            dialogue_id = dialogue.dialogue_id
            if dialogue.is_multiwoz and dialogue.original_id:
                dialogue_id = str(dialogue.original_id).removesuffix(".json")
            split = SPLITS.get(dialogue.data_split.lower(), UNSPLIT)
            conversion.add_dialogue(
                split,
                dialogue_id,
                _convert_turns(dialogue, conversion, has_user_acts),
                file.display_name,
            )
        if dialogues and (ontology := source.find_sibling(file, "ontology.json")):
            slots += _convert_slots(ontology.read_json(_Ontology), dialogues[0])
    if slots:
        conversion.set_schema(slots, [], f"The ontology in {source.display_name}")


def _convert_turns(
    dialogue: _Dialogue, conversion: Conversion, has_user_acts: bool
) -> list[Fields]:
    turns = []
    system = ""
    # A corpus with no act annotation still has the field, empty.
    has_acts = any(turn.list_acts() for turn in dialogue.turns)
    for turn in dialogue.turns:
        if turn.speaker.lower() != "user":
            system = f"{system} {turn.utterance}"
            continue
        fields: Fields = {"system": system, "user": turn.utterance}
        if turn.state is not None:
            state = {
                dialogue.get_slot_name(domain, slot): value
                for domain, slots in turn.state.items()
                for slot, value in slots.items()
            }
            fields["state"] = (
                multiwoz_labels.normalize_state(state, conversion)
                if dialogue.is_multiwoz
                else {slot: _split_spellings(value) for slot, value in state.items()}
            )
        if has_acts and turn.dialogue_acts is not None:
            requested = sorted(
                dialogue.get_slot_name(act.domain, act.slot)
                for act in turn.list_acts()
                if act.intent.lower() == "request" and act.slot
            )
            fields["requested"] = (
                multiwoz_labels.normalize_requested(requested)
                if dialogue.is_multiwoz
                else requested
            )
        if has_user_acts:
            fields["acts"] = convert_user_acts(act.intent for act in turn.list_acts())
        turns.append(fields)
        system = ""
    return turns


def _split_spellings(value: str) -> Label:
    """Outside MultiWOZ, ConvLab's `|` separates the spellings of one value."""
    return spellings if len(spellings := split_items(value)) > 1 else value


def _convert_slots(ontology: _Ontology, sample: _Dialogue) -> list[Fields]:
    slots = []
    for domain, tracked in ontology.state.items():
        definitions = ontology.domains.get(domain, _Domain()).slots
        for short_name in tracked:
            name, slot = (
                sample.get_slot_name(domain, short_name),
                definitions.get(short_name, _Slot()),
            )
            values = slot.possible_values if slot.is_categorical else []
            if sample.is_multiwoz:
                if name not in multiwoz_labels.SLOTS:
                    continue
                values = [multiwoz_labels.normalize_label(name, value) for value in values]
            slots.append(create_public_slot(name, slot.description, values))
    return slots
