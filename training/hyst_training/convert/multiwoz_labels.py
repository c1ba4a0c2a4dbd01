"""One set of slot names and label spellings for MultiWOZ, whichever layout it came in."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from importlib.resources import files

from hyst_models.corpus.dialogue import get_spellings
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.dialogue.labels import Label
from hyst_models.matching.keys import join_items
from hyst_training.convert.conversion import Conversion

_TABLE = tomllib.loads((files(__package__) / "multiwoz_labels.toml").read_text("utf-8"))
_VALUE_GROUPS = {
    f"{domain}-{slot}": group
    for domain, slots in _TABLE["slots"].items()
    for slot, group in slots.items()
}
_COMMON_REPLACEMENTS = dict.fromkeys(_TABLE["unset"], "") | dict.fromkeys(
    _TABLE["dontcare"], DONTCARE
)
_GROUP_REPLACEMENTS = {
    (group, label): value
    for group, values in _TABLE["values"].items()
    for value, labels in values.items()
    for label in labels
}
_WORDS = re.compile(rf"\b({'|'.join(map(re.escape, _TABLE['words']))})\b")
# The table's slots whose labels are clock times.
_CLOCK_GROUP = "time"
_CLOCK = re.compile(r"(\d\d?)(?:[:;.,] ?(\d\d))? ?(?:([ap])\.?m\.?)?")

SLOTS = _VALUE_GROUPS.keys()
DOMAINS = _TABLE["slots"].keys()


def get_slot_name(domain: str, slot: str) -> str:
    """Return `train-leaveat` for the slot `leaveAt`, `leave at` or `train-leaveat`."""
    return f"{domain}-{slot.rpartition('-')[2]}".lower().replace(" ", "")


def normalize_state(labels: Mapping[str, Label], conversion: Conversion) -> dict[str, Label]:
    normalized: dict[str, Label] = {}
    for slot, label in labels.items():
        if values := [
            *dict.fromkeys(
                filter(None, (normalize_label(slot, spelling) for spelling in get_spellings(label)))
            )
        ]:
            if slot in SLOTS:
                normalized[slot] = values if len(values) > 1 else values[0]
            else:
                conversion.omitted["labels outside MultiWOZ's usual 30 slots"] += 1
    return normalized


def normalize_requested(names: Iterable[str]) -> list[str]:
    """Expand `names` from `get_slot_name`, which can have a dialogue act's abbreviation."""
    full_names = _TABLE["requests"]
    return sorted(
        {
            f"{domain}-{full_names.get(name, full_names.get(slot, slot))}"
            for name in names
            for domain, _, slot in [name.partition("-")]
            if domain in DOMAINS and slot not in ("", "none")
        }
    )


@lru_cache(maxsize=16384)
def normalize_label(slot: str, label: str) -> str:
    """Return the standard spelling of `label`, or "" if it sets no value."""
    # "a>b" and "a<b" give two values with a preference, which the state does not keep.
    parts = (
        _normalize_item(_VALUE_GROUPS.get(slot), part) for part in re.split(r"[|<>]", label.lower())
    )
    return join_items([*filter(None, parts)])


def _normalize_item(group: str | None, value: str) -> str:
    value = re.sub(r"['‘’\"()@]", "", value).replace("-", " ").replace("/", " and ")
    value = _WORDS.sub(lambda word: str(_TABLE["words"][word[0]]), " ".join(value.split()))
    if group == _CLOCK_GROUP and (clock := _CLOCK.fullmatch(value)) and (clock[2] or clock[3]):
        hour = int(clock[1])
        if clock[3] and hour <= 12:
            hour = hour % 12 + (12 if clock[3] == "p" else 0)
        return f"{hour % 24:02}:{clock[2] or '00'}"
    return str(_GROUP_REPLACEMENTS.get((group, value), _COMMON_REPLACEMENTS.get(value, value)))
