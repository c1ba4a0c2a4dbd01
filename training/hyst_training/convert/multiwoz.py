"""MultiWOZ 2.0, 2.1 and 2.4: data.json, with the lists of dev and test dialogues beside it."""

import re

from msgspec import Raw, Struct

from hyst_models.errors import CorpusError
from hyst_training.convert import multiwoz_labels as labels
from hyst_training.convert.conversion import UNSPLIT, Conversion, Fields
from hyst_training.convert.source import File, Source, decode_json


class _Domain(Struct):
    semi: dict[str, str | list[str]] = {}
    # Also holds "booked", the list of finished bookings, which is no slot.
    book: dict[str, object] = {}


class _Utterance(Struct):
    text: str
    metadata: dict[str, _Domain] = {}
    # Absent from 2.0, and a sentence where the annotators gave none.
    dialog_act: dict[str, list[list[str]]] | str | None = None


class _Dialogue(Struct):
    log: list[_Utterance]


def convert_files(source: Source, files: list[File], conversion: Conversion) -> None:
    file, *others = files
    if others:
        raise CorpusError(
            f"{source.display_name} holds more than one release: {file.display_name} and "
            f"{others[0].display_name}. Convert one at a time."
        )
    splits_by_id: dict[str, str] = {}
    for split, stem in (("dev", "valListFile"), ("test", "testListFile")):
        # One id a line, even when the name ends in .json.
        if ids := source.find_sibling(file, f"{stem}.txt", f"{stem}.json"):
            splits_by_id |= {
                dialogue_id.removesuffix(".json"): split
                for dialogue_id in re.findall(r"[\w.]+", ids.read_text())
            }
    if len(set(splits_by_id.values())) == 1:
        raise CorpusError(
            f"{file.display_name} has only one of valListFile and testListFile beside it, so "
            "held-out dialogues would be in the training split. Add the other file."
        )
    for name, raw in file.read_json(dict[str, Raw]).items():
        dialogue_id = name.removesuffix(".json")
        log = decode_json(raw, _Dialogue, f"{file.display_name}, dialogue {dialogue_id!r},").log
        turns = [_convert_turn(log, index, conversion) for index in range(0, len(log), 2)]
        conversion.add_dialogue(
            splits_by_id.get(dialogue_id, "train" if splits_by_id else UNSPLIT),
            dialogue_id,
            turns,
            file.display_name,
        )


def _convert_turn(log: list[_Utterance], index: int, conversion: Conversion) -> Fields:
    turn: Fields = {
        "system": log[index - 1].text if index else "",
        "user": log[index].text,
    }
    # The state after the user's turn is kept with the system's reply.
    if index + 1 < len(log) and (metadata := log[index + 1].metadata):
        values: dict[str, str | list[str]] = {}
        for name, domain in metadata.items():
            booking = {
                f"book{slot}": value
                for slot, value in domain.book.items()
                if isinstance(value, str)
            }
            values |= {
                labels.get_slot_name(name, slot): value
                for slot, value in (domain.semi | booking).items()
            }
        turn["state"] = labels.normalize_state(values, conversion)
    if isinstance(acts := log[index].dialog_act, dict):
        turn["requested"] = labels.normalize_requested(
            labels.get_slot_name(act.partition("-")[0], slot)
            for act, pairs in acts.items()
            if act.lower().endswith("-request")
            for pair in pairs
            for slot in pair[:1]
        )
    return turn
