"""A Rasa project's slots, forms, intents, synonyms and lookup tables as a schema's fields."""

from collections import defaultdict

from hyst_models.dialogue.labels import normalize_value
from hyst_models.dialogue.turn import MAX_VALUE
from hyst_models.schema import split_identifier
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.text.words import get_key
from hyst_training.convert.conversion import Fields, convert_user_acts
from hyst_training.convert.rasa.documents import (
    Document,
    Example,
    SlotMapping,
    convert_mappings,
    list_names,
)

_TYPES_BY_SLOT_TYPE = {
    **dict.fromkeys(("text", "list", "any", "unfeaturized"), "text"),
    **{"bool": "boolean", "categorical": "category", "float": "number"},
}
# The entities of Duckling and spaCy. Duckling's "time" is both a date and a time.
_TYPES_BY_ENTITY = {
    **{"number": "number", "amount-of-money": "money", "duration": "duration", "email": "email"},
    **{"phone-number": "phone", "time": "date", "PERSON": "person"},
}
_CLOCK_WORDS = {"time", "hour"}
# The keys of conventional intents that are not a task.
_NON_TASK_INTENTS = {"inform", "greet", "chitchat", "outofscope", "nlufallback", "botchallenge"}
_CODE_MAPPINGS = {"custom", "controlled"}
_MAX_INTENT_EXAMPLES = 10


class DomainConverter:
    def __init__(self, project: Document, examples: list[Example]) -> None:
        self._project, self._examples = project, examples
        # The names of what has no equivalent in a schema, by their description.
        self.unmapped: defaultdict[str, list[str]] = defaultdict(list)
        self._slots_by_form: dict[str, list[str]] = {}
        self.mappings = {name: list(slot.mappings or ()) for name, slot in project.slots.items()}
        self._read_forms()
        self.slots = {name: slot for name in project.slots if (slot := self._convert_slot(name))}
        self._add_known_values()
        self.intents = self._convert_intents()

    def _read_forms(self) -> None:
        """Rasa 2 has the mappings in the forms, and fills a slot from the entity of its name."""
        for name, form in self._project.forms.items():
            required = (form or {}).get("required_slots", form) or []
            self._slots_by_form[name] = list_names(
                [required] if isinstance(required, dict) else required
            )
            for slot, mappings in required.items() if isinstance(required, dict) else ():
                if slot in self.mappings:
                    self.mappings[slot] += convert_mappings(mappings)
        entities = list_names(self._project.entities)
        for name, slot in self._project.slots.items():
            if slot.mappings is None and name in entities:
                self.mappings[name].append(SlotMapping("from_entity", name))

    def _convert_slot(self, name: str) -> Fields | None:
        source, mappings = self._project.slots[name], self.mappings[name]
        is_in_form = any(name in slots for slots in self._slots_by_form.values())
        is_set_by_code = mappings and {each.type for each in mappings} <= _CODE_MAPPINGS
        if name == "requested_slot" or (is_set_by_code and not is_in_form):
            self.unmapped["slots that only code sets"].append(name)
            return None
        if source.type not in _TYPES_BY_SLOT_TYPE:
            self.unmapped["custom slot types, which became text"].append(name)
        if source.initial_value is not None:
            self.unmapped["initial values of slots"].append(name)
        if any(each.conditions for each in mappings):
            self.unmapped["mapping conditions of slots"].append(name)
        slot: Fields = {"name": name, "type": self._select_type(name), "synonyms": {}}
        slot["values"] = [value for value in source.values or () if value != "__other__"]
        slot["multiple"] = source.type == "list"
        responses = [f"utter_ask_{name}", *(f"utter_ask_{x}_{name}" for x in self._slots_by_form)]
        slot["questions"] = [
            text
            for response in responses
            for variant in self._project.responses.get(response, ())
            if 0 < len(text := str(variant.get("text", ""))) <= MAX_VALUE and "{" not in text
        ]
        return slot

    def _select_type(self, name: str) -> str:
        type_name = _TYPES_BY_SLOT_TYPE.get(self._project.slots[name].type, "text")
        if SLOT_TYPES[type_name].is_closed:
            return type_name
        mappings = self.mappings[name]
        constants = [each.value for each in mappings if each.value is not None]
        if constants and all(isinstance(value, bool) for value in constants):
            return "boolean"
        entity = next((each.entity for each in mappings if each.entity in _TYPES_BY_ENTITY), "")
        if entity == "time" and _CLOCK_WORDS.intersection(split_identifier(name).split()):
            return "time"
        return _TYPES_BY_ENTITY.get(entity, type_name)

    def _list_slots(self, entity: str) -> list[Fields]:
        """Return the slots that `entity` fills and that can list values."""
        return [
            slot
            for name, slot in self.slots.items()
            if any(each.entity == entity for each in self.mappings[name])
            and (SLOT_TYPES[slot["type"]].accepts_spans or slot["values"])
        ]

    def _add_known_values(self) -> None:
        slots_by_value: defaultdict[str, dict[str, Fields]] = defaultdict(dict)
        for entity in (entity for example in self._examples for entity in example.entities):
            value = normalize_value(entity.text if entity.value is None else entity.value)
            for slot in self._list_slots(entity.entity):
                slots_by_value[get_key(value)][slot["name"]] = slot
                _add_synonyms(slot, value, [entity.text])
        for block in (block for block in self._project.nlu if block.lookup):
            slots = self._list_slots(str(block.lookup))
            open_slots = [slot for slot in slots if not SLOT_TYPES[slot["type"]].is_closed]
            for slot in open_slots:
                slot["values"] += block.list_examples()
            if not open_slots:
                self.unmapped["lookup tables of no text slot"].append(str(block.lookup))
        for slot in self.slots.values():
            for value in slot["values"]:
                slots_by_value[get_key(str(value))][slot["name"]] = slot
        for block in (block for block in self._project.nlu if block.synonym is not None):
            value = normalize_value(block.synonym)
            for slot in slots_by_value[get_key(value)].values():
                _add_synonyms(slot, value, block.list_examples())
            if not slots_by_value[get_key(value)]:
                self.unmapped["synonyms of values that no slot has"].append(value)

    def _find_forms_by_intent(self) -> dict[str, list[str]]:
        forms: defaultdict[str, list[str]] = defaultdict(list)
        for story in self._project.rules + self._project.stories:
            intents: list[str] = []
            # A form that runs again later in a story is resumed, and not started.
            started = {str(each.get("active_loop")) for each in story.condition or ()}
            for step in story.steps or ():
                if "intent" in step or "or" in step:
                    intents = [str(each.get("intent")) for each in step.get("or") or [step]]
                elif (form := str(step.get("action"))) in self._slots_by_form.keys() - started:
                    started.add(form)
                    for intent in intents:
                        forms[intent].append(form)
        return forms

    def _convert_intents(self) -> dict[str, Fields]:
        forms_by_intent = self._find_forms_by_intent()
        texts: defaultdict[str, list[str]] = defaultdict(list)
        for example in self._examples:
            texts[example.intent] += [example.text] * (len(example.text) <= MAX_VALUE)
        names = []
        for name in dict.fromkeys([*list_names(self._project.intents), *texts]):
            if get_key(name) in _NON_TASK_INTENTS:
                self.unmapped["intents that are not a task"].append(name)
            elif not convert_user_acts([name]):
                names.append(name)
        # A form that no task starts is a task itself.
        started = {form for name in names for form in forms_by_intent.get(name, ())}
        tasks = {name: forms_by_intent.get(name, []) for name in names}
        tasks |= {form: [form] for form in self._slots_by_form if form not in started}
        return {
            name: {
                "name": name,
                "required": [
                    slot
                    for slot in self.slots
                    if forms and all(slot in self._slots_by_form[form] for form in forms)
                ],
                "examples": texts[name][:_MAX_INTENT_EXAMPLES],
            }
            for name, forms in tasks.items()
        }


def _add_synonyms(slot: Fields, value: str, phrases: list[str]) -> None:
    """A closed slot takes synonyms only for the values that it lists."""
    listed = {get_key(str(each)) for each in slot["values"]}
    if SLOT_TYPES[slot["type"]].is_closed and get_key(value) not in listed:
        return
    if new := [phrase for phrase in phrases if get_key(phrase) != get_key(value)]:
        slot["synonyms"][value] = list(dict.fromkeys(slot["synonyms"].get(value, []) + new))
