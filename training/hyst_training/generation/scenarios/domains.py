"""Scenarios for a schema whose slots are grouped into domains."""

from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import prompt_freely
from hyst_training.generation.statements import draw_expression


def _list_active_domains(context: GenerationContext) -> list[str]:
    slots = context.binding.slots.values()
    return list(dict.fromkeys(s.spec.domain for s in slots if s.items and s.spec.domain))


def drop_domain(context: GenerationContext) -> bool:
    """The user gives up one domain, which clears its slots, or insists on keeping it."""
    if not (domains := _list_active_domains(context)):
        return False
    domain = context.random.choice(domains)
    thing = context.random.choice(context.business.domains[domain])
    prompt_freely(context)
    if context.chance(0.2):
        context.reply(context.phrase("keep_domain", thing=thing))
        return True
    for slot in context.binding.slots.values():
        if slot.spec.domain == domain:
            context.set_items(slot, ())
    context.reply(context.phrase("drop_domain", thing=thing))
    return True


def change_other_domain(context: GenerationContext) -> bool:
    """The user returns to an earlier domain, and changes one of its slots."""
    slots = [
        slot
        for slot in context.binding.slots.values()
        if slot.has_value and slot.is_scalar and slot not in context.slots
    ]
    if not slots:
        return False
    slot = context.random.choice(slots)
    prompt_freely(context, slot)
    domain = slot.spec.domain
    context.set_domain(domain)
    # A labelled intent lasts, but an unlabelled one only records the domain.
    if context.intent and not context.binding.intent_names[context.intent.key]:
        context.intent = context.business.intents.get(f"domain:{domain}", context.intent)
    fields = {
        "thing": context.random.choice(context.business.domains[domain]),
        "noun": context.draw_noun(slot),
        "old": context.values.quote(slot, slot.items[0]),
    }
    context.reply(context.phrase("change_domain", new=draw_expression(context, slot), **fields))
    return True
