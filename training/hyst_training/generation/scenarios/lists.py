"""Scenarios for slots that hold a list."""

from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import acknowledge, prompt_freely
from hyst_training.generation.slot_state import SlotState, Value
from hyst_training.generation.statements import compose_statements, fill_phrase
from hyst_training.generation.surface import mark_value


def edit_list(context: GenerationContext) -> bool:
    """Add, remove or replace an item of a list, or replace the whole list."""
    if not (slot := context.choose_slot(lambda slot: slot.spec.multiple and slot.has_value)):
        return False
    items = slot.items
    target = context.random.choice(items)
    remaining = [item for item in items if item is not target]
    added = context.values.draw(slot)
    if any(added.label.casefold() == item.label.casefold() for item in items):
        return False
    prompt_freely(context, slot)
    old = _refer_to_item(context, slot, target)
    fields = {"noun": context.draw_noun(slot)}
    new = context.values.mark(slot, added)
    is_only_list = sum(s.spec.multiple for s in context.slots) == 1
    required = "" if is_only_list or slot in context.last_changed else "noun"
    draw = context.random.random()
    if draw < 0.15:
        context.add_value(slot, added)
        statement = compose_statements(context, [fill_phrase(context, slot, new)])
        text = context.phrase("add_statement", statement=statement.rstrip(".?!"))
    elif draw < 0.4:
        context.add_value(slot, added)
        text = context.phrase("add_item", required, new=new, **fields)
    elif draw < 0.67:
        context.set_items(slot, remaining)
        text = context.phrase("remove_item", old=old, **fields)
    elif draw < 0.8:
        context.set_items(slot, [*remaining, added])
        text = context.phrase("replace_item", old=old, new=new, **fields)
    elif draw < 0.86 and remaining:
        context.set_items(slot, [target])
        text = context.phrase("keep_only_item", old=context.values.quote(slot, target))
    elif draw < 0.93:
        text = context.phrase("hypothetical", old=new, **fields)
    else:
        context.set_items(slot, [added])
        text = context.phrase("replace_list", required, new=new, **fields)
    context.reply(text)
    return True


def suggest_item(context: GenerationContext) -> bool:
    """The assistant asks about one more item, which the user accepts or declines."""
    if not (slot := context.choose_slot(lambda slot: slot.spec.multiple and slot.has_value)):
        return False
    item = context.values.draw(slot, is_user=False)
    acknowledge(context, 0.3)
    context.say(context.phrase("suggest_item", new=context.values.mark(slot, item)))
    context.add_system_act("offer", slot, item)
    if context.chance(0.6):
        context.add_value(slot, item)
        pool = context.random.choice(("yes_plain", "yes", "yes_proposal", "accept_item"))
        context.reply(context.phrase(pool), "affirm")
    else:
        pool = context.random.choice(("no_plain", "no", "no_proposal"))
        context.reply(context.phrase(pool), "negate")
    return True


def _refer_to_item(context: GenerationContext, slot: SlotState, item: Value) -> str:
    """Return the item's text or, at times, its last word if no other item has that word."""
    *modifiers, head = context.values.restyle(slot, item).text.split()
    others = " ".join(other.label for other in slot.items if other is not item).casefold()
    is_distinct = len(head) > 3 and head.casefold() not in others
    if slot.type in traits.FREE_TEXT and modifiers and is_distinct and context.chance(0.4):
        return mark_value(f"the {head}", is_verbatim=True)
    return context.values.quote(slot, item)
