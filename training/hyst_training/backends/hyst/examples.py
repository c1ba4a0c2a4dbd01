"""Training examples. Their candidates and features come from the serving code, turn by turn."""

from collections import defaultdict
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hyst_models.backends.hyst.binding import SchemaBinding
from hyst_models.backends.hyst.candidates import (
    Candidate,
    CandidateSource,
    Match,
    TurnText,
    drop_duplicates,
)
from hyst_models.backends.hyst.features import BARRED, Features
from hyst_models.backends.hyst.memory import select_retained_mentions
from hyst_models.backends.hyst.queries import DIALOGUE_ROW, QueryTokens
from hyst_models.backends.hyst.settings import NetworkSettings
from hyst_models.backends.hyst.spans import get_span_number, mark_boundaries
from hyst_models.backends.hyst.tokenizer import TokenizedTurn, TurnTokenizer
from hyst_models.corpus.dialogue import Dialogue, LabelledTurn, get_spellings
from hyst_models.decoding.mention import SYSTEM, USER
from hyst_models.dialogue.belief import USER_ACTS, Belief, SlotValue
from hyst_models.matching.hints import NO_HINTS, Hints, merge_hints
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext
from hyst_models.text.words import split_words
from hyst_training.backends.hyst.targets import SpanFinder, Target, TargetBuilder

# The time of a turn that has no `now`.
_DEFAULT_NOW = datetime(2025, 1, 1, 12, tzinfo=UTC)
# A turn with more tokens is truncated, which leaves labels from the rest of it out of the loss.
_MAX_USER_CHARACTERS = 480
_ASKING_ACTS = ("request", "confirm", "offer")
# The tagger's errors are imitated: it misses a span, or proposes another.
_MISSED_SPAN_RATE, _FALSE_SPAN_RATE = 0.02, 0.3
# So are the tracker's: a value that the user is about to confirm is missing from the belief.
_LOST_VALUE_RATE = 0.12
# The share of dialogues whose system acts are an input. Most callers send text alone.
_SHOWN_ACT_RATE = 0.2


class Tag(NamedTuple):
    row: int
    span_number: int
    is_positive: bool


class TurnExample(NamedTuple):
    tokens: TokenizedTurn
    boundaries: NDArray[np.int64]
    # For each mention: its turn's index in the dialogue, its first token and its last token.
    mention_tokens: list[tuple[int, int, int]]
    features: Features
    targets: list[Target]
    # None for a turn with no state label. A span that is not listed is negative for a row that
    # accepts spans, and left out of the loss for any other.
    tags: list[Tag] | None
    acts: list[bool] | None
    requested: list[int] | None  # indexes of closed values


class DialogueExample(NamedTuple):
    queries: QueryTokens
    value_rows: NDArray[np.int64]
    turns: list[TurnExample]


class ExampleFactory:
    def __init__(self, tokenizer: TurnTokenizer, settings: NetworkSettings) -> None:
        self._tokenizer, self._settings = tokenizer, settings

    def bind_schema(self, schema: Schema) -> SchemaBinding:
        return SchemaBinding(schema, self._tokenizer, self._settings)

    def create_example(
        self, binding: SchemaBinding, dialogue: Dialogue, random: Random | None
    ) -> DialogueExample:
        """Without `random`, the example is for scoring, and hides the system acts."""
        builder = _ExampleBuilder(binding, self._tokenizer, dialogue, random or Random(0))
        return builder.build(shows_acts=random is not None and random.random() < _SHOWN_ACT_RATE)


class _ExampleBuilder:
    """Builds the example of one dialogue, with the labels as each turn's previous belief."""

    def __init__(
        self, binding: SchemaBinding, tokenizer: TurnTokenizer, dialogue: Dialogue, random: Random
    ) -> None:
        self._binding, self._queries, self._tokenizer = binding, binding.queries, tokenizer
        self._dialogue, self._random = dialogue, random
        self._belief, self._hints, self._previous_text = Belief(), NO_HINTS, ""
        self._memory: list[Candidate] = []
        # False after a turn with no state label, whose changes would be blamed on the next turn.
        self._is_belief_known = True
        # By row: every value that the dialogue gives it, which the assistant may offer earlier.
        self._all_values: defaultdict[int, dict[str, None]] = defaultdict(dict)
        for turn in dialogue.turns:
            for name in turn.state or ():
                if row := self._queries.rows.get(name):
                    self._all_values[row] |= dict.fromkeys(self._list_items(turn, row))

    def build(self, *, shows_acts: bool) -> DialogueExample:
        """With `shows_acts` False, system acts supervise the tagger but are no input."""
        turns = [self._build_turn(turn, shows_acts) for turn in self._dialogue.turns]
        return DialogueExample(
            self._queries.tokenize(self._tokenizer), self._queries.value_rows, turns
        )

    def _get_label(self, turn: LabelledTurn, row: int) -> list[str]:
        return get_spellings((turn.state or {}).get(self._queries.names[row], []))

    def _list_items(self, turn: LabelledTurn, row: int) -> list[str]:
        split_items = self._queries.slot_types[row].split_items
        return [item for spelling in self._get_label(turn, row) for item in split_items(spelling)]

    def _build_turn(self, turn: LabelledTurn, shows_acts: bool) -> TurnExample:
        binding, queries = self._binding, self._queries
        user = (turn.transcript or turn.get_hypotheses()[0][0])[:_MAX_USER_CHARACTERS]
        system = self._tokenizer.split_windows(turn.get_system_text())[-1].words
        tokens = self._tokenizer.tokenize_turn(system, split_words(user))
        text, spans = TurnText(tokens, self._belief.turn + 1), SpanFinder(tokens)
        if turn.hints:
            self._hints = Hints(merge_hints(self._hints.values, turn.hints))
        belief = self._drop_confirmed_value(turn, spans)
        context = ParseContext(turn.now or _DEFAULT_NOW, self._previous_text)
        current = binding.extractor.find(text, belief, self._hints, context)
        candidates = self._memory + current
        mentions = [candidate.mention for candidate in candidates]
        acts = (turn.system_acts or ()) if shows_acts else ()
        features = binding.features.build(mentions, belief, self._hints, acts)

        builder = TargetBuilder(binding, spans, mentions, features, belief)
        targets, slots, intent = [], belief.slots, belief.intent
        if turn.has_intent_label and queries.schema.intents:
            intent = turn.intent
            targets += builder.build(DIALOGUE_ROW, belief.intent, [intent] if intent else [])
        if turn.state is not None:
            slots = {}
            for name, row in queries.rows.items():
                held, label = belief.slots.get(name), self._get_label(turn, row)
                is_kept = held is not None and held.value in label
                if self._is_belief_known or is_kept or not (held or label):
                    targets += builder.build(row, held.value if held else None, label)
                if held and is_kept:
                    slots[name] = held
                elif label:
                    said = next((each for each in label if spans.find([each])), label[0])
                    slots[name] = SlotValue(said, 1.0, "edit", text.number)
        self._is_belief_known = turn.state is not None
        tags, tagged = self._tag_spans(turn, text, spans, current, features)

        remembered = candidates + tagged
        kept = select_retained_mentions([candidate.mention for candidate in remembered])
        self._memory, self._previous_text = [remembered[index] for index in kept], user
        previous = belief.record_previous({name: each.value for name, each in slots.items()})
        self._belief = Belief(text.number, slots, intent=intent, previous=previous)
        requestable = queries.schema.requestable
        return TurnExample(
            tokens,
            mark_boundaries(tokens),
            [(each.mention.turn - 1, each.first_token, each.last_token) for each in candidates],
            features,
            targets,
            None if turn.state is None else tags,
            None if turn.acts is None else [act in turn.acts for act in USER_ACTS],
            None
            if turn.requested is None
            else [
                queries.request_offset + requestable.index(name)
                for name in turn.requested
                if name in requestable
            ],
        )

    def _drop_confirmed_value(self, turn: LabelledTurn, spans: SpanFinder) -> Belief:
        belief = self._belief
        if "affirm" not in (turn.acts or ()) or self._random.random() > _LOST_VALUE_RATE:
            return belief
        confirmed = [
            act.slot
            for act in turn.system_acts or ()
            if act.act == "confirm" and act.slot in belief.slots and spans.find([act.value or ""])
        ]
        lost = self._random.choice(confirmed) if confirmed else None
        return replace(belief, slots={n: each for n, each in belief.slots.items() if n != lost})

    def _tag_spans(
        self,
        turn: LabelledTurn,
        text: TurnText,
        spans: SpanFinder,
        current: list[Candidate],
        features: Features,
    ) -> tuple[list[Tag], list[Candidate]]:
        """Return the tagger's targets, and the spans that stand in for its output."""
        queries, random = self._queries, self._random
        acts = turn.system_acts or ()
        relations = features.relations[:, len(self._memory) :].tolist()
        tags: dict[tuple[int, int | None], bool] = {}
        tagged = []
        for name, row in queries.rows.items():
            own_acts = [act for act in acts if act.slot == name]
            if turn.system_acts is not None or not turn.system:
                tags[row, 0] = any(act.act in _ASKING_ACTS for act in own_acts)
            held = self._belief.slots.get(name)
            split_items = queries.slot_types[row].split_items
            offered = [item for act in own_acts for item in split_items(act.value or "")]
            values = {
                SYSTEM: [*self._all_values.get(row, ()), *offered],
                USER: self._list_items(turn, row) + (split_items(held.value) if held else []),
            }
            if queries.accepts_spans[row]:
                found = spans.find(values[SYSTEM], [SYSTEM]) + spans.find(values[USER], [USER])
                tags |= {(row, get_span_number(*span[3:])): True for span in found}
                tagged += [span[:3] for span in found if random.random() > _MISSED_SPAN_RATE]
            get_key = queries.key_functions[row]
            for candidate, relation in zip(current, relations[row], strict=True):
                if relation != BARRED:
                    mention = candidate.mention
                    key = row, get_span_number(candidate.first_token, candidate.last_token)
                    is_value = mention.key in map(get_key, filter(None, values[mention.speaker]))
                    tags[key] = is_value or tags.get(key, False)
        if random.random() < _FALSE_SPAN_RATE:
            others = [span[:3] for span in spans.find(act.value or "" for act in acts)]
            tagged += random.sample(others, min(len(others), 2))
        if tagged and random.random() < _FALSE_SPAN_RATE:
            speaker, start, end = random.choice(tagged)
            tagged.append((speaker, start + random.randint(-1, 1), end + random.randint(-1, 1)))

        candidates = []
        for speaker, start, end in sorted(set(tagged)):
            words = text.tokens.words[speaker]
            if 0 <= start < end <= len(words.keys):
                match = Match(start, end, words.span(start, end), CandidateSource.SPAN)
                candidates.append(self._binding.extractor.create_candidate(text, speaker, match))
        return [
            Tag(row, number, is_positive)
            for (row, number), is_positive in tags.items()
            if number is not None
        ], drop_duplicates(candidates, current)
