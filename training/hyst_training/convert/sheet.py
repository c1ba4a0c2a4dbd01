"""The table in a CSV file: its header, its rows, and the role of each column."""

import csv
import io
from dataclasses import dataclass
from itertools import islice

from hyst_models.errors import CorpusError, InputError
from hyst_models.schema import Schema
from hyst_models.text.words import get_key
from hyst_training.convert.source import File

# Each role goes to the first of its headings that the table has. Case and punctuation are ignored.
_HEADINGS = {
    "dialogue": "dialogueid dialogid conversationid sessionid dialogue dialog conversation "
    "session id",
    "turn": "turn turnid turnidx turnindex turnnumber turnno",
    "system": "system systemtext systemutterance assistant bot agent",
    "user": "user usertext userutterance utterance customer",
    "requested": "requested requestedslots",
    "split": "split",
    "intent": "intent activeintent",
    "acts": "acts useracts",
    "now": "now",
}
_IGNORED_HEADINGS = {"id", "note", "notes", "comment", "comments", "remark", "remarks", "timestamp"}
_REQUIRED_ROLES = {"dialogue", "user"}
_MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Row:
    location: str
    # By role, and by slot. A role that has no column is absent.
    roles: dict[str, str]
    slots: dict[str, str]


@dataclass(frozen=True)
class Sheet:
    slots: list[str]
    ignored: list[str]
    rows: list[Row]


def read_sheet(file: File, schema: Schema | None) -> Sheet:
    """With `schema`, slot columns take its names, and a column is a slot before it is a role."""
    text = file.read_text()
    delimiter, header_index = _find_header(text, file)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    records = []
    line = 1
    try:
        for cells in reader:
            records.append((f"{file.display_name}, line {line}", [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise CorpusError(
            f"{file.display_name}, line {line}: it is not valid CSV ({error}). Check its quotes."
        ) from error
    location, header = records[header_index]
    names = {get_key(name): name for name in schema.by_name} if schema else {}
    roles = {
        role: index
        for role, index in _find_roles(header).items()
        if role in _REQUIRED_ROLES or get_key(header[index]) not in names
    }
    slots, ignored = _find_slot_columns(header, roles, names, location)
    if schema:
        try:
            schema.check_slots(slots)
        except InputError as error:
            raise CorpusError(
                f"{location}: {error} To ignore a column, start it with #."
            ) from error
    rows = []
    for location, cells in records[header_index + 1 :]:
        if not any(cells) or cells == header:
            continue
        cells += [""] * (len(header) - len(cells))
        # A first column with no heading holds the row numbers that data frames export.
        for index, cell in enumerate(cells):
            if cell and index and not any(header[index : index + 1]):
                raise CorpusError(
                    f"{location}: {cell[:60]!r} is in column {index + 1}, which has no heading. "
                    f"Give it one, or put quotes around text that contains {delimiter!r}."
                )
        by_role = {role: cells[index] for role, index in roles.items()}
        rows.append(Row(location, by_role, {slot: cells[index] for slot, index in slots.items()}))
    return Sheet(list(slots), ignored, rows)


def _find_header(text: str, file: File) -> tuple[str, int]:
    """Return the delimiter and the index of the header row."""
    for delimiter in ",;\t|":
        first_rows = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter)
        for index, cells in enumerate(islice(first_rows, _MAX_TITLE_ROWS + 1)):
            if _find_roles(cells).keys() >= _REQUIRED_ROLES:
                return delimiter, index
    raise CorpusError(
        f"{file.display_name} has no header row with the columns 'dialogue' and 'user'. "
        "Start it with one such as: dialogue,system,user,food,area"
    )


def _find_roles(header: list[str]) -> dict[str, int]:
    keys = ["" if cell.startswith("#") else get_key(cell) for cell in header]
    matches = {
        role: [key for key in names.split() if key in keys] for role, names in _HEADINGS.items()
    }
    return {role: keys.index(names[0]) for role, names in matches.items() if names}


def _find_slot_columns(
    header: list[str], roles: dict[str, int], schema_names: dict[str, str], location: str
) -> tuple[dict[str, int], list[str]]:
    slots: dict[str, int] = {}
    ignored = []
    seen_headings = set()
    for index, heading in enumerate(header):
        name = " ".join(heading.split())
        if name and name.casefold() in seen_headings:
            raise CorpusError(f"{location}: two columns are headed {name!r}. Rename one.")
        seen_headings.add(name.casefold())
        if not name or index in roles.values():
            continue
        if not name.startswith("#") and (slot := schema_names.get(get_key(name))):
            if slots.setdefault(slot, index) != index:
                raise CorpusError(f"{location}: two columns are for the slot {slot!r}. Remove one.")
        elif name.startswith("#") or get_key(name) in _IGNORED_HEADINGS:
            ignored.append(name)
        else:
            # "Food" and "FOOD" are a heading's case. "partySize" is a slot's own spelling.
            is_heading_case = name in (name.upper(), name.title(), name.capitalize())
            slots[name.lower() if is_heading_case else name] = index
    if not slots and roles.keys().isdisjoint(("intent", "acts")):
        raise CorpusError(f"{location}: there is no slot column. Add a column for each slot.")
    return slots, ignored
