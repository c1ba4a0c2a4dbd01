"""Seal-Tools and NesTools: a tool is a schema, and a call's arguments are a request's state."""

import re

from msgspec import Struct

from hyst_models.dialogue.labels import Label, normalize_value
from hyst_models.errors import CorpusError
from hyst_training.convert.collections.builder import CollectionBuilder
from hyst_training.convert.conversion import Fields
from hyst_training.convert.source import File, Source

# In characters. A longer request does not fit in one window of the encoder.
_MAX_REQUEST_LENGTH = 419
_MAX_VALUE_LENGTH, _MAX_DESCRIPTION_LENGTH = 199, 300
# The prefix of an argument that is the result of an earlier call.
_RESULT_PREFIX = "API_call_"
_INTEGER = re.compile(r"\d+(?:,\d{3})*(?:st|nd|rd|th)?")


class _Parameter(Struct):
    type: str = ""
    description: str = ""


class _Tool(Struct):
    api_name: str
    api_description: str
    parameters: dict[str, _Parameter]

    def list_slots(self) -> list[Fields]:
        return [
            {"name": name, "description": parameter.description[:_MAX_DESCRIPTION_LENGTH]}
            | ({"type": "boolean"} if parameter.type in ("bool", "boolean") else {})
            for name, parameter in self.parameters.items()
            if parameter.type not in ("dict", "object")
        ]


class _Call(Struct):
    parameters: dict[str, object]
    # Seal-Tools has the first of these, and NesTools the second.
    api: str = ""
    api_name: str = ""


class _SealRequest(Struct):
    id: str
    query: str
    calling: list[_Call]


class _NesRequest(Struct):
    test_id: int
    task: str
    api: list[_Tool]
    call: list[_Call]


def convert_seal_tools(source: Source, files: list[File], builder: CollectionBuilder) -> None:
    if not (tool_file := source.find_sibling(files[0], "tool.jsonl")):
        raise CorpusError(f"{source.display_name} lacks tool.jsonl. Download it again.")
    tools = {tool.api_name: tool for tool in tool_file.read_json_lines(_Tool)}
    for file in files:
        for request in file.read_json_lines(_SealRequest):
            _add_request(builder, request.id, request.query, request.calling, tools, "")


def convert_nestools(source: Source, files: list[File], builder: CollectionBuilder) -> None:
    for request in files[0].read_json_lines(_NesRequest):
        # Each request defines its own tools, so their names are not unique.
        tools, request_id = {tool.api_name: tool for tool in request.api}, str(request.test_id)
        _add_request(builder, request_id, request.task, request.call, tools, f"{request_id}/")


def _add_request(
    builder: CollectionBuilder,
    request_id: str,
    text: str,
    calls: list[_Call],
    tools: dict[str, _Tool],
    schema_prefix: str,
) -> None:
    """Add one dialogue for each called tool, with the arguments of its first call."""
    first_calls = {call.api or call.api_name: call for call in reversed(calls)}
    for name, call in reversed(first_calls.items()):
        if not (slots := tools[name].list_slots() if name in tools else []):
            builder.omitted["calls of a tool with no slot"] += 1
            continue
        arguments = {slot["name"]: call.parameters.get(slot["name"]) for slot in slots}
        state = {
            slot: value
            for slot, argument in arguments.items()
            if (value := _format_argument(argument)) and _RESULT_PREFIX not in value
        }
        longest_value = max(map(len, state.values()), default=0)
        if len(text) > _MAX_REQUEST_LENGTH or longest_value > _MAX_VALUE_LENGTH:
            builder.omitted["calls with a long request or value"] += 1
            continue
        definition = {"version": 2, "description": tools[name].api_description, "slots": slots}
        builder.add_schema(schema_prefix + name, definition)
        labels = {slot: _add_written_form(value, text) for slot, value in state.items()}
        turn = {"system": "", "user": text, "state": labels}
        builder.add_dialogue(schema_prefix + name, f"{request_id}/{name}", [turn])


def _add_written_form(value: str, text: str) -> Label:
    """Add the spelling of an integer that `text` writes only as "1,000" or "4th"."""
    if not value.isdecimal():
        return value
    forms = [form for form in _INTEGER.findall(text) if re.sub(r"\D", "", form) == value]
    return [value, forms[0]] if forms and value not in forms else value


def _format_argument(argument: object) -> str:
    if isinstance(argument, list):
        return ", ".join(filter(None, map(_format_argument, argument)))
    if isinstance(argument, str):
        return {"true": "yes", "false": "no"}.get(argument.lower(), argument)
    return "" if isinstance(argument, dict) else normalize_value(argument)
