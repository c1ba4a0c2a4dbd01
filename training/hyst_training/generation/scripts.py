"""The library's written dialogues, played with fresh values."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from hyst_models.dialogue.belief import DONTCARE, USER_ACTS, UserAct
from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.scenarios.distractors import interrupt
from hyst_training.generation.simulation import continue_dialogue
from hyst_training.generation.slot_state import DONTCARE_VALUE, SlotState, Value
from hyst_training.generation.text_variation import vary_text_value

_PLACEHOLDER = re.compile(r"\{([=?-]?)(\w+)\}|\[(\w+): *([^\]]+)\]")
# A label ends before the next one, so that a category's value can contain spaces.
_LABEL_BOUNDARY = re.compile(r"\s+(?=[@+!?-]\w|\w+=)")
_LABELLED_SLOT = re.compile(r"^[+-](\w+)|^(\w+)(?==)|=@(\w+)")

type Offers = dict[SlotState, list[Value]]


class Line(NamedTuple):
    is_user: bool
    text: str
    labels: Sequence[str]


class Script(NamedTuple):
    lines: Sequence[Line]
    slot_keys: frozenset[str]
    intent_keys: frozenset[str]
    # The slots whose labels a script implies or copies, which therefore must keep their types.
    typed_slot_keys: frozenset[str]


@cache
def parse_script(source: str) -> Script:
    lines = []
    for line in filter(None, map(str.strip, source.splitlines())):
        if line[:2] not in ("S:", "U:"):
            raise ValueError(f"A dialogue line must start with 'S:' or 'U:': {line!r}")
        text, _, labels = line[2:].partition("##")
        split_labels = _LABEL_BOUNDARY.split(labels.strip()) if labels.strip() else []
        lines.append(Line(line[0] == "U", text.strip(), split_labels))
    all_labels = [label for line in lines for label in line.labels]
    labelled = {"".join(keys) for label in all_labels for keys in _LABELLED_SLOT.findall(label)}
    mentioned = {match[2] or match[3] for match in _PLACEHOLDER.finditer(source)}
    intents = frozenset(label[1:] for label in all_labels if label[0] == "@")
    return Script(lines, frozenset(labelled | mentioned), intents, frozenset(labelled))


def play_script(context: GenerationContext, script: Script, *, is_varied: bool = True) -> None:
    """Append the script's turns. If `is_varied`, cut, interrupt or continue it at random."""
    turn_count = sum(line.is_user for line in script.lines)
    is_continued = is_varied and context.chance(0.35)
    if is_continued:
        turn_count = context.random.randint(1, max(1, turn_count - 1))
    offers: Offers = {}
    for line in script.lines:
        if not line.is_user:
            text = _play_system_line(context, line, offers)
            if is_varied and context.turns and text.endswith("?") and context.chance(0.04):
                interrupt(context, text)
            continue
        _play_user_line(context, line, offers)
        if not (turn_count := turn_count - 1):
            break
    if is_continued:
        continue_dialogue(context, len(context.turns) + context.random.randint(1, 4))


def _draw_literal(context: GenerationContext, slot: SlotState, words: str, is_user: bool) -> Value:
    if slot.type not in traits.FREE_TEXT:
        raise ValueError(f"[{slot.spec.key}: {words}] needs a text slot, not a {slot.type}.")
    words = vary_text_value(context.random, slot.spec, words)
    value = Value(words, words)
    return context.values.restyle(slot, value) if is_user else value


def _get_current_items(slot: SlotState, offers: Offers) -> Sequence[Value]:
    return slot.items if slot.has_value else offers[slot][-1:]


def _draw_sorted(context: GenerationContext, slot: SlotState, count: int) -> list[Value]:
    """Return `count` offers. A script may call the first "the earlier one" or "the smaller"."""
    values: list[Value] = []
    for _ in range(count):
        values.append(context.values.draw(slot, *values, is_user=False))
    if slot.type in traits.NUMERIC and not slot.is_span:
        values.sort(key=lambda value: float(value.label.split()[0]))
    elif slot.type in traits.TEMPORAL:
        values.sort(key=lambda value: value.label)
    return values


def _play_system_line(context: GenerationContext, line: Line, offers: Offers) -> str:
    new_offers: Offers = {}
    pending: Offers = {}

    def substitute(match: re.Match[str]) -> str:
        slot = context.binding.slots[match[2] or match[3]]
        if match[1] == "=":
            items = _get_current_items(slot, offers | new_offers)
            for item in items:
                context.add_system_act("confirm" if "?" in line.text else "inform", slot, item)
            return " and ".join(context.values.echo(slot, item) for item in items)
        if match[4]:
            value = _draw_literal(context, slot, match[4], is_user=False)
        elif match[1]:
            value = context.values.draw(slot, *new_offers.get(slot, ()), is_user=False)
        else:
            if slot not in pending:
                pending[slot] = _draw_sorted(context, slot, line.text.count(match[0]))
            value = pending[slot].pop(0)
        if not match[1]:
            new_offers.setdefault(slot, []).append(value)
        context.add_system_act("inform" if match[1] else "offer", slot, value)
        return context.values.mark(slot, value)

    text = _PLACEHOLDER.sub(substitute, line.text)
    offers |= new_offers
    context.say(text)
    for slot in context.slots:
        if text.endswith((*slot.spec.questions, *slot.spec.inverse_questions)):
            context.add_system_act("request", slot)
    return text


def _play_user_line(context: GenerationContext, line: Line, offers: Offers) -> None:
    slots = context.binding.slots
    said: Offers = {}
    # "-slot" with a new value in the same line replaces a list, so it is applied first.
    originals = {slot: slot.items for slot in slots.values()}
    cleared = [slots[label[1:]] for label in line.labels if label[0] == "-"]

    def substitute(match: re.Match[str]) -> str:
        slot = slots[match[2] or match[3]]
        if match[1] == "=":
            items = slot.items if slot.has_value else originals[slot] or offers[slot][-1:]
            return " and ".join(context.values.quote(slot, item) for item in items)
        if match[1] == "-":
            removed = context.random.choice(originals[slot] if slot in cleared else slot.items)
            context.set_items(slot, [item for item in slot.items if item is not removed])
            return context.values.quote(slot, removed)
        if match[4]:
            value = _draw_literal(context, slot, match[4], is_user=True)
        else:
            avoided = (*said.get(slot, ()), *offers.get(slot, ()), *originals[slot])
            value = context.values.draw(slot, *avoided)
        said.setdefault(slot, []).append(value)
        if not match[1]:
            context.add_value(slot, value)
        return context.values.mark(slot, value)

    for slot in cleared:
        context.set_items(slot, ())
    text = _PLACEHOLDER.sub(substitute, line.text)
    acts: list[UserAct] = []
    requested = []
    for label in line.labels:
        sigil, name = label[0], label[1:]
        if sigil == "@":
            context.set_intent(context.business.intents[name])
        elif sigil == "!":
            acts.append(USER_ACTS[USER_ACTS.index(name)])
        elif sigil == "?":
            if name not in context.business.requestable:
                raise ValueError(f"The label {label!r} names no requestable.")
            requested.append(name)
        elif sigil == "+":
            key, _, ordinal = name.partition(".")
            context.add_value(slots[key], offers[slots[key]][int(ordinal or 0) - 1])
            if "!negate" not in line.labels:
                acts.append("affirm")
        elif sigil != "-":
            _apply_assignment(context, label, originals)
    context.reply(text, *acts, requested=requested, is_final_text=True)


def _apply_assignment(
    context: GenerationContext, label: str, originals: dict[SlotState, tuple[Value, ...]]
) -> None:
    key, value = label.split("=", 1)
    slots = context.binding.slots
    slot = slots[key]
    if value == DONTCARE:
        context.set_items(slot, [DONTCARE_VALUE])
    elif value.startswith("@"):
        source = slots[value[1:]]
        # In a swap, the source has just been overwritten with this slot's value.
        is_swap = source.items == originals[slot] and originals[source]
        if not (items := originals[source] if is_swap else source.items):
            raise ValueError(f"The label {label!r} copies a slot that is unset.")
        context.set_items(slot, items)
    elif value in slot.spec.implications or (slot.type in traits.COUNTABLE and value.isdigit()):
        context.add_value(slot, Value("", value))
    else:
        raise ValueError(f"The label {label!r} gives no closed value or count.")
