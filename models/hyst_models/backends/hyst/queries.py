"""A schema as the network's queries. Nothing here depends on the weights.

Row 0 stands for the dialogue: its closed values are the intents, and it gives the acts and the
requests. Each slot has one more row.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyst_models.artifacts.artifact import Route
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.schema import Schema, Slot, split_identifier
from hyst_models.slot_types.base import SlotType
from hyst_models.slot_types.boolean import BooleanType
from hyst_models.slot_types.category import CategoryType
from hyst_models.slot_types.text import TextType
from hyst_models.text.english import STOP_WORDS
from hyst_models.text.words import get_word_keys, split_words

DIALOGUE_ROW = 0
# JST scores this many of a slot's closed values. Any further one is chosen only when mentioned.
MAX_JST_VALUES = 64
# A query has two lists of at most this many tokens: from its name, and from its description.
KEYWORD_COUNT = 12
_MAX_QUERY_TOKENS = 48
_MAX_EXAMPLES = 4

get_text_key = lru_cache(maxsize=10_000)(TextType().get_equality_key)


class Query(NamedTuple):
    name: str
    description: str = ""


class ClosedValue(NamedTuple):
    row: int
    value: str
    key: str


class QueryTokens(NamedTuple):
    """For R rows followed by V values, with U distinct keywords."""

    texts: list[tuple[int, ...]]  # R + V token sequences for the encoder
    keyword_ids: NDArray[np.int64]  # [U]: token ids; entry 0 is padding
    keywords: NDArray[np.int64]  # [R + V, 2, KEYWORD_COUNT]: indexes into `keyword_ids`


def infer_type(slot: Slot) -> Slot:
    """Return `slot` with a closed type if it has no type and a short list of values."""
    if slot.type or not 0 < len(slot.values) <= MAX_JST_VALUES:
        return slot
    is_boolean = {*map(str.casefold, slot.values)} == {*BooleanType().get_closed_values()}
    return slot.model_copy(update={"type": (BooleanType if is_boolean else CategoryType).name})


class SchemaQueries:
    def __init__(self, schema: Schema) -> None:
        slots = list(map(infer_type, schema.slots))
        if slots != schema.slots:
            fields = {name: getattr(schema, name) for name in Schema.model_fields}
            fields["slots"] = slots
            # `model_copy` would carry over the cached properties.
            schema = Schema.model_construct(**fields)
        self.schema = schema
        self.names = ["", *schema.by_name]
        self.rows = {name: row for row, name in enumerate(self.names) if row != DIALOGUE_ROW}
        self.slot_types: list[SlotType] = [CategoryType(), *schema.slot_types.values()]
        self.item_types = [slot_type.item_type for slot_type in self.slot_types]
        self.is_list = [False, *(slot.multiple for slot in slots)]
        # A closed slot with no listed values can only be filled from the text.
        self.accepts_spans = [False] + [
            each.accepts_spans or (each.is_closed and not each.get_closed_values())
            for each in self.item_types[1:]
        ]
        # "Yes" in a text is no mention of a boolean's value: it may answer any question.
        self.accepts_mentions = [not isinstance(each, BooleanType) for each in self.item_types]
        self.key_functions: list[Callable[[str], str]] = [str] + [
            get_text_key if each.accepts_spans or each.is_closed else each.get_equality_key
            for each in self.item_types[1:]
        ]

        self.values = [ClosedValue(DIALOGUE_ROW, each.name, each.name) for each in schema.intents]
        self._queries = [Query("", schema.description), *map(_describe_slot, slots)]
        self._queries += [
            Query(split_identifier(each.name), _append_examples(each.description, each.examples))
            for each in schema.intents
        ]
        for row, slot in enumerate(slots, 1):
            for value in self.item_types[row].get_closed_values()[:MAX_JST_VALUES]:
                self.values.append(ClosedValue(row, value, get_text_key(value)))
                synonyms = ", ".join(slot.synonyms.get(value, ())[:_MAX_EXAMPLES])
                self._queries.append(Query(value.replace("_", " "), synonyms))
        self.value_indexes = {(each.row, each.key): i for i, each in enumerate(self.values)}
        # The requests are scored like values. A last, unused one keeps the tensors non-empty.
        self.request_offset = len(self.values)
        for name in schema.requestable:
            description = schema.by_name[name].description if name in schema.by_name else ""
            self._queries.append(Query(split_identifier(name), description))
        self._queries.append(Query(""))
        self.value_count = len(self._queries) - len(self.names)
        self.value_rows = np.zeros(self.value_count, np.int64)
        self.value_rows[: len(self.values)] = [each.row for each in self.values]

    def get_routes(self) -> dict[str, Route]:
        """Return the heads that can give each slot a value."""
        routes: dict[str, Route] = {}
        for name, row in self.rows.items():
            item_type = self.item_types[row]
            has_mentions = self.accepts_mentions[row]
            is_listed = bool(item_type.get_closed_values())
            routes[name] = "ovst" if not is_listed else "both" if has_mentions else "jst"
        return routes

    def tokenize(self, tokenizer: TurnTokenizer) -> QueryTokens:
        indexes = {0: 0}
        keywords = np.zeros((len(self._queries), 2, KEYWORD_COUNT), np.int64)
        texts = []
        for query, lists in zip(self._queries, keywords, strict=True):
            text, keyword_lists = _tokenize_query(query, tokenizer)
            texts.append(text)
            for target, ids in zip(lists, keyword_lists, strict=True):
                target[: len(ids)] = [indexes.setdefault(each, len(indexes)) for each in ids]
        return QueryTokens(texts, np.array(list(indexes)), keywords)


def _describe_slot(slot: Slot) -> Query:
    description = slot.description or ", ".join(slot.nouns[:_MAX_EXAMPLES])
    return Query(split_identifier(slot.name), _append_examples(description, slot.examples))


def _append_examples(description: str, examples: Sequence[str]) -> str:
    return f"{description} ({', '.join(examples[:_MAX_EXAMPLES])})" if examples else description


@lru_cache(maxsize=2_000)
def _tokenize_query(
    query: Query, tokenizer: TurnTokenizer
) -> tuple[tuple[int, ...], list[list[int]]]:
    text = ": ".join(filter(None, query))
    ids = tokenizer.tokenize_turn(split_words(text), split_words("")).ids.tolist()
    # The text is the system side of a turn, so the last token closes an empty user side.
    return (
        (*ids[:-2][:_MAX_QUERY_TOKENS], ids[-1]),
        [_select_keywords(get_word_keys(part), tokenizer) for part in query],
    )


def _select_keywords(keys: Iterable[str], tokenizer: TurnTokenizer) -> list[int]:
    """Return the first tokens of the content words or, if there are none, of all the words."""
    words = list(filter(None, keys))
    words = [word for word in words if word not in STOP_WORDS] or words
    ids = dict.fromkeys(token for word in words for token in tokenizer.get_token_ids(word)[:2])
    return list(ids)[:KEYWORD_COUNT]
