"""Replacement of personal values in a transcript, in its text and its labels alike."""

import re
from collections.abc import Container, Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from random import Random
from typing import NamedTuple

from hyst.sessions.transcripts import Transcript
from hyst_models.corpus.dialogue import Dialogue, LabelledTurn, get_spellings
from hyst_models.dialogue.belief import DONTCARE, Belief
from hyst_models.dialogue.turn import MAX_UTTERANCE, MAX_VALUE
from hyst_models.errors import HystError
from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType
from hyst_models.text.words import split_words

_MAX_SAMPLE_ATTEMPTS = 200
# A shorter run of digits occurs in an unrelated number too often.
_FRAGMENT_PATTERN = re.compile(r"\d{4,}")
_NAME_PART_PATTERN = re.compile(r"[^\W\d_]{2,}")


class _Substitution(NamedTuple):
    """A personal value in a dialogue, and its replacement."""

    item_type: SlotType
    value: str
    sample: Sample


class _Span(NamedTuple):
    start: int
    end: int
    replacement: str


class Anonymizer:
    """Gives equal values one replacement in all the transcripts."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._now = datetime.now(UTC)
        self._samples: dict[tuple[SlotType, str], Sample] = {}
        self._used_values: set[str] = set()
        self._dialogue_count = 0

    @property
    def value_count(self) -> int:
        return len(self._samples)

    def anonymize(self, transcript: Transcript) -> Dialogue:
        """Return a copy with other personal values and, since ids are often personal, a new id."""
        typed_slots = [item for schema in transcript.schemas for item in schema.slot_types.items()]
        slot_types = {name: each for name, each in typed_slots if each.item_type.is_personal}
        turns = [turn.model_copy(deep=True) for turn in transcript.dialogue.turns]
        substitutions: dict[tuple[SlotType, str], _Substitution] = {}

        def replace_value(slot: str | None, value: str) -> str:
            if slot not in slot_types or value in ("", DONTCARE):
                return value
            slot_type, items = slot_types[slot], []
            for item in slot_type.split_items(value):
                sample = self._get_sample(slot_type.item_type, item)
                substitution = _Substitution(slot_type.item_type, item, sample)
                substitutions[slot_type.item_type, item] = substitution
                items.append(sample.value)
            return slot_type.join_items(items)

        # Values first, because a text can mention one that only a later turn sets.
        evidence: list[tuple[str, str]] = []
        for turn, belief in zip(turns, transcript.beliefs, strict=True):
            turn.state = {
                slot: replace_value(slot, get_spellings(label)[0])
                for slot, label in (turn.state or {}).items()
            }
            for act in turn.system_acts or ():
                act.value = act.value and replace_value(act.slot, act.value)
            for slot in slot_types.keys() & belief.slots.keys():
                # An edit may have corrected this value, which is then in the text only.
                replace_value(slot, belief.slots[slot].value)
                evidence += self._find_evidence(belief, slot, slot_types[slot])
            # These are other people's values too, so they are removed rather than replaced.
            hints = {s: v for s, v in (turn.hints or {}).items() if s not in slot_types}
            turn.hints = hints or None
        rewriter = _TextRewriter([*substitutions.values()], dict(evidence))
        text_slots = {name for name, each in typed_slots if each.item_type.accepts_spans}
        for turn in turns:
            rewriter.rewrite_turn(turn, turn.now or self._now, slot_types, text_slots)
        self._dialogue_count += 1
        return Dialogue(id=f"dialogue-{self._dialogue_count}", turns=turns)

    def _find_evidence(
        self, belief: Belief, slot: str, slot_type: SlotType
    ) -> Iterator[tuple[str, str]]:
        """Yield the words that set `slot` on this turn, with their replacement."""
        slot_value = belief.slots[slot]
        if slot_value.evidence and slot_value.turn == belief.turn and slot_value.value != DONTCARE:
            newest_item = slot_type.split_items(slot_value.value)[-1]
            yield slot_value.evidence.text, self._get_sample(slot_type.item_type, newest_item).text

    def _get_sample(self, item_type: SlotType, value: str) -> Sample:
        key = item_type, item_type.get_equality_key(value)
        if key not in self._samples:
            self._used_values.add(value)
            self._samples[key] = self._generate_sample(item_type)
            self._used_values.add(self._samples[key].value)
        return self._samples[key]

    def _generate_sample(self, item_type: SlotType) -> Sample:
        """Prefer an unused value, with a text that means the same on any turn: not "tomorrow"."""
        later = ParseContext(self._now + timedelta(days=800))
        usable = None
        for _ in range(_MAX_SAMPLE_ATTEMPTS):
            sample = item_type.generate_sample(self._random, SampleOptions(self._now))
            if sample is None:
                break
            if item_type.accepts_spans:
                # The plain value, since the generated text may misspell it and then correct it.
                sample = Sample(sample.value, sample.value)
            matches = item_type.parse_text(split_words(sample.text), later)
            if sample.text == sample.value or sample.value in {each.value for each in matches}:
                usable = sample
                if sample.value not in self._used_values:
                    break
        if usable is None:
            raise HystError(f"Cannot generate a replacement value of the type {item_type.name!r}.")
        return usable


class _TextRewriter:
    """Finds one dialogue's personal values in its texts, in any of their forms."""

    def __init__(self, substitutions: list[_Substitution], evidence: dict[str, str]) -> None:
        self._substitutions = substitutions
        self._texts = {
            (each.item_type, each.item_type.get_equality_key(each.value)): each.sample.text
            for each in substitutions
        }
        literals = evidence | {each.value: each.sample.text for each in substitutions}
        patterns = {re.escape(text): new for text, new in literals.items() if text.strip()}
        for each in substitutions:
            if each.item_type.accepts_spans:
                patterns = dict(_list_name_part_patterns(each)) | patterns
        self._patterns = [
            (re.compile(rf"(?<!\w){pattern}(?!\w)", re.IGNORECASE), replacement)
            for pattern, replacement in patterns.items()
        ]

    def rewrite_turn(
        self,
        turn: LabelledTurn,
        now: datetime,
        personal_slots: Container[str],
        text_slots: Container[str],
    ) -> None:
        turn.user = turn.user and self._rewrite_text(turn.user, now)
        turn.system = turn.system and self._rewrite_text(turn.system, now)
        for hypothesis in turn.asr or ():
            hypothesis.text = self._rewrite_text(hypothesis.text, now)
        for act in turn.system_acts or ():
            if act.value and act.slot not in personal_slots:
                act.value = self._rewrite_text(act.value, now)[:MAX_VALUE]
        # A free-text slot can quote a personal value.
        for slot, label in (turn.state or {}).items():
            if turn.state and slot in text_slots and slot not in personal_slots:
                turn.state[slot] = self._rewrite_text(get_spellings(label)[0], now)[:MAX_VALUE]

    def _rewrite_text(self, text: str, now: datetime) -> str:
        """Replace the longest spans first, and skip any that overlaps an earlier one."""
        chosen: list[_Span] = []
        for span in sorted(self._find_spans(text, now), key=lambda s: s.start - s.end):
            if all(span.end <= other.start or other.end <= span.start for other in chosen):
                chosen.append(span)
        for start, end, replacement in sorted(chosen, reverse=True):
            text = text[:start] + replacement + text[end:]
        return text[:MAX_UTTERANCE]

    def _find_spans(self, text: str, now: datetime) -> Iterator[_Span]:
        words = split_words(text)
        for item_type in {each.item_type for each in self._substitutions}:
            for start, end, value, _ in item_type.parse_text(words, ParseContext(now)):
                if new := self._texts.get((item_type, item_type.get_equality_key(value))):
                    yield _Span(words.bounds[start][0], words.bounds[end - 1][1], new)
        for pattern, replacement in self._patterns:
            yield from (_Span(*match.span(), replacement) for match in pattern.finditer(text))
        # Part of a number, such as one given over two turns, or "the one ending in 0123".
        for match in _FRAGMENT_PATTERN.finditer(text):
            for each in self._substitutions:
                old, new = (re.sub(r"\D", "", value) for value in (each.value, each.sample.value))
                if (index := old.find(match[0].lstrip("0") or match[0])) >= 0:
                    end = index + len(match[0].lstrip("0") or match[0]) - len(old)
                    digits = new.rjust(len(old) + len(match[0]), "0")
                    yield _Span(*match.span(), digits[: len(digits) + end][-len(match[0]) :])


def _list_name_part_patterns(substitution: _Substitution) -> Iterator[tuple[str, str]]:
    """Yield a pattern for each word of a name, whole or spelt out, with its replacement."""
    old_parts = _NAME_PART_PATTERN.findall(substitution.value)
    new_parts = substitution.sample.value.split()
    for old, new in zip(old_parts, cycle(new_parts)):
        yield re.escape(old), new
        yield r"[\s.,-]+".join(map(re.escape, old)), " ".join(new.upper())
