"""The schema: the slots that a tracker fills, and what is known about their values."""

import builtins
import difflib
import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from hyst_models.dialogue.labels import Label
from hyst_models.dialogue.turn import Name
from hyst_models.errors import InputError
from hyst_models.slot_types.base import SlotType
from hyst_models.slot_types.list import ListType
from hyst_models.slot_types.locales import find_region, normalize_locale, normalize_timezone
from hyst_models.slot_types.masks import check_mask
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.value_normalizer import ValueNormalizer

MAX_SLOTS = 10_000
MAX_INTENTS = 2_000
# For each slot, or each intent.
MAX_VALUES = 1_000_000
MAX_EXAMPLES = 10_000
MAX_DESCRIPTION_LENGTH = 20_000

TypeName = str
_Description = Annotated[str, Field(max_length=MAX_DESCRIPTION_LENGTH)]
_Examples = Annotated[list[Name], Field(max_length=MAX_EXAMPLES)]
_VERSION_1_TYPES = (None, "text", "category", "boolean", "count", "time")
_SETTING_EXAMPLES = {"locale": "en-GB", "timezone": "Europe/London"}


class Slot(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    description: _Description = ""
    # None leaves the type to be inferred from the training labels.
    type: TypeName | None = None
    multiple: bool = Field(default=False, description="Whether the value is a list of items.")
    mask: Annotated[Name, AfterValidator(check_mask)] | None = Field(
        default=None, description='The layout of an identifier: "AA99".'
    )
    prefer: Literal["future", "past"] = Field(
        default="future", description="Which way a date with a missing part is resolved."
    )
    values: list[Name] = Field(default=[], max_length=MAX_VALUES)
    examples: _Examples = Field(default=[], description="Sample values. Never a closed list.")
    synonyms: dict[Name, list[Name]] = Field(default={}, description="Other ways to say a value.")
    # The rest teach the training generator how people talk about the slot.
    nouns: list[Name] = Field(default=[], description='What people call it: "part of town".')
    phrases: list[Name] = Field(default=[], description='How they give it: "in the {value}".')
    questions: list[Name] = Field(default=[], description="How an assistant asks for it.")

    @field_validator("type")
    @classmethod
    def _check_type(cls, name: str | None) -> str | None:
        if name is not None and name not in SLOT_TYPES:
            names = ", ".join(map(repr, SLOT_TYPES))
            raise ValueError(f"{name[:100]!r} is not a slot type. Use one of {names}")
        return name

    @field_validator("phrases")
    @classmethod
    def _check_placeholders(cls, phrases: list[str]) -> list[str]:
        for phrase in phrases:
            rest = phrase.replace("{value}", "", 1).replace("{thing}", "", 1)
            if "{value}" not in phrase or "{" in rest or "}" in rest:
                raise ValueError(
                    f"{phrase!r} needs one {{value}}, may have one {{thing}}, and no other braces"
                )
        return phrases

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        for option in ("mask", "prefer"):
            is_given = getattr(self, option) != Slot.model_fields[option].default
            if is_given and option not in self.type_class.option_names:
                names = (name for name, each in SLOT_TYPES.items() if option in each.option_names)
                raise ValueError(
                    f"`{option}` applies only to the type {' or '.join(map(repr, names))}. "
                    f"Give {self.name!r} that type, or remove `{option}`"
                )
        return self

    @property
    def type_class(self) -> builtins.type[SlotType]:
        """A slot with no type holds text."""
        return SLOT_TYPES[self.type or "text"]

    @property
    def domain(self) -> str:
        """The domain under version 1. `Schema.get_domain` applies to every version."""
        return get_domain(self.name)


class Intent(BaseModel):
    """A task that the user can take up."""

    model_config = ConfigDict(extra="forbid")

    name: Name
    description: _Description = ""
    required: list[Name] = Field(default=[], description="The slots that the task needs.")
    examples: _Examples = Field(default=[], description="Sample utterances.")


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1, 2] = 1
    description: _Description = ""
    locale: Annotated[Name, AfterValidator(normalize_locale)] | None = None
    timezone: Annotated[Name, AfterValidator(normalize_timezone)] | None = None
    slots: list[Slot] = Field(min_length=1, max_length=MAX_SLOTS)
    intents: list[Intent] = Field(default=[], max_length=MAX_INTENTS)
    requestable: list[Name] = []
    domains: dict[str, list[Name]] = Field(default={}, description='What people ask for: "hotel".')

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if len(self.by_name) < len(self.slots):
            name = next(slot.name for slot in self.slots if self.by_name[slot.name] is not slot)
            raise ValueError(f"the slot {name!r} is listed twice")
        names = {name.casefold(): name for name in self.by_name} if self.intents else {}
        intent_keys = set()
        for intent in self.intents:
            if intent.name.casefold() in intent_keys:
                raise ValueError(f"the intent {intent.name!r} is listed twice")
            intent_keys.add(intent.name.casefold())
            if not self.by_name.keys() >= {*intent.required}:
                intent.required = [names.get(name.casefold(), name) for name in intent.required]
            for name in intent.required:
                if name not in self.by_name:
                    raise ValueError(
                        f"the intent {intent.name!r} requires {name!r}, which is not a slot. "
                        f"The nearest slot is {self._find_nearest_slot(name)!r}"
                    )
        return self

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        for slot in self.slots:
            for setting in slot.type_class.required_settings:
                if getattr(self, setting) is None:
                    raise ValueError(
                        f"the {slot.type} slot {slot.name!r} needs the schema's `{setting}`. "
                        f'Add one, such as "{setting}": "{_SETTING_EXAMPLES[setting]}"'
                    )
            if slot.type_class.requires_region and not find_region(self.locale or ""):
                raise ValueError(
                    f"the {slot.type} slot {slot.name!r} needs a `locale` with a country. "
                    f'Write it like "{_SETTING_EXAMPLES["locale"]}", not {self.locale!r}'
                )
        return self

    @model_validator(mode="after")
    def _infer_version(self) -> Self:
        if "version" not in self.model_fields_set and (
            any((self.description, self.locale, self.timezone, self.intents))
            or any(s.multiple or s.examples or s.type not in _VERSION_1_TYPES for s in self.slots)
        ):
            self.version = 2
        return self

    @cached_property
    def by_name(self) -> dict[str, Slot]:
        return {slot.name: slot for slot in self.slots}

    @cached_property
    def slot_types(self) -> dict[str, SlotType]:
        """Each slot's type, by the slot's name."""
        types = {}
        for slot in self.slots:
            type_class = slot.type_class
            values = tuple(slot.values) if type_class.is_closed else ()
            item_type = type_class(self.locale, values, slot.mask, slot.prefer)
            types[slot.name] = ListType(wrapped_type=item_type) if slot.multiple else item_type
        return types

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:12]

    @cached_property
    def normalizers(self) -> dict[str, ValueNormalizer]:
        return {
            slot.name: ValueNormalizer(self.slot_types[slot.name], slot.synonyms)
            for slot in self.slots
        }

    def get_domain(self, slot: str) -> str:
        """Return the part of `slot` before a hyphen. Under version 2, `domains` must list it."""
        domain = get_domain(slot)
        return domain if self.version == 1 or domain in self.domains else ""

    def get_missing_slots(self, intent: str | None, state: Mapping[str, str]) -> list[str]:
        """Return the unset slots that `intent` requires, in the order of `slots`."""
        required = next((each.required for each in self.intents if each.name == intent), ())
        return [name for name in self.by_name if name in required and name not in state]

    def check_slots(self, names: Iterable[str]) -> None:
        """Raise `InputError` for a name that is not a slot."""
        for name in names:
            if name not in self.by_name:
                nearest = self._find_nearest_slot(name)
                raise InputError(f"Unknown slot {name[:100]!r}. Did you mean {nearest!r}?")

    def normalize_edit(
        self, changes: Mapping[str, str | list[str] | None]
    ) -> dict[str, str | None]:
        """Return `changes` with each value in its normal form, or raise `InputError`."""
        self.check_slots(changes)
        normalized: dict[str, str | None] = {}
        for name, value in changes.items():
            try:
                normalizer = self.normalizers[name]
                normalized[name] = None if value is None else normalizer.normalize_edit(value)
            except ValueError as error:
                raise InputError(f"Cannot set {name!r}: {error}.") from error
        return normalized

    def normalize_label(self, slot: str, value: object) -> Label:
        """Return a corpus label in its normal form. Raise `ValueError` if no spelling has one."""
        self.check_slots([slot])
        # Under version 1, training adds the labels' values to a closed slot's list.
        return self.normalizers[slot].normalize_label(value, can_extend=self.version == 1)

    def _find_nearest_slot(self, name: str) -> str:
        return difflib.get_close_matches(name[:100].lower(), self.by_name, 1, 0)[0]


def get_domain(slot: str) -> str:
    """`hotel` for `hotel-area`. A name with no hyphen is in the one unnamed domain."""
    return slot.partition("-")[0] if "-" in slot else ""


def split_identifier(name: str) -> str:
    """A slot's name as words: `origin_city` and `originCity` are "origin city"."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
