"""The correct options of one turn, from its labels."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from hyst_models.backends.hyst.binding import SchemaBinding
from hyst_models.backends.hyst.features import ANY, BARRED, CLEAR, KEEP, REVERT, Features
from hyst_models.backends.hyst.spans import get_span_number
from hyst_models.backends.hyst.tokenizer import TokenizedTurn
from hyst_models.decoding.mention import SYSTEM, USER, Mention
from hyst_models.dialogue.belief import DONTCARE, Belief

# The sections of a row's options.
FIXED, VALUE, MENTION, COPY, SPAN = range(5)
# An option in no group is wrong. One option of each other group must win, and an option in
# IGNORED_GROUP is neither right nor wrong. A single value has only MAIN_GROUP. A list has KEEP in
# MAIN_GROUP, and a further group for each operation, which must also beat KEEP.
IGNORED_GROUP, MAIN_GROUP, GROUP_COUNT = 1, 2, 10


class Target(NamedTuple):
    row: int
    section: int
    option: int
    group: int


class Span(NamedTuple):
    speaker: int
    start: int
    end: int
    first_token: int
    last_token: int


class SpanFinder:
    """Finds a label in a turn's text, as scoring compares it: letter case aside."""

    def __init__(self, tokens: TokenizedTurn) -> None:
        self._tokens = tokens
        self._texts = [words.text.lower() for words in tokens.words]

    @cached_property
    def _word_indexes(self) -> list[tuple[dict[int, int], dict[int, int]]]:
        return [
            (
                {start: index for index, (start, _) in enumerate(words.bounds)},
                {end: index + 1 for index, (_, end) in enumerate(words.bounds)},
            )
            for words in self._tokens.words
        ]

    def find(self, values: Iterable[str], speakers: Iterable[int] = (SYSTEM, USER)) -> list[Span]:
        spans = []
        values = dict.fromkeys(map(str.lower, values))
        for speaker in speakers:
            text, first_tokens = self._texts[speaker], self._tokens.first_tokens[speaker]
            for value in filter(None, values):
                offset = -1
                while (offset := text.find(value, offset + 1)) >= 0:
                    starts, ends = self._word_indexes[speaker]
                    start, end = starts.get(offset), ends.get(offset + len(value))
                    if start is not None and end is not None:
                        spans.append(
                            Span(speaker, start, end, first_tokens[start], first_tokens[end] - 1)
                        )
        return spans


class TargetBuilder:
    def __init__(
        self,
        binding: SchemaBinding,
        spans: SpanFinder,
        mentions: list[Mention],
        features: Features,
        belief: Belief,
    ) -> None:
        self._binding, self._queries, self._spans = binding, binding.queries, spans
        self._mentions, self._features, self._belief = mentions, features, belief

    def build(self, row: int, held: str | None, spellings: list[str]) -> list[Target]:
        """Return the targets that take `row` from `held` to any of `spellings`.

        There are none if no option gives the label, and the row is then left out of the loss.
        """
        if held is None and not spellings:
            return [Target(row, FIXED, KEEP, MAIN_GROUP)]
        if self._queries.is_list[row]:
            return self._build_list(row, held, spellings)
        get_key = self._queries.key_functions[row]
        options = list(self._find_options(row, spellings, can_copy=True))
        if not spellings:
            options = [(FIXED, CLEAR)]
        elif held is not None and get_key(held) in map(get_key, spellings):
            options.append((FIXED, KEEP))
        elif self._is_previous(row, spellings):
            options.append((FIXED, REVERT))
        return [Target(row, section, option, MAIN_GROUP) for section, option in options]

    def _is_previous(self, row: int, spellings: list[str]) -> bool:
        get_key = self._queries.key_functions[row]
        previous = self._belief.previous.get(self._queries.names[row])
        return previous is not None and get_key(previous) in map(get_key, spellings)

    def _find_options(
        self, row: int, spellings: list[str], *, can_copy: bool = False
    ) -> Iterator[tuple[int, int]]:
        queries, features = self._queries, self._features
        get_key = queries.key_functions[row]
        keys = set(map(get_key, spellings))
        if DONTCARE in spellings:
            yield FIXED, ANY
            return
        for key in keys:
            if (index := queries.value_indexes.get((row, key))) is not None:
                yield VALUE, index
        for index, mention in enumerate(self._mentions):
            if mention.key in keys and features.relations[row, index] != BARRED:
                yield MENTION, index
        for name, held in self._belief.slots.items() if can_copy else ():
            if features.copies[row, queries.rows[name]] and get_key(held.value) in keys:
                yield COPY, queries.rows[name]
        for span in self._spans.find(spellings) if queries.accepts_spans[row] else ():
            if (number := get_span_number(span.first_token, span.last_token)) is not None:
                yield SPAN, number

    def _build_list(self, row: int, held: str | None, spellings: list[str]) -> list[Target]:
        slot_type, get_key = self._queries.slot_types[row], self._queries.key_functions[row]
        before = {get_key(item): item for item in slot_type.split_items(held)} if held else {}
        # Each item's spellings, from the label's spellings with the same number of items.
        lists = list(map(slot_type.split_items, spellings))
        lists = [each for each in lists if len(each) == len(lists[0])]
        after = [list(dict.fromkeys(item)) for item in zip(*lists, strict=True)]
        added = [item for item in after if before.keys().isdisjoint(map(get_key, item))]
        after_keys = {get_key(spelling) for item in after for spelling in item}
        removed = [[item] for key, item in before.items() if key not in after_keys]

        ignored = [
            option
            for item in before.values()
            for option in self._find_options(row, [item])
            if option[0] == SPAN or option == (FIXED, ANY)
        ]
        groups = [list(self._find_options(row, item)) for item in added]
        removals = [
            [option for option in self._find_options(row, item) if option not in ignored]
            for item in removed
        ]
        if removed and len(removed) == len(before):
            ignored += [option for group in removals for option in group]
            groups += [[(FIXED, CLEAR)]] * (DONTCARE not in (*spellings, held))
        else:
            groups += removals
        if groups and self._is_previous(row, spellings):
            if self._has_current_evidence(groups):
                ignored.append((FIXED, REVERT))
            else:
                ignored += [option for group in groups for option in group]
                groups = [[(FIXED, REVERT)]]
        if not all(groups) or len(groups) >= GROUP_COUNT - MAIN_GROUP:
            return []
        numbered = enumerate([ignored, [(FIXED, KEEP)], *groups], IGNORED_GROUP)
        return [Target(row, *option, group) for group, options in numbered for option in options]

    def _has_current_evidence(self, groups: list[list[tuple[int, int]]]) -> bool:
        """Return whether the user names an item of each group on this turn."""
        turn = self._belief.turn + 1
        return all(
            any(
                section == SPAN
                or (
                    section == MENTION
                    and (self._mentions[option].turn, self._mentions[option].speaker)
                    == (turn, USER)
                )
                for section, option in group
            )
            for group in groups
        )
