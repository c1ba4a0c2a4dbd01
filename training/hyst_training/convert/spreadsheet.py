"""A spreadsheet saved as CSV: one row a turn, and one column a slot."""

import re
from collections import defaultdict
from itertools import pairwise

from hyst_models.dialogue.turn import MAX_UTTERANCE
from hyst_models.errors import CorpusError
from hyst_training.convert.cells import CLEARED, UNSET_CELLS, normalize_cells
from hyst_training.convert.conversion import SPLITS, UNSPLIT, Conversion, Fields
from hyst_training.convert.sheet import Row, Sheet, read_sheet
from hyst_training.convert.source import File, Source

_LIST_SEPARATOR = re.compile(r"[,;|\n]")


def convert_files(source: Source, files: list[File], conversion: Conversion) -> None:
    for file in files:
        sheet = read_sheet(file, conversion.schema)
        normalize_cells(sheet, conversion.schema, conversion.options.timezone)
        dialogues = _group_dialogues(sheet)
        if conversion.rows is None:
            _check_rows_hold_states(list(dialogues.values()))
        has_acts = any(row.roles.get("acts") for row in sheet.rows)
        for dialogue_id, rows in dialogues.items():
            split = _get_split(rows) or SPLITS.get(file.path.stem.lower(), UNSPLIT)
            conversion.add_dialogue(
                split, dialogue_id, _convert_turns(rows, conversion, has_acts), file.display_name
            )
        conversion.notes.append(f"Slots in {file.path.name}: {', '.join(sheet.slots)}.")
        if sheet.ignored:
            conversion.notes.append(f"Columns not read as slots: {', '.join(sheet.ignored)}.")


def _group_dialogues(sheet: Sheet) -> dict[str, list[Row]]:
    dialogues: defaultdict[str, list[Row]] = defaultdict(list)
    dialogue_id = ""
    for row in sheet.rows:
        # Merged cells leave the id on a dialogue's first row alone.
        if not (dialogue_id := row.roles["dialogue"] or dialogue_id):
            raise CorpusError(f"{row.location}: the dialogue's id is missing. Fill it in.")
        if not row.roles["user"] and not row.roles.get("system"):
            raise CorpusError(
                f"{row.location}: both utterances are blank. Fill in the turn, or delete the row."
            )
        if max(len(row.roles["user"]), len(row.roles.get("system", ""))) > MAX_UTTERANCE:
            raise CorpusError(
                f"{row.location}: an utterance has over {MAX_UTTERANCE:,} characters. Shorten it."
            )
        dialogues[dialogue_id].append(row)
    return {dialogue_id: _sort_turns(rows) for dialogue_id, rows in dialogues.items()}


def _sort_turns(rows: list[Row]) -> list[Row]:
    if "turn" not in rows[0].roles:
        return rows
    numbered: dict[int, Row] = {}
    for row in rows:
        match = re.fullmatch(r"(\d{1,9})([.,]0+)?", row.roles["turn"])
        if not match or int(match[1]) in numbered:
            raise CorpusError(
                f"{row.location}: the turn {row.roles['turn'][:60]!r} is not a number, or its "
                "dialogue already has it. Number each dialogue's turns 1, 2, 3."
            )
        numbered[int(match[1])] = row
    return [numbered[number] for number in sorted(numbered)]


def _check_rows_hold_states(dialogues: list[list[Row]]) -> None:
    """Raise `CorpusError` if values seem to be written only on the turn that sets them."""
    repeated_count = 0
    dropped = []
    for previous, row in (pair for rows in dialogues for pair in pairwise(rows)):
        for slot, value in previous.slots.items():
            if value not in ("", CLEARED):
                repeated_count += row.slots[slot].casefold() == value.casefold()
                if not row.slots[slot]:
                    dropped.append((row.location, slot))
    # Users seldom clear a slot, so whole states repeat far more values than they drop.
    if len(dropped) * 2 > repeated_count:
        location, slot = dropped[0]
        raise CorpusError(
            f"{location}: {slot!r} is blank, though the turn before set it. If a blank cell means "
            "unchanged, pass `--rows changes`. If it means not set, pass `--rows state`."
        )


def _get_split(rows: list[Row]) -> str | None:
    split = None
    for row in rows:
        if written := row.roles.get("split", "").lower():
            if written not in SPLITS or split not in (None, SPLITS[written]):
                raise CorpusError(
                    f"{row.location}: the split is {written[:60]!r}. Give each dialogue one of "
                    "train, dev and test."
                )
            split = SPLITS[written]
    return split


def _convert_turns(rows: list[Row], conversion: Conversion, has_acts: bool) -> list[Fields]:
    turns = []
    state: dict[str, str] = {}
    is_labelled = any(any(row.slots.values()) for row in rows)
    has_intents = any(row.roles.get("intent") for row in rows)
    has_acts &= is_labelled or has_intents or any(row.roles.get("acts") for row in rows)
    # An intent and a time apply to the following rows until another is written.
    intent = now = ""
    for row in rows:
        turn: Fields = {"system": row.roles.get("system", ""), "user": row.roles["user"]}
        written = {slot: value for slot, value in row.slots.items() if value}
        # A blank row after a filled one is far more often unlabelled than a cleared state.
        if not is_labelled or (state and not written and conversion.rows != "changes"):
            conversion.omitted[
                "labels of rows with every slot blank (write - for an empty state)"
            ] += 1
        else:
            kept = state if conversion.rows == "changes" else {}
            state = {slot: value for slot, value in (kept | written).items() if value != CLEARED}
            turn["state"] = dict(sorted(state.items()))
        if "requested" in row.roles and (is_labelled or row.roles["requested"]):
            names = _LIST_SEPARATOR.split(row.roles["requested"])
            turn["requested"] = [_resolve_slot_name(name.strip(" ."), row) for name in names]
        if has_intents:
            intent = row.roles["intent"] or intent
            turn["intent"] = None if intent.lower() in UNSET_CELLS else intent
        if has_acts:
            acts = map(str.strip, _LIST_SEPARATOR.split(row.roles["acts"]))
            turn["acts"] = [act for act in acts if act.lower() not in UNSET_CELLS]
        if now := row.roles.get("now") or now:
            turn["now"] = now
        turns.append(turn)
    return turns


def _resolve_slot_name(name: str, row: Row) -> str:
    if name.lower() in UNSET_CELLS:
        return ""
    return next((slot for slot in row.slots if slot.lower() == name.lower()), name.lower())
