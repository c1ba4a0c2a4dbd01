"""Normalization of a spreadsheet's cells: slot values by their type, and times of turns."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from hyst_models.corpus.dialogue import get_spellings
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.dialogue.labels import normalize_value
from hyst_models.errors import CorpusError
from hyst_models.schema import Schema
from hyst_models.slot_types.boolean import BooleanType
from hyst_models.slot_types.time import TimeType
from hyst_training.convert.sheet import Row, Sheet

# The cells that mean "not set", in lower case. Each becomes CLEARED.
UNSET_CELLS = {"-", "–", "—", "n/a", "null", "nan"}
CLEARED = "-"

# Without a schema, a column is normalized by the first rule that accepts all of its values. The
# patterns exclude cells that could have another type, such as "9.30", "007" and "N".
_COLUMN_RULES: list[tuple[re.Pattern[str], Callable[[str], str]]] = [
    (
        re.compile(r"\d:\d\d|\d ?[ap]\.?m|^noon|^midnight", re.IGNORECASE),
        TimeType().normalize_value,
    ),
    (re.compile(r"^\d+([.,]0)?$"), lambda value: re.sub(r"[.,]0$", "", value)),
    (re.compile(r"^\D{2,}$"), BooleanType().normalize_value),
]
_MAX_ERROR_CODE_LENGTH = 20


def normalize_cells(sheet: Sheet, schema: Schema | None, timezone: str | None) -> None:
    """Normalize `sheet` in place, or raise `CorpusError` with the line and column of a bad cell."""
    timezone = (schema and schema.timezone) or timezone
    for row in sheet.rows:
        for role, cell in row.roles.items():
            with _locate_errors(row, role):
                if len(cell) <= _MAX_ERROR_CODE_LENGTH:
                    # It raises for an error code such as "#REF!".
                    normalize_value(cell)
                if role == "now" and cell:
                    row.roles[role] = _normalize_now(cell, timezone)
        for slot, cell in row.slots.items():
            with _locate_errors(row, slot):
                value = CLEARED if cell.lower() in UNSET_CELLS else normalize_value(cell)
                if schema and value not in ("", CLEARED):
                    [value] = get_spellings(schema.normalize_label(slot, value))
                row.slots[slot] = value
    for slot in () if schema else sheet.slots:
        _normalize_untyped_column(sheet, slot)


@contextmanager
def _locate_errors(row: Row, column: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise CorpusError(f"{row.location}, column {column!r}: {error}.") from error


def _normalize_untyped_column(sheet: Sheet, slot: str) -> None:
    values = {row.slots[slot] for row in sheet.rows} - {"", CLEARED, DONTCARE}
    for pattern, normalize in _COLUMN_RULES:
        if all(map(pattern.search, values)):
            with suppress(ValueError):
                normalized = {value: normalize(value) for value in values}
                for row in sheet.rows:
                    row.slots[slot] = normalized.get(row.slots[slot], row.slots[slot])
                return


def _normalize_now(cell: str, timezone: str | None) -> str:
    try:
        now = datetime.fromisoformat(re.sub(r" (\d:)", r" 0\1", cell.upper()))
    except ValueError as error:
        raise ValueError(f'write {cell[:60]!r} in ISO 8601, as "2027-01-12 09:30"') from error
    if now.tzinfo:
        return now.isoformat()
    if not timezone:
        raise ValueError(f"{cell!r} has no UTC offset. Add one, or pass --timezone")
    return now.replace(tzinfo=ZoneInfo(timezone)).isoformat()
