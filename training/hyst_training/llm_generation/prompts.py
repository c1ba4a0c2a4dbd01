"""The three prompts, `values`, `wording` and `reading`, and the parsers of their replies."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints

from hyst_models.corpus.dialogue import LabelledTurn
from hyst_models.dialogue.belief import USER_ACTS
from hyst_models.dialogue.turn import MAX_UTTERANCE
from hyst_models.schema import Schema, Slot
from hyst_training.llm_generation.endpoint import Prompt
from hyst_training.llm_generation.plans import Plan, get_changes, get_state, normalize_items

_VALUE_COUNT = 40
# With fewer, a plan could not offer a choice or change a value.
_MIN_VALUE_COUNT = 3
_MAX_LISTED_VALUES = 100

_VALUES_INSTRUCTIONS = f"""\
List up to {_VALUE_COUNT} different values that real users of this business would give for the \
slot, both common and unusual. Each is a single item in the slot's form. Write text as a user \
would say it inside a sentence: a few words, no leading article, capitals only for proper nouns.
Reply with JSON only: {{"values": ["...", "..."]}}"""

_WORDING_INSTRUCTIONS = """\
Write an English dialogue between a business's assistant and a user, from a plan. In each turn \
the assistant speaks first ("system") and the user answers ("user").

Each turn of the plan has a draft, made from templates, that shows what happens. Keep what \
happens, and write it afresh as real people would talk to this business, in the given persona \
and channel. Replace any phrase that does not fit the business. Vary length and structure. Prefer \
indirect wording: imply yes, no and listed choices through reasons and circumstances, and avoid \
the slots' names.

- "changes" is exactly what the user sets in that turn. A reader of the dialogue up to that turn \
must be able to tell each value and its slot. null withdraws a value, "dontcare" means no \
preference, and "|" separates the items of the whole list, in the order said.
- The user sets or withdraws nothing else. A value that the draft only mentions, rejects or asks \
about stays that way.
- Keep names and text values word for word. Say other values as people do, without changing \
them. Keep a relative date as the draft has it, or give the day and month.
- "intent" is the task that the user is pursuing. It must be clear in the turn where it changes, \
and null means that the user has not named one. "acts" are what the user also does in the turn.

Reply with JSON only, with one entry for each turn of the plan:
{"turns": [{"system": "...", "user": "..."}]}"""

_READING_INSTRUCTIONS = f"""\
Label a dialogue between a business's assistant ("system") and a user. Judge each turn only by \
its own text and the turns before it. For each turn give:

- "changes": the slots that the user sets, changes or withdraws in this turn, directly or by \
clear implication. A value from the assistant counts only when the user accepts it. A value that \
is merely mentioned, rejected or asked about does not count. Do not guess. Write a value in its \
slot's form; for a date you may copy the words said. Copy text word for word. Write null for a \
withdrawn value and "dontcare" for no preference. When a list changes, write the whole list.
- "intent": the name of the task that the user is pursuing, which lasts until the user takes up \
another, or null if there has been none.
- "acts": those that apply, of {", ".join(USER_ACTS)}. "repeat" asks for a repetition, and \
"handoff" asks for a human.
- "requested": the entries of "requestable" that the user asks for in this turn.

Reply with JSON only, with one entry for each turn:
{{"turns": [{{"changes": {{"<name>": "..."}}, "intent": null, "acts": [], "requested": []}}]}}"""

_Utterance = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_UTTERANCE)]


class Wording(BaseModel):
    system: _Utterance
    # A small model may copy the "..." of the instructions.
    user: Annotated[_Utterance, StringConstraints(pattern=r"\w")]


class Reading(BaseModel):
    """The labels that the language model gives a turn without having seen its plan."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    changes: dict[str, str | bool | list[str] | None]
    intent: str | None = None
    acts: list[str] | None = None
    requested: list[str] | None = None


class _ValuesReply(BaseModel):
    values: list[Any]


class _WordingReply(BaseModel):
    turns: list[Wording]


class _ReadingReply(BaseModel):
    turns: list[Reading]


def build_values_prompt(schema: Schema, slot: Slot) -> Prompt[list[str]]:
    def parse_reply(reply: object) -> list[str]:
        values = normalize_items(schema, slot, _ValuesReply.model_validate(reply).values)
        if len(values) < _MIN_VALUE_COUNT:
            raise ValueError(f"has fewer than {_MIN_VALUE_COUNT} distinct valid values")
        return values

    form = schema.slot_types[slot.name].item_type.describe_form()
    content = {
        **_describe_business(schema),
        "slot": _describe_slot(schema, slot) | {"form": form},
    }
    values = {"type": "array", "items": {"type": "string"}, "maxItems": _VALUE_COUNT}
    reply_schema = _build_object_schema({"values": values})
    return Prompt("values", _VALUES_INSTRUCTIONS, content, reply_schema, parse_reply)


def build_wording_prompt(schema: Schema, plan: Plan) -> Prompt[list[Wording]]:
    turns = plan.dialogue.turns
    states = [{}, *map(get_state, turns)]
    content = {
        **_describe_dialogue(schema, turns),
        "persona": plan.persona,
        "channel": plan.channel,
        "turns": [
            {
                "draft": {"system": turn.system, "user": turn.user},
                "changes": get_changes(states[index], states[index + 1]),
                "intent": turn.intent,
                "acts": turn.acts,
            }
            for index, turn in enumerate(turns)
        ],
    }
    fields = {"system": {"type": "string"}, "user": {"type": "string"}}
    return Prompt(
        "wording",
        _WORDING_INSTRUCTIONS,
        content,
        _build_turns_schema(fields, len(turns)),
        lambda reply: _check_turn_count(_WordingReply.model_validate(reply).turns, len(turns)),
    )


def build_reading_prompt(schema: Schema, turns: Sequence[LabelledTurn]) -> Prompt[list[Reading]]:
    """Return a prompt that has the text of `turns` and none of their labels."""
    content = {
        **_describe_dialogue(schema, turns),
        "requestable": schema.requestable,
        "turns": [{"system": turn.system, "user": turn.user} for turn in turns],
    }
    fields = {
        "changes": {"type": "object", "additionalProperties": {"type": ["string", "null"]}},
        "intent": {"enum": [*(intent.name for intent in schema.intents), None]},
        "acts": {"type": "array", "items": {"enum": USER_ACTS}},
        "requested": {"type": "array", "items": {"type": "string"}},
    }
    return Prompt(
        "reading",
        _READING_INSTRUCTIONS,
        content,
        _build_turns_schema(fields, len(turns)),
        lambda reply: _check_turn_count(_ReadingReply.model_validate(reply).turns, len(turns)),
    )


def _check_turn_count[T](turns: list[T], expected_count: int) -> list[T]:
    if len(turns) != expected_count:
        raise ValueError(f"has a turn count of {len(turns)}, not {expected_count}")
    return turns


def _describe_business(schema: Schema) -> dict[str, Any]:
    return _remove_empty_fields({"business": schema.description, "locale": schema.locale})


def _describe_dialogue(schema: Schema, turns: Sequence[LabelledTurn]) -> dict[str, Any]:
    """The fields that every dialogue shares come first, for the endpoint's prompt cache."""
    return {
        **_describe_business(schema),
        "slots": [_describe_slot(schema, slot) for slot in schema.slots],
        "intents": {intent.name: intent.description for intent in schema.intents},
        "now": f"{turns[0].now:%A %Y-%m-%d %H:%M}",
    }


def _describe_slot(schema: Schema, slot: Slot) -> dict[str, Any]:
    slot_type = schema.slot_types[slot.name]
    return _remove_empty_fields(
        {
            "name": slot.name,
            "description": slot.description,
            "form": slot_type.describe_form(),
            "values": slot_type.item_type.values[:_MAX_LISTED_VALUES],
            "examples": slot.examples[:3],
        }
    )


def _remove_empty_fields(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _build_object_schema(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def _build_turns_schema(fields: dict[str, Any], turn_count: int) -> dict[str, Any]:
    items = _build_object_schema(fields)
    turns = {"type": "array", "items": items, "minItems": turn_count, "maxItems": turn_count}
    return _build_object_schema({"turns": turns})
