"""Options: a distribution over each slot's next value."""

from dataclasses import dataclass
from functools import lru_cache

from hyst_models.decoding.mention import Mention
from hyst_models.dialogue.belief import DONTCARE, Belief, Source
from hyst_models.matching.keys import get_equality_key, get_value_key

# The keys of the two outcomes that are not values. No value's key starts with a space.
KEPT, CLEARED = " keep", " clear"

# An option with a lower probability is not decoded.
NEGLIGIBLE = 0.002
# The weight of a value that a distinct slot takes with a higher probability.
_DUPLICATE_WEIGHT = 0.03

get_cached_key = lru_cache(maxsize=10_000)(get_value_key)


@dataclass(slots=True)
class Option:
    """One outcome for a slot, with the probability that each head contributes."""

    value: str | None
    mention: Mention | None = None
    by_jst: float = 0.0
    by_ovst: float = 0.0

    @property
    def probability(self) -> float:
        return self.by_jst + self.by_ovst

    @property
    def source(self) -> Source:
        if min(self.by_jst, self.by_ovst) > self.probability / 10:
            return "both"
        return "jst" if self.by_jst > self.by_ovst else "ovst"


type Options = dict[str, Option]


def select_best(options: Options) -> str:
    return max(options, key=lambda key: options[key].probability)


def reweight_options(options: Options, weights: dict[str, float]) -> None:
    """Multiply the probabilities of the keys in `weights`, and restore the original sum."""
    before = sum(option.probability for option in options.values())
    after = sum(option.probability * weights.get(key, 1) for key, option in options.items())
    for key, option in options.items():
        option.by_jst *= weights.get(key, 1) * before / after
        option.by_ovst *= weights.get(key, 1) * before / after


def penalize_duplicates(
    slots: dict[str, Options], belief: Belief, pairs: list[tuple[str, str]]
) -> None:
    """Where both slots of a pair would end with one value, penalize the less probable choice."""
    for pair in pairs:
        if slots.keys().isdisjoint(pair):
            continue
        choices = []
        for slot in pair:
            key = select_best(slots[slot]) if slot in slots else KEPT
            kept = get_equality_key(belief.slots[slot].value) if slot in belief.slots else CLEARED
            probability = slots[slot][key].probability if slot in slots else 2.0
            chosen = None if key == KEPT else slots[slot][key].value
            result = kept if key == KEPT else get_equality_key(chosen) if chosen else CLEARED
            choices.append((probability, slot, key, result))
        (_, slot, key, value), (*_, other_key, other_value) = sorted(choices)
        if value == other_value and value not in (CLEARED, DONTCARE) and {key, other_key} != {KEPT}:
            reweight_options(slots[slot], {key: _DUPLICATE_WEIGHT})


def pool_options(weighted: list[tuple[dict[str, Options], float]]) -> dict[str, Options]:
    """Average the options of an N-best list's hypotheses by their weights."""
    if len(weighted) == 1:
        return weighted[0][0]
    unchanged = {KEPT: Option(None, by_ovst=1.0)}
    pooled: dict[str, Options] = {slot: {} for slots, _ in weighted for slot in slots}
    for slot, options in pooled.items():
        for slots, weight in weighted:
            for key, option in slots.get(slot, unchanged).items():
                total = options.setdefault(key, Option(option.value, option.mention))
                total.by_jst += weight * option.by_jst
                total.by_ovst += weight * option.by_ovst
    return pooled
