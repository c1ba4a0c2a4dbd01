"""The dialogue generators. Equal seeds give equal dialogues."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from random import Random

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.schema import Schema
from hyst_training.generation import traits
from hyst_training.generation.business import load_library
from hyst_training.generation.context import Binding, GenerationContext
from hyst_training.generation.extension import match_labelling, restore_dialogue
from hyst_training.generation.schema_sampling import SchemaSampler
from hyst_training.generation.schema_wording import derive_business
from hyst_training.generation.scripts import parse_script, play_script
from hyst_training.generation.simulation import (
    continue_dialogue,
    simulate_dialogue,
    simulate_questionnaire,
)
from hyst_training.generation.slot_state import SlotState

_SCRIPT_RATE = 0.35
# A business has too few booleans to teach the many ways of saying yes and no.
_QUESTIONNAIRE_RATE = 0.13


class LibraryGenerator:
    """Generates a new schema with each dialogue, from the business library."""

    def __init__(self) -> None:
        self._library = load_library()
        self._sampler = SchemaSampler(self._library)

    def generate(self, random: Random) -> tuple[Schema, Dialogue]:
        business = random.choice(self._library)
        if random.random() < _QUESTIONNAIRE_RATE:
            business = self._sampler.draw_questionnaire(random, business)
            context = GenerationContext(self._sampler.draw_binding(random, business, None), random)
            simulate_questionnaire(context)
            return context.binding.schema, context.build_dialogue()
        is_scripted = random.random() < _SCRIPT_RATE
        script = parse_script(random.choice(business.dialogues)) if is_scripted else None
        context = GenerationContext(self._sampler.draw_binding(random, business, script), random)
        if script:
            play_script(context, script)
        else:
            simulate_dialogue(context)
        return context.binding.schema, context.build_dialogue()


class SchemaGenerator:
    """Generates dialogues for `schema`. `values` holds extra sample values by slot name."""

    def __init__(self, schema: Schema, values: Mapping[str, Sequence[str]] = {}) -> None:
        self._schema = schema
        self._business = derive_business(schema, values)
        labelled = {intent.name for intent in schema.intents}
        self._intent_names = {k: k if k in labelled else None for k in self._business.intents}
        self._requestable_names = {name: name for name in schema.requestable}

    def generate(self, random: Random) -> Dialogue:
        context = self._create_context(random)
        simulate_dialogue(context)
        return context.build_dialogue()

    def extend(self, dialogue: Dialogue, random: Random) -> Dialogue:
        """Return `dialogue` with simulated turns appended, usually one or two.

        A dialogue whose last turn has no `state` is returned unchanged.
        """
        if dialogue.turns[-1].state is None:
            return dialogue
        context = self._create_context(random, dialogue.turns[-1].now)
        restore_dialogue(context, dialogue)
        continue_dialogue(context, len(dialogue.turns) + random.randint(1, 2))
        return Dialogue(id=dialogue.id, turns=match_labelling(context, dialogue))

    def _create_context(self, random: Random, now: datetime | None = None) -> GenerationContext:
        types = self._schema.slot_types
        slots = {
            name: SlotState(
                spec, name, types[name].item_type, is_span=spec.type in traits.FREE_TEXT
            )
            for name, spec in self._business.slots.items()
        }
        binding = Binding(
            self._schema, self._business, slots, self._intent_names, self._requestable_names
        )
        return GenerationContext(binding, random, now)
