"""Alignment of a corpus's label values with their mentions in its text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.decoding.options import get_cached_key
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.matching.lexicon import Lexicon
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext, SlotType
from hyst_models.text.words import split_words
from hyst_training.augmentation.annotated_dialogue import AnnotatedDialogue, AnnotatedTurn, Segment
from hyst_training.labels.label_diff import diff_labels, diff_states, get_states, get_user_text
from hyst_training.labels.slot_groups import is_name_slot, is_parsed_slot

# A known value is annotated as a name everywhere if it is a label in this fraction of the
# dialogues that mention it. That excludes a restaurant called "Ask".
_MIN_LABELLED_FRACTION = 0.12
_MIN_VALUES_PER_PATTERN = 4
_DIGITS = r"\d+"

# A value's key, and the type that parses it or None for a value of the lexicon.
type _ValueId = tuple[str, SlotType | None]
# The slot of each value that is annotated as a name.
type Names = dict[_ValueId, str]


class _Mention(NamedTuple):
    """A value in the characters from index `start` up to `end`."""

    start: int
    end: int
    value: str
    value_id: _ValueId
    # False for a synonym, a typo, or a reading other than the conventional one.
    is_exact: bool


class LabelAligner:
    def __init__(self, schema: Schema, tokenizer: TurnTokenizer) -> None:
        self.schema = schema
        self.lexicon = Lexicon(schema, tokenizer.is_word)
        self._parsers = {
            slot.name: schema.slot_types[slot.name].item_type
            for slot in filter(is_parsed_slot, schema.slots)
        }
        # Values such as "4:45 pm" give the pattern of others that no label has. Those are names
        # too, or the network would learn to find only the ones that users happened to accept.
        self._slots_by_pattern = {
            re.compile(rf"(?<![\w:]){pattern}(?![\w:])", re.IGNORECASE): slot.name
            for slot in filter(is_name_slot, schema.slots)
            for pattern, count in Counter(map(_create_pattern, slot.values)).most_common()
            if count >= _MIN_VALUES_PER_PATTERN and pattern != _DIGITS and _DIGITS in pattern
        }

    def find_keys(self, text: str, now: datetime | None) -> set[str]:
        """Return the keys of the values in `text`, except those inside a longer known value."""
        mentions = self._find_mentions(text, now, dict.fromkeys(self._parsers.values()))
        known = [each for each in mentions if each.is_exact and each.value_id[1] is None]
        return {
            mention.value_id[0]
            for mention in mentions
            if not any(
                other.start <= mention.start
                and mention.end <= other.end
                and other[:2] != mention[:2]
                for other in known
            )
        }

    def find_names(self, dialogues: list[Dialogue]) -> Names:
        """Return the known values that are annotated wherever they are mentioned."""
        mentioned_counts, labelled_counts = Counter[_ValueId](), Counter[_ValueId]()
        for dialogue in dialogues:
            value_ids = {
                (match.key, None)
                for text in {text for text, _ in _iterate_texts(dialogue)}
                for match in self.lexicon.find(split_words(text))
            }
            mentioned_counts.update(value_ids)
            labelled_counts.update(value_ids & self._index_labels(dialogue).keys())
        return {
            (key, None): slot.name
            for key, slot_indexes in self.lexicon.slots.items()
            if is_name_slot(slot := self.schema.slots[slot_indexes[0]])
            and labelled_counts[key, None] >= _MIN_LABELLED_FRACTION * mentioned_counts[key, None]
        }

    def annotate(self, dialogues: list[Dialogue]) -> list[AnnotatedDialogue]:
        names = self.find_names(dialogues)
        return [each for dialogue in dialogues for each in self.annotate_dialogue(dialogue, names)]

    def annotate_dialogue(self, dialogue: Dialogue, names: Names) -> list[AnnotatedDialogue]:
        """Return one annotation and, for a spoken dialogue, another with its best hypotheses."""
        labels = self._index_labels(dialogue)
        parsers = dict.fromkeys(parser for _, parser in labels if parser)
        segments = {
            source: self._split_text(
                source[0], self._find_mentions(*source, parsers), labels, names
            )
            for source in dict.fromkeys(_iterate_texts(dialogue))
        }
        transcripts = tuple(map(get_user_text, dialogue.turns))
        hypotheses = tuple(turn.get_hypotheses()[0][0] for turn in dialogue.turns)
        annotated = []
        for user_texts in dict.fromkeys((transcripts, hypotheses)):
            turns = [
                AnnotatedTurn(
                    segments[turn.get_system_text(), turn.now],
                    segments[user_text, turn.now],
                    state,
                    turn,
                )
                for turn, user_text, state in zip(
                    dialogue.turns, user_texts, get_states(dialogue), strict=True
                )
            ]
            self._protect_derived_values(turns)
            annotated.append(AnnotatedDialogue(turns))
        return annotated

    def _find_mentions(
        self, text: str, now: datetime | None, parsers: Iterable[SlotType]
    ) -> list[_Mention]:
        """Return the known values and the readings of `parsers`, the longest first."""
        words, context = split_words(text), ParseContext(now or datetime.now(UTC))
        matches: list[tuple[int, int, str, _ValueId, bool]] = [
            (start, end, value, (key, None), kind == "exact")
            for start, end, value, key, kind in self.lexicon.find(words)
        ]
        matches += [
            (start, end, value, (get_cached_key(value), parser), variant == 0)
            for parser in parsers
            for start, end, value, variant in parser.parse_text(words, context)
        ]
        mentions = [
            _Mention(words.bounds[start][0], words.bounds[end - 1][1], value, value_id, is_exact)
            for start, end, value, value_id, is_exact in matches
        ]
        return sorted(mentions, key=lambda each: (each.start - each.end, not each.is_exact))

    def _get_value_ids(self, slot: str, label: list[str]) -> list[_ValueId]:
        items = (
            item for value in label for item in self.schema.slot_types[slot].split_items(value)
        )
        return [(get_cached_key(item), self._parsers.get(slot)) for item in items]

    def _index_labels(self, dialogue: Dialogue) -> dict[_ValueId, str]:
        """Return the slot in which each of the dialogue's values first appears."""
        slots: dict[_ValueId, str] = {}
        for changes in diff_labels(dialogue):
            for slot, label in changes.items():
                for value_id in self._get_value_ids(slot, label):
                    slots.setdefault(value_id, slot)
                    # The lexicon finds a synonym, and a name that the parser does not.
                    slots.setdefault((value_id[0], None), slot)
        return slots

    def _split_text(
        self,
        text: str,
        mentions: list[_Mention],
        labels: dict[_ValueId, str],
        names: Names,
    ) -> list[Segment]:
        selected: dict[tuple[int, int], Segment] = {}

        def select_segment(start: int, end: int, segment: Segment) -> None:
            if all(end <= first or last <= start for first, last in selected):
                selected[start, end] = segment

        for start, end, value, value_id, is_exact in mentions:
            if name := labels.get(value_id) or names.get(value_id):
                slot, span = self.schema.by_name[name], text[start:end]
                # Another number can replace "9:30", and cannot replace "my wife and I".
                is_literal = is_exact or (span[0].isdecimal() and " " not in span)
                # Other turns spell, confirm or correct a part of a personal value.
                is_fixed = slot.type_class.is_personal or (is_parsed_slot(slot) and not is_literal)
                select_segment(start, end, Segment(span, value, name, is_name_slot(slot), is_fixed))
        matches = [
            (match, name)
            for pattern, name in self._slots_by_pattern.items()
            for match in pattern.finditer(text)
        ]
        for match, name in sorted(matches, key=lambda pair: -len(pair[0][0])):
            select_segment(*match.span(), Segment(match[0], match[0], name, is_name=True))
        segments, offset = [], 0
        for (start, end), segment in sorted(selected.items()):
            segments += [Segment(text[offset:start]), segment]
            offset = end
        return [segment for segment in (*segments, Segment(text[offset:])) if segment.text]

    def _protect_derived_values(self, turns: list[AnnotatedTurn]) -> None:
        """Mark the turns whose label is computed from other words, as for "an hour later"."""
        mentioned: set[_ValueId] = set()
        previous_ids: dict[str, list[_ValueId]] = {}
        for index, changes in enumerate(diff_states(turn.state for turn in turns)):
            turn = turns[index]
            current = {
                value_id
                for segment in turn.system + turn.user
                if segment.value
                for value_id in self._get_value_ids(segment.slot, [segment.value])
            }
            for slot in changes.keys() & self._parsers.keys():
                value_ids = self._get_value_ids(slot, changes[slot][:1])
                # Only a slot's first value is taken to be copied from an earlier turn.
                explained = current.union(previous_ids.get(slot) or mentioned)
                if changes[slot][:1] != [DONTCARE] and not explained.issuperset(value_ids):
                    turn.derived_slots.add(slot)
                    # The value can begin in the previous turn.
                    turns[max(index - 1, 0)].derived_slots.add(slot)
                previous_ids[slot] = value_ids
            mentioned |= current


def _create_pattern(value: str) -> str:
    return _DIGITS.join(map(re.escape, re.split(_DIGITS, value.lower())))


def _iterate_texts(dialogue: Dialogue) -> Iterator[tuple[str, datetime | None]]:
    for turn in dialogue.turns:
        for text in (turn.get_system_text(), get_user_text(turn), turn.get_hypotheses()[0][0]):
            yield text, turn.now
