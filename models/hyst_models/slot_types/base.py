"""The interface of a slot type."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import ClassVar, Literal, NamedTuple

from hyst_models.text.words import Words, split_words

# `ValueMatch.variant` is below this.
VARIANT_COUNT = 8


class ParseContext(NamedTuple):
    """What a parser may read in addition to the text."""

    now: datetime
    # The end of the user's previous utterance, for a value that arrives over two turns.
    previous_text: str = ""


class ValueMatch(NamedTuple):
    """One reading of the words from index `start` up to `end`, in the type's normal form."""

    start: int
    end: int
    value: str
    # Distinguishes readings for the network: 0 is the conventional reading of an unambiguous
    # expression. Artifacts embed these numbers, so a number never changes its meaning.
    variant: int = 0


class Sample(NamedTuple):
    """A generated expression and the value that it denotes."""

    text: str
    value: str


class SampleOptions(NamedTuple):
    """Constraints on generated values. A type ignores those that do not apply to it."""

    now: datetime
    # If True, the text is written as a speech recogniser would write it.
    is_spoken: bool = False
    value_range: tuple[float, float] | None = None
    units: Sequence[str] = ()


@dataclass(frozen=True)
class SlotType:
    """A type with one slot's options. Equal instances parse alike, so slots can share a parse."""

    name: ClassVar[str]
    # The normal form, to complete the sentence "Write it as ...".
    form: ClassVar[str] = "text"
    # The schema fields that a slot of this type needs.
    required_settings: ClassVar[tuple[Literal["locale", "timezone"], ...]] = ()
    # The slot fields, of `mask` and `prefer`, that apply to this type.
    option_names: ClassVar[tuple[Literal["mask", "prefer"], ...]] = ()
    # If True, `locale` must name a country.
    requires_region: ClassVar[bool] = False
    # If True, any span of the text can be a value, after `normalize_span`.
    accepts_spans: ClassVar[bool] = False
    # If True, the only values are those of `get_closed_values`.
    is_closed: ClassVar[bool] = False
    # If True, a label's value is never stored in an artifact.
    is_personal: ClassVar[bool] = False
    # If False, label repair drops every value that the text neither mentions nor derives.
    can_be_implied: ClassVar[bool] = True
    # Two values that contradict each other, if the type has such a pair.
    opposite_values: ClassVar[tuple[str, ...]] = ()

    locale: str | None = None
    # Given only to a closed type.
    values: tuple[str, ...] = ()
    mask: str | None = None
    prefer: Literal["future", "past"] = "future"

    @property
    def item_type(self) -> SlotType:
        """The type of a list's items. Any other type returns itself."""
        return self

    def split_items(self, value: str) -> list[str]:
        """Return the items of a list, or the alternatives in a value such as `tea|coffee`."""
        return value.split("|")

    def join_items(self, items: Sequence[str]) -> str:
        return "|".join(items)

    def describe_form(self) -> str:
        """Return `form`, made specific to this slot's options."""
        return self.form

    def create_error(self, value: str) -> ValueError:
        """Return the error that `normalize_value` raises for `value`."""
        return ValueError(
            f"{value[:100]!r} is not a valid {self.name}. Write it as {self.describe_form()}"
        )

    def get_closed_values(self) -> tuple[str, ...]:
        return self.values

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        """Return every fair reading of every whole value in `words`."""
        return []

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        """Return the values that `words` derive from `current`: shifts and partial corrections."""
        return []

    def select_reading(self, value: str, variant: int, readings: Set[str], current: str) -> str:
        """Return `value`, or the one of its words' `readings` that `current` makes likelier."""
        return value

    def normalize_span(self, text: str) -> str:
        """Return the value that a span denotes, or "" if it denotes none."""
        return " ".join(text.replace("|", " ").split())

    def format_value(self, value: str, random: Random, now: datetime) -> str:
        """Return `value` as an assistant might write it, for generated dialogues."""
        return value

    def normalize_value(self, value: str) -> str:
        """Return the normal form of one typed item. Raise `ValueError` if it has none."""
        return value

    def parse_whole_value(self, value: str) -> str:
        """Return the first reading that covers all of `value`, for `normalize_value`."""
        words = split_words(value.strip().removesuffix("."))
        for match in self.parse_text(words, ParseContext(datetime.now(UTC))):
            if match[:2] == (0, len(words.keys)):
                return match.value
        raise self.create_error(value)

    def get_equality_key(self, value: str) -> str:
        """Return a key that is equal for two spellings of one value."""
        return value.casefold()

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample | None:
        """Return an expression that `parse_text` reads, or None if the schema supplies values."""
        return None

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        """Return a phrase that `parse_revisions` reads, or None if the type has no revisions."""
        return None
