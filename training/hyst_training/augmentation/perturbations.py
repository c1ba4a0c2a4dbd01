"""Changes to a dialogue that keep its labels correct: other values, typing noise and hints."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from random import Random

from hyst_models.decoding.options import get_cached_key
from hyst_models.schema import Schema
from hyst_models.slot_types.base import SlotType
from hyst_training.augmentation.annotated_dialogue import AnnotatedDialogue, AnnotatedTurn, Segment
from hyst_training.labels.label_diff import diff_states
from hyst_training.labels.slot_groups import is_parsed_slot

_ENDINGS = ["!!!", "...", " 🙂", " 👍", " pls", " thx", "??", " lol", " :)"]
_CASES: list[Callable[[str], str]] = [str.lower, str.upper, str]
_ABBREVIATIONS = {
    **{"to": "2", "for": "4", "you": "u", "are": "r", "with": "w/", "and": "n", "at": "@"},
    **{"please": "plz", "tickets": "tix", "people": "ppl", "departing": "dep", "arriving": "arr"},
    **dict.fromkeys(("a", "an", "the", "i", "i'm", "is", "in", "on"), ""),
}
_NEGATION = re.compile("'|^no", re.IGNORECASE)
_PHONETIC_SUBSTITUTIONS = re.findall(
    r"(\w+)>(\w+)", "ph>f ck>k c>k x>cks y>ie ee>ea s>z ll>l i>ee o>ou a>ah er>a"
)
# "one" is as often a pronoun as a count, and either number changes the grammar around it.
_FIXED_VALUES = ("0", "1")

# Returns a new mention of one value on each call.
type Renderer = Callable[[], Segment]
type _ValueId = tuple[SlotType, str]


def swap_values(
    dialogue: AnnotatedDialogue,
    schema: Schema,
    select_replacement: Callable[[Segment], Renderer | None],
) -> AnnotatedDialogue:
    """Replace values in both the text and the labels.

    `select_replacement` is called once for each replaceable value, and returns None to keep it.
    """

    def get_value_id(slot: str, value: str) -> _ValueId:
        return schema.slot_types[slot].item_type, get_cached_key(value)

    derived_slots = {slot for turn in dialogue.turns for slot in turn.derived_slots}
    derived_types = {schema.slot_types[slot].item_type for slot in derived_slots}
    first_mentions: dict[_ValueId, Segment] = {}
    fixed: set[_ValueId] = set()
    label_changes = diff_states(turn.state for turn in dialogue.turns)
    for turn, changes in zip(dialogue.turns, label_changes, strict=True):
        for segment in (each for each in turn.system + turn.user if each.value):
            item_type, _ = value_id = get_value_id(segment.slot, segment.value)
            first_mentions.setdefault(value_id, segment)
            if (
                segment.is_fixed
                or segment.value in _FIXED_VALUES
                or item_type.is_closed
                or item_type in derived_types
                or (turn.derived_slots and not segment.is_name)
            ):
                fixed.add(value_id)
        for slot, label in (turn.state or {}).items():
            for item in (each for v in label for each in schema.slot_types[slot].split_items(v)):
                value_id = get_value_id(slot, item)
                # Other words stand for a value that has several spellings or is not yet mentioned.
                if len(label) > 1 or (slot in changes and value_id not in first_mentions):
                    fixed.add(value_id)

    renderers: dict[_ValueId, Renderer] = {}
    new_values: dict[_ValueId, str] = {}
    used = fixed | first_mentions.keys()
    for value_id, segment in first_mentions.items():
        if value_id not in fixed and (render := select_replacement(segment)):
            value = render().value
            # Two values that became one would turn a correction into a repetition.
            if (new_id := get_value_id(segment.slot, value)) not in used:
                renderers[value_id], new_values[value_id] = render, value
                used.add(new_id)

    def replace_segment(segment: Segment) -> Segment:
        render = renderers.get(get_value_id(segment.slot, segment.value)) if segment.value else None
        return render() if render else segment

    def replace_label(slot: str, value: str) -> str:
        slot_type = schema.slot_types[slot]
        items = slot_type.split_items(value)
        return slot_type.join_items([new_values.get(get_value_id(slot, x), x) for x in items])

    turns = [
        replace(
            turn,
            system=[*map(replace_segment, turn.system)],
            user=[*map(replace_segment, turn.user)],
            state=turn.state
            and {
                slot: [replace_label(slot, value) for value in label]
                for slot, label in turn.state.items()
            },
        )
        for turn in dialogue.turns
    ]
    return replace(dialogue, turns=turns)


def add_typo(text: str, random: Random) -> str:
    """Return `text` with one edit in its longest word, after the first letter."""
    word = max(text.split() or [""], key=len)
    if len(word) < 5 or not word.isalpha():
        return text
    index = random.randrange(1, len(word) - 1)
    prefix, letter, suffix = word[:index], word[index], word[index + 1 :]
    typos = [
        prefix + suffix,
        prefix + letter * random.choice([2, 2, 2, 4]) + suffix,
        prefix + suffix[0] + letter + suffix[1:],
        prefix + random.choice("aeiou") + letter * (letter not in "aeiou") + suffix,
    ]
    return text.replace(word, random.choice(typos), 1)


def add_typing_noise(
    dialogue: AnnotatedDialogue, schema: Schema, random: Random
) -> AnnotatedDialogue:
    """Apply one typing style to every user turn. Only a value that `schema` lists gets typos."""
    change_case = random.choices(_CASES, [6, 1, 3])[0]
    drops_punctuation, typo_rate = random.random() < 0.5, random.choice([0, 0, 0.3])
    is_terse = random.random() < 0.25

    def abbreviate_word(word: re.Match[str]) -> str:
        if random.random() < 0.5 and (short := _ABBREVIATIONS.get(word[0].lower())) is not None:
            return short
        if len(word[0]) > 3 and random.random() < 0.1 and not _NEGATION.search(word[0]):
            return word[0][0] + re.sub("[aeiou]", "", word[0][1:])
        return word[0]

    def is_parsed(segment: Segment) -> bool:
        return bool(segment.value) and is_parsed_slot(schema.by_name[segment.slot])

    def retype_segment(segment: Segment, has_parsed_value: bool) -> Segment:
        text = segment.text
        # Beside a number, "4" for "for" or a missing comma would make another number.
        if not segment.value and not has_parsed_value:
            if is_terse:
                text = re.sub(r"[A-Za-z']+", abbreviate_word, text)
            if drops_punctuation:
                text = re.sub(r"[.,!?](?=\s|$)|'", "", text)
        is_recoverable = not segment.value or segment.value in schema.by_name[segment.slot].values
        if random.random() < typo_rate and is_recoverable and not is_parsed(segment):
            text = add_typo(text, random)
        return segment._replace(text=change_case(text))

    def retype_turn(turn: AnnotatedTurn) -> AnnotatedTurn:
        if turn.derived_slots or any(segment.is_fixed for segment in turn.user):
            return turn
        has_parsed_value = any(map(is_parsed, turn.user))
        user = [retype_segment(segment, has_parsed_value) for segment in turn.user]
        ending = [Segment(random.choice(_ENDINGS))] * (random.random() < 0.1)
        return replace(turn, user=user + ending)

    return replace(dialogue, turns=[*map(retype_turn, dialogue.turns)])


def add_hints(dialogue: AnnotatedDialogue, random: Random) -> AnnotatedDialogue:
    """Hint most names in `dialogue`, labelled or not, and misspell some in the user's text."""
    hints: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for turn in dialogue.turns:
        for segment in turn.system + turn.user:
            if segment.is_name and random.random() < 0.8:
                hints[segment.slot][segment.value] = None

    def misspell_segment(segment: Segment) -> Segment:
        if segment.value not in hints.get(segment.slot, ()) or random.random() < 0.4:
            return segment
        text = segment.text.lower() if random.random() < 0.6 else segment.text
        substitutions = [pair for pair in _PHONETIC_SUBSTITUTIONS if pair[0] in text]
        if substitutions and random.random() < 0.5:
            old, new = random.choice(substitutions)
            return segment._replace(text=text.replace(old, new, 1))
        return segment._replace(text=add_typo(text, random))

    turns = [replace(turn, user=[*map(misspell_segment, turn.user)]) for turn in dialogue.turns]
    return AnnotatedDialogue(turns, {slot: [*values] for slot, values in hints.items()})
