"""Schema-Guided Dialogue and MultiWOZ 2.2: dialogues_NNN.json in a directory for each split."""

from msgspec import Struct

from hyst_models.dialogue.labels import Label
from hyst_models.errors import CorpusError
from hyst_models.schema import get_domain, split_identifier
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

NO_INTENT = "NONE"


class FrameState(Struct):
    slot_values: dict[str, list[str]] = {}
    requested_slots: list[str] = []
    active_intent: str | None = None


class Action(Struct):
    act: str
    slot: str = ""
    values: list[str] = []


class Frame(Struct):
    service: str
    state: FrameState | None = None
    actions: list[Action] = []


class SourceTurn(Struct):
    speaker: str
    utterance: str
    frames: list[Frame] = []


class SourceDialogue(Struct):
    dialogue_id: str
    turns: list[SourceTurn]

    def list_services(self) -> set[str]:
        return {frame.service for turn in self.turns for frame in turn.frames}


class ServiceSlot(Struct):
    name: str
    description: str = ""
    is_categorical: bool = False
    possible_values: list[str] = []


class ServiceIntent(Struct):
    name: str = ""
    description: str = ""
    required_slots: list[str] = []
    optional_slots: dict[str, object] = {}


class Service(Struct):
    service_name: str
    slots: list[ServiceSlot]
    intents: list[ServiceIntent] = []
    description: str = ""

    def list_argument_slots(self) -> set[str]:
        """Return the slots that an intent takes. The user can only request the others."""
        return {
            slot for each in self.intents for slot in (*each.required_slots, *each.optional_slots)
        }


class _Naming:
    def __init__(self, services: set[str], dialogues: list[SourceDialogue]) -> None:
        self.services = services
        self.is_multiwoz = any(
            slot in multiwoz_labels.SLOTS
            for dialogue in dialogues
            for turn in dialogue.turns
            for frame in turn.frames
            for slot in (frame.state.slot_values if frame.state else ())
        )

    def __call__(self, service: str, slot: str) -> str:
        if self.is_multiwoz:
            return multiwoz_labels.get_slot_name(service, slot)
        return slot if len(self.services) == 1 else f"{service}-{slot}"

    def get_intent_name(self, service: str, intent: str) -> str:
        """MultiWOZ's intents, such as `find_hotel`, already name their service."""
        return intent if self.is_multiwoz else self(service, intent)


def convert_files(source: Source, files: list[File], conversion: Conversion) -> None:
    files = sorted(files, key=lambda file: file.path)
    dialogues = [
        (file, dialogue) for file in files for dialogue in file.read_json(list[SourceDialogue])
    ]
    services = {service for _, dialogue in dialogues for service in dialogue.list_services()}
    if conversion.service:
        selected = {name for name in services if name.casefold() == conversion.service.casefold()}
        dialogues = [
            (file, dialogue) for file, dialogue in dialogues if dialogue.list_services() == selected
        ]
        if not dialogues:
            raise CorpusError(
                f"No dialogue in {source.display_name} is about {conversion.service!r} alone. "
                f"Its services are: {', '.join(sorted(services))}."
            )
        services = selected
    naming = _Naming(services, [dialogue for _, dialogue in dialogues])
    for file, dialogue in dialogues:
        dialogue_id = dialogue.dialogue_id.removesuffix(".json")
        conversion.add_dialogue(
            _get_split(file),
            dialogue_id,
            _convert_turns(dialogue, naming, conversion),
            file.display_name,
        )
    schemas = {schema.path: schema for file in files if (schema := _find_schema_file(source, file))}
    if schemas:
        _set_schema(list(schemas.values()), naming, conversion)


def _get_split(file: File) -> str:
    return SPLITS.get(file.path.parent.name.lower(), UNSPLIT)


def _find_schema_file(source: Source, file: File) -> File | None:
    """Schema-Guided Dialogue has one in each split's directory, and MultiWOZ 2.2 one above them."""
    parent_schema = (
        None if _get_split(file) == UNSPLIT else source.find(file.path.parents[1] / "schema.json")
    )
    return source.find_sibling(file, "schema.json") or parent_schema


def _convert_turns(
    dialogue: SourceDialogue, naming: _Naming, conversion: Conversion
) -> list[Fields]:
    turns: list[Fields] = []
    system, intent = "", None
    # A turn has frames only for the services that it concerns. The others keep their state.
    states: dict[str, FrameState] = {}
    for turn in dialogue.turns:
        if turn.speaker.upper() != "USER":
            system = f"{system} {turn.utterance}"
            continue
        frame_states = {frame.service: frame.state for frame in turn.frames if frame.state}
        states |= frame_states
        state: dict[str, Label] = {
            naming(service, slot): values[0] if len(values) == 1 else values
            for service, each in states.items()
            for slot, values in each.slot_values.items()
        }
        requested = sorted(
            naming(name, s) for name in frame_states for s in frame_states[name].requested_slots
        )
        if naming.is_multiwoz:
            state = multiwoz_labels.normalize_state(state, conversion)
            requested = multiwoz_labels.normalize_requested(requested)
        fields: Fields = {
            "system": system,
            "user": turn.utterance,
            "state": state,
            "requested": requested,
        }
        if any(each.active_intent for each in frame_states.values()):
            active = [
                naming.get_intent_name(service, each.active_intent)
                for service, each in frame_states.items()
                if each.active_intent and each.active_intent != NO_INTENT
            ]
            # An intent lasts until the user takes up another. The old one can still be listed.
            fields["intent"] = intent = next((name for name in active if name != intent), intent)
        if acts := [action.act for frame in turn.frames for action in frame.actions]:
            fields["acts"] = convert_user_acts(acts)
        turns.append(fields)
        system = ""
    return turns


def _set_schema(files: list[File], naming: _Naming, conversion: Conversion) -> None:
    labelled = {slot for turn in conversion.iterate_turns() for slot in turn.state or ()}
    slots, requestable, intents = [], [], {}
    for service in (service for file in files for service in file.read_json(list[Service])):
        if service.service_name not in naming.services:
            continue
        arguments = service.list_argument_slots()
        for intent in (each for each in service.intents if each.name):
            name = naming.get_intent_name(service.service_name, intent.name)
            required = [naming(service.service_name, slot) for slot in intent.required_slots]
            intents[name] = {"name": name, "description": intent.description, "required": required}
        for slot in service.slots:
            name = naming(service.service_name, slot.name)
            values = slot.possible_values if slot.is_categorical else []
            if slot.name not in arguments and name not in labelled:
                requestable.append(name)
            elif not naming.is_multiwoz:
                slots.append(create_public_slot(name, slot.description, values))
            elif name in multiwoz_labels.SLOTS:
                values = [multiwoz_labels.normalize_label(name, value) for value in values]
                slots.append(create_public_slot(name, slot.description, values))
    if naming.is_multiwoz:
        requestable = multiwoz_labels.normalize_requested(requestable)
    # Under schema version 2, a slot has a domain only if `domains` lists it.
    prefixes = (get_domain(slot["name"]) for slot in slots if intents)
    domains = {prefix: [split_identifier(prefix.split("_")[0])] for prefix in prefixes if prefix}
    conversion.set_schema(
        slots, requestable, files[0].display_name, intents=[*intents.values()], domains=domains
    )
