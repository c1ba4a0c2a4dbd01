"""Augmentation of a corpus's own dialogues, repeated each time that one is drawn."""

from collections.abc import Callable
from functools import partial
from random import Random

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.schema import Schema
from hyst_training.augmentation.annotated_dialogue import AnnotatedDialogue, Segment
from hyst_training.augmentation.perturbations import add_hints, add_typing_noise, swap_values
from hyst_training.augmentation.value_sampler import ValueSampler, collect_values

# Of the values in a swapped dialogue: the fractions that stay, and that become a labelled value.
_KEPT_RATE, _KNOWN_RATE = 0.15, 0.2
# A new name that is modelled on the old one still suits words such as "that museum".
_SAME_TEMPLATE_RATE = 0.7
_TYPING_NOISE_RATE, _HINT_RATE = 0.15, 0.08


class Augmenter:
    def __init__(
        self,
        schema: Schema,
        public_schema: Schema,
        dialogues: list[Dialogue],
        swap_rate: float,
    ) -> None:
        """`schema` lists every labelled value, and `public_schema` those that the model knows."""
        self._schema, self._public_schema, self._swap_rate = schema, public_schema, swap_rate
        self._random = Random()
        self.values_by_slot = collect_values(schema, dialogues)
        self._sampler = ValueSampler(schema, self.values_by_slot, self._random)

    def augment(self, dialogue: AnnotatedDialogue, seed: float) -> Dialogue:
        random = self._random
        random.seed(seed)
        if random.random() < self._swap_rate:
            dialogue = swap_values(dialogue, self._schema, self._select_replacement)
        if random.random() < _TYPING_NOISE_RATE:
            dialogue = add_typing_noise(dialogue, self._public_schema, random)
        if random.random() < _HINT_RATE:
            dialogue = add_hints(dialogue, random)
        return dialogue.to_dialogue("augmented")

    def _select_replacement(self, segment: Segment) -> Callable[[], Segment] | None:
        sampler, slot, draw = self._sampler, segment.slot, self._random.random()
        if draw < _KEPT_RATE or slot not in self.values_by_slot:
            return None
        if not segment.is_name:
            sample = sampler.sample_parsed_value(slot)
            return (lambda: sample) if sample else None
        if draw < _KEPT_RATE + _KNOWN_RATE:
            value = sampler.sample_known_name(slot)
        else:
            is_template = self._random.random() < _SAME_TEMPLATE_RATE
            value = sampler.generate_name(slot, segment.value if is_template else "")
        return partial(sampler.render_name, slot, value)
