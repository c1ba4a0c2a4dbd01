"""The training splits of Schema-Guided Dialogue and MultiWOZ as collections."""

from collections import defaultdict

from hyst_models.errors import CorpusError
from hyst_models.schema_file import read_schema
from hyst_training.convert import multiwoz
from hyst_training.convert.collections.builder import CollectionBuilder
from hyst_training.convert.conversion import Conversion, Fields, convert_user_acts
from hyst_training.convert.schema_guided import NO_INTENT, Action, Service, SourceDialogue
from hyst_training.convert.source import File, Source
from hyst_training.labels.slot_groups import is_enumerated_slot
from hyst_training.recipe import RECIPES

_BOOLEANS = {"True": "yes", "False": "no"}


def convert_sgd(source: Source, files: list[File], builder: CollectionBuilder) -> None:
    """Add one record for each dialogue and service, and SGD-X's paraphrases of the slots."""
    schema_file = source.find_sibling(files[0], "schema.json")
    variant_files = source.match_paths(r"sgd_x/data/v\d/train/schema\.json")
    if not schema_file or not variant_files:
        raise CorpusError(
            f"{source.display_name} lacks train/schema.json or sgd_x/data. Pass the whole "
            "Schema-Guided Dialogue repository, or for MultiWOZ the archive of release 2.1."
        )
    # Each variant lists the same services and slots in the same order, under other names.
    variants = [file.read_json(list[Service]) for file in variant_files]
    services = schema_file.read_json(list[Service])
    labelled_slots: defaultdict[str, set[str]] = defaultdict(set)
    for file in files:
        for dialogue in file.read_json(list[SourceDialogue]):
            for name in sorted(dialogue.list_services()):
                if turns := _convert_turns(dialogue, name):
                    labelled_slots[name].update(*(turn.get("state", ()) for turn in turns))
                    builder.add_dialogue(name, f"train-{dialogue.dialogue_id}/{name}", turns)
    if undefined := labelled_slots.keys() - {service.service_name for service in services}:
        raise CorpusError(f"{schema_file.display_name} lacks {min(undefined)}. Download it again.")
    for service, *paraphrased in zip(services, *variants, strict=False):
        tracked = service.list_argument_slots() | labelled_slots[service.service_name]
        paraphrases = {
            slot.name: [(other.name, other.description) for other in others]
            for slot, *others in zip(service.slots, *(x.slots for x in paraphrased), strict=False)
            if slot.name in tracked
        }
        builder.add_schema(
            service.service_name, _convert_service(service, tracked), paraphrases=paraphrases
        )


def _convert_service(service: Service, tracked_slots: set[str]) -> Fields:
    slots = [
        {
            "name": slot.name,
            "description": slot.description,
            "values": _convert_values(slot.possible_values) if slot.is_categorical else [],
        }
        for slot in service.slots
        if slot.name in tracked_slots
    ]
    intents = [
        {"name": intent.name, "description": intent.description, "required": intent.required_slots}
        for intent in service.intents
    ]
    return {
        "version": 2,
        "description": service.description,
        "slots": slots,
        "intents": intents,
        "requestable": [slot.name for slot in service.slots],
    }


def _convert_turns(dialogue: SourceDialogue, service: str) -> list[Fields]:
    """Return the turns about `service`. One unlabelled turn replaces each gap before them."""
    turns: list[Fields] = []
    gap: list[Fields] = []
    system, system_acts, intent = "", [], None
    for turn in dialogue.turns:
        frame = next((frame for frame in turn.frames if frame.service == service), None)
        if turn.speaker.upper() != "USER":
            system = turn.utterance
            system_acts = _convert_system_acts(frame.actions) if frame else []
            continue
        fields: Fields = {"system": system, "user": turn.utterance}
        if not frame or not frame.state:
            gap = [fields]
            continue
        if frame.state.active_intent != NO_INTENT:
            intent = frame.state.active_intent
        labels = {slot: _convert_values(values) for slot, values in frame.state.slot_values.items()}
        fields |= {"system_acts": system_acts} if system_acts else {}
        fields |= {
            "state": {
                slot: label[0] if len(label) == 1 else label for slot, label in labels.items()
            },
            "requested": frame.state.requested_slots,
            "intent": intent,
            "acts": convert_user_acts(action.act for action in frame.actions),
        }
        turns += [*gap, fields]
        gap = []
    return turns


def _convert_system_acts(actions: list[Action]) -> list[Fields]:
    return [
        {"act": action.act.lower()}
        | ({"slot": action.slot} if action.slot else {})
        | ({"value": value} if value else {})
        for action in actions
        for value in _convert_values(action.values) or [""]
    ]


def _convert_values(values: list[str]) -> list[str]:
    return [_BOOLEANS.get(value, value) for value in values]


def convert_multiwoz(source: Source, files: list[File], builder: CollectionBuilder) -> None:
    """The schema is the bundled model's, without the known values of its open slots."""
    conversion = Conversion(omitted=builder.omitted)
    multiwoz.convert_files(source, files, conversion)
    if "train" not in conversion.splits:
        raise CorpusError(
            f"{files[0].display_name} needs valListFile and testListFile in its directory, so "
            "that held-out dialogues are not trained on. Pass the whole release."
        )
    slots = [
        slot.model_dump(include={"name", "description", "type"})
        | ({"values": slot.values} if is_enumerated_slot(slot) else {})
        for slot in read_schema(RECIPES / "multiwoz.schema.json").slots
    ]
    builder.add_schema(builder.name, {"slots": slots})
    for dialogue in conversion.splits["train"]:
        turns = [
            turn.model_dump(include={"system", "user", "state"}, exclude_none=True)
            for turn in dialogue.turns
        ]
        builder.add_dialogue(builder.name, dialogue.id, turns)
