"""The scenario that derives a slot's new value from its current one."""

import re

from hyst_models.dialogue.belief import UserAct
from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import echo_slot, prompt_freely
from hyst_training.generation.scenarios.revisions import is_implicit_topic, is_set_scalar
from hyst_training.generation.slot_state import SlotState, Value
from hyst_training.generation.statements import is_people_count
from hyst_training.generation.surface import mark_value

# The forms that `SlotType.generate_revision` returns, other than a phrase that follows "make it".
_IMPERATIVE = re.compile(
    r"(?:add|cut|double it|drop|go|halve|increase|knock|lower|make|raise|reduce|remove|take)\b"
)
_ATTENDANCE = re.compile(r"\b(?:joining|coming|out|cancelled|can'?t)\b")
_TAKES_UNIT = re.compile(r"\w+ (?:more|extra|fewer)|(?:add )?(?:another|an extra|add) \w+")
_UNIT = re.compile(r"\{value\} (people|[a-z]{2,}[^\Wsuie]s)\b")


def revise_value(context: GenerationContext) -> bool:
    """Shift a value ("an hour later"), or correct a part of it ("the last digit is a 1")."""
    slot = context.choose_slot(lambda s: is_set_scalar(s) and not (s.is_span or s.spec.values))
    if not slot:
        return False
    options = context.values.get_options(slot)
    sample = slot.item_type.generate_revision(context.random, slot.items[0].label, options)
    if not sample:
        return False
    if slot.type not in traits.SHIFTABLE:
        pool = "partial_correction"
    elif _ATTENDANCE.search(sample.text):
        if not is_people_count(slot):
            return False
        pool = "shift_statement"
    else:
        pool = "shift_command" if _IMPERATIVE.match(sample.text) else "shift"
    unit = _draw_unit(context, slot, sample.text)
    new = mark_value(sample.text, is_verbatim=False) + unit
    noun = context.draw_noun(slot)
    is_clear = bool(unit) or is_implicit_topic(context, slot)
    acts: list[UserAct] = []
    if context.chance(0.6 if pool == "partial_correction" else 0.2):
        acts += ["negate"] if pool == "partial_correction" else []
        context.say(context.phrase("confirm", new=echo_slot(context, slot, "confirm"), noun=noun))
        is_clear = True
    else:
        prompt_freely(context, slot)
    context.set_items(slot, [Value("", sample.value)])
    if is_clear and context.chance(0.85):
        context.reply(context.phrase(pool, new=new), *acts)
    else:
        context.reply(context.phrase(pool, "noun", new=new, noun=noun), *acts)
    return True


def _draw_unit(context: GenerationContext, slot: SlotState, text: str) -> str:
    """Return what a count counts, such as " nights" after "two more", or ""."""
    if slot.type not in traits.COUNTABLE or not _TAKES_UNIT.fullmatch(text):
        return ""
    units = _UNIT.findall("\n".join(slot.spec.phrases))
    if not units or context.chance(0.2):
        return ""
    unit: str = context.random.choice(units)
    if re.search(r"\b(?:1|one)\b", text):
        unit = "person" if unit == "people" else unit.removesuffix("s")
    return f" {unit}"
