"""The update rule: each slot takes its most probable option."""

from msgspec.structs import replace

from hyst_models.artifacts.settings import Calibration
from hyst_models.decoding.mention import USER
from hyst_models.decoding.options import CLEARED, KEPT, Option, Options, select_best
from hyst_models.dialogue.belief import Alternative, Belief, Evidence, SlotValue
from hyst_models.matching.hints import Hints

_MAX_ALTERNATIVES = 3
_MIN_ALTERNATIVE_PROBABILITY = 0.005


def update_belief(
    belief: Belief, slots: dict[str, Options], hints: Hints, calibration: Calibration
) -> Belief:
    """Apply the options of the turn after `belief`. The caller increments `Belief.turn`."""
    values, edited = dict(belief.slots), dict(belief.edited)
    for slot, options in slots.items():
        key, before = select_best(options), values.get(slot)
        chosen = options[key]
        if key == KEPT:
            if before and slot not in edited:
                confidence = before.confidence * chosen.probability**calibration.decay_exponent
                alternatives = _list_alternatives(slot, options, key, confidence, hints)
                values[slot] = replace(
                    before, confidence=confidence, alternatives=alternatives or before.alternatives
                )
            continue
        edited.pop(slot, None)
        if key == CLEARED:
            values.pop(slot, None)
            continue
        options[KEPT].value = before.value if before else None
        confidence = calibration.compute_confidence(slot, chosen.probability)
        values[slot] = SlotValue(
            _get_spelling(slot, key, chosen, hints),
            confidence,
            chosen.source,
            belief.turn + 1,
            _get_evidence(chosen),
            _list_alternatives(slot, options, key, confidence, hints),
        )
    return replace(belief, slots=values, edited=edited)


def _get_evidence(option: Option) -> Evidence | None:
    if (mention := option.mention) is None:
        return None
    return Evidence(
        "user" if mention.speaker == USER else "system", mention.text, mention.start, mention.end
    )


def _get_spelling(slot: str, key: str, option: Option, hints: Hints) -> str:
    return hints.get_spelling(slot, key) or option.value or ""


def _list_alternatives(
    slot: str, options: Options, chosen_key: str, confidence: float, hints: Hints
) -> tuple[Alternative, ...]:
    """Return the other values, scaled so that they share `1 - confidence`."""
    scale = min((1 - confidence) / max(1 - options[chosen_key].probability, 1e-6), 1.0)
    alternatives = [
        Alternative(_get_spelling(slot, key, option, hints), option.probability * scale)
        for key, option in options.items()
        if key != chosen_key
        and option.value
        and option.probability * scale > _MIN_ALTERNATIVE_PROBABILITY
    ]
    return tuple(sorted(alternatives, key=lambda each: -each.confidence)[:_MAX_ALTERNATIVES])
