"""WoZ 2.0 and DSTC2, the two Cambridge restaurant corpora, which share an ontology."""

import math
import re
from datetime import date, datetime, time
from pathlib import PurePath
from zoneinfo import ZoneInfo

from msgspec import Struct

from hyst_models.errors import CorpusError
from hyst_training.convert.conversion import (
    SPLITS,
    UNSPLIT,
    Conversion,
    Fields,
    convert_user_acts,
    create_public_slot,
)
from hyst_training.convert.source import File, Source

_SPELLINGS = {"price range": "pricerange", "center": "centre"}
# "woz_train_de_en.json" and its like repeat the dialogues of "woz_train_en.json".
_ENGLISH_FILE = re.compile(r"woz_[a-z]+_en\.json")
# The ontology lists these as informable, but published scores track neither.
_UNTRACKED = ("name", "request")


class _Ontology(Struct):
    informable: dict[str, list[str]]
    requestable: list[str] = []


class _Act(Struct):
    act: str
    slots: list[tuple[str, str | int]] = []


class _WozTurn(Struct):
    transcript: str
    belief_state: list[_Act]
    system_transcript: str = ""
    # A slot alone is a request, and a slot with a value is a confirmation.
    system_acts: list[str | tuple[str, str]] = []


class _WozDialogue(Struct):
    dialogue_idx: int | str
    dialogue: list[_WozTurn]


class _Hypothesis(Struct, rename="kebab"):
    asr_hyp: str
    # A natural logarithm.
    score: float


class _Recognition(Struct, rename="kebab"):
    asr_hyps: list[_Hypothesis]


class _Input(Struct):
    live: _Recognition


class _Output(Struct, rename="kebab"):
    transcript: str = ""
    dialog_acts: list[_Act] = []


class _LogTurn(Struct):
    input: _Input
    output: _Output


class _Log(Struct, rename="kebab"):
    session_id: str
    turns: list[_LogTurn]
    session_date: date | None = None
    session_time: time | None = None


class _Semantics(Struct):
    json: list[_Act]


class _LabelTurn(Struct, rename="kebab"):
    transcription: str
    goal_labels: dict[str, str]
    requested_slots: list[str]
    semantics: _Semantics | None = None


class _Labels(Struct):
    turns: list[_LabelTurn]


def convert_woz(source: Source, files: list[File], conversion: Conversion) -> None:
    english_files = [file for file in files if _ENGLISH_FILE.fullmatch(file.name)]
    if english_files and len(english_files) < len(files):
        conversion.omitted["files in other languages, or for cross-lingual training"] += len(
            files
        ) - len(english_files)
    for file in english_files or files:
        split = next((SPLITS[w] for w in re.split(r"[\W_]", file.name) if w in SPLITS), UNSPLIT)
        for dialogue in file.read_json(list[_WozDialogue]):
            turns = [_convert_woz_turn(turn, conversion) for turn in dialogue.dialogue]
            conversion.add_dialogue(split, str(dialogue.dialogue_idx), turns, file.display_name)
    if english_files:
        _set_ontology(source, "ontology_dstc2_en.json", conversion)


def _convert_woz_turn(turn: _WozTurn, conversion: Conversion) -> Fields:
    pairs = [
        (a.act, _normalize_spelling(s), _normalize_spelling(v))
        for a in turn.belief_state
        for s, v in a.slots
    ]
    return {
        "system": turn.system_transcript,
        "system_acts": [
            {"act": "request", "slot": _normalize_spelling(act)}
            if isinstance(act, str)
            else {
                "act": "confirm",
                "slot": _normalize_spelling(act[0]),
                "value": _normalize_spelling(act[1]),
            }
            for act in turn.system_acts
        ],
        "user": turn.transcript,
        "state": _remove_untracked_slots(
            {slot: value for act, slot, value in pairs if act == "inform"}, conversion
        ),
        "requested": sorted(value for act, _, value in pairs if act == "request"),
    }


def convert_dstc2(source: Source, files: list[File], conversion: Conversion) -> None:
    logs: dict[PurePath, tuple[File, _Log]] = {}
    labels: dict[PurePath, _Labels] = {}
    log_paths = {file.path for file in files}
    # One pass in the source's order, since seeking backwards in a tar decompresses it again.
    for file in source.files:
        if file.path in log_paths:
            logs[file.path.parent] = file, file.read_json(_Log)
        elif file.name == "label.json":
            labels[file.path.parent] = file.read_json(_Labels)
    splits_by_call = {
        PurePath(line).name: match[1]
        for file in source.files
        if (match := re.fullmatch(r"dstc2_(train|dev|test)\.flist", file.name))
        for line in file.read_text().split()
    }
    for directory, (file, log) in sorted(logs.items()):
        turns = [_convert_dstc2_turn(turn) for turn in log.turns]
        if log.session_date and log.session_time:
            now = datetime.combine(log.session_date, log.session_time, ZoneInfo("Europe/London"))
            turns = [turn | {"now": now.isoformat()} for turn in turns]
        if directory not in labels and (sibling := source.find_sibling(file, "label.json")):
            labels[directory] = sibling.read_json(_Labels)
        if directory in labels:
            if len(labels[directory].turns) != len(turns):
                raise CorpusError(
                    f"{file.display_name} and its label.json differ in their number of turns. "
                    "Download them again."
                )
            for turn, label in zip(turns, labels[directory].turns, strict=True):
                turn["state"] = _remove_untracked_slots(label.goal_labels, conversion)
                turn["requested"] = sorted(label.requested_slots)
                turn["transcript"] = label.transcription
                if label.semantics:
                    turn["acts"] = convert_user_acts(act.act for act in label.semantics.json)
        conversion.add_dialogue(
            splits_by_call.get(directory.name, UNSPLIT), log.session_id, turns, file.display_name
        )
    _set_ontology(source, "ontology_dstc2.json", conversion)


def _convert_dstc2_turn(turn: _LogTurn) -> Fields:
    acts: list[Fields] = []
    for act in turn.output.dialog_acts:
        acts += [
            {"act": act.act, "slot": value}
            if slot == "slot"
            else {"act": act.act, "slot": slot, "value": value}
            for slot, value in act.slots
        ] or [{"act": act.act}]
    asr = [
        {"text": each.asr_hyp, "score": round(math.exp(min(each.score, 0)), 5)}
        for each in turn.input.live.asr_hyps
    ]
    user_fields = {"asr": asr} if asr else {"user": ""}
    return {"system": turn.output.transcript, "system_acts": acts, **user_fields}


def _normalize_spelling(text: str | int) -> str:
    text = str(text).strip()
    return _SPELLINGS.get(text, text)


def _remove_untracked_slots(state: dict[str, str], conversion: Conversion) -> dict[str, str]:
    if "name" in state:
        conversion.omitted["labels of the slot 'name', which published scores ignore"] += 1
    return {slot: value for slot, value in state.items() if slot not in _UNTRACKED}


def _set_ontology(source: Source, name: str, conversion: Conversion) -> None:
    if file := next((file for file in source.files if file.name == name), None):
        ontology = file.read_json(_Ontology)
        slots = [
            create_public_slot(_normalize_spelling(slot), "", map(_normalize_spelling, values))
            for slot, values in ontology.informable.items()
            if slot not in _UNTRACKED
        ]
        conversion.set_schema(
            slots, map(_normalize_spelling, ontology.requestable), file.display_name
        )
