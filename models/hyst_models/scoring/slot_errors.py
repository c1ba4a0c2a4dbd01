"""The list of a report's incorrect slots."""

from collections.abc import Iterator, Sequence

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.labels import Label
from hyst_models.scoring.comparison import classify_operation, is_correct
from hyst_models.scoring.report import ContextTurn, SlotError

MAX_ERRORS = 100
CONTEXT_TURN_COUNT = 6


def find_errors(dialogue: Dialogue, beliefs: Sequence[Belief]) -> Iterator[SlotError]:
    """Yield each incorrect slot once, on the turn where its value or its label changes."""
    # The incorrect slots of the previous labelled turn, each with its value and its label.
    previous: dict[str, tuple[str | None, Label | None]] = {}
    for number, (turn, belief) in enumerate(zip(dialogue.turns, beliefs, strict=True), 1):
        if (labels := turn.state) is None:
            continue
        state = belief.state
        pairs = {slot: (state.get(slot), labels.get(slot)) for slot in {**labels, **state}}
        incorrect = {slot: pair for slot, pair in pairs.items() if not is_correct(*pair)}
        for slot, (value, label) in incorrect.items():
            if slot not in previous or any(
                map(classify_operation, previous[slot], (value, label), strict=True)
            ):
                predicted = belief.slots.get(slot)
                yield SlotError(
                    dialogue=dialogue.id,
                    turn=number,
                    slot=slot,
                    label=label,
                    value=value,
                    confidence=predicted.confidence if predicted else None,
                    source=predicted.source if predicted else None,
                )
        previous = incorrect


def select_worst_errors(errors: Sequence[tuple[SlotError, Dialogue]]) -> list[SlotError]:
    """Return at most `MAX_ERRORS` with their context: the most confident, then missed values."""
    predicted = [pair for pair in errors if pair[0].confidence is not None]
    missed = [pair for pair in errors if pair[0].confidence is None]
    predicted.sort(key=lambda pair: -(pair[0].confidence or 0))
    # A missed value has no confidence, so the sort order alone would never list one.
    predicted_count = MAX_ERRORS - min(len(missed), MAX_ERRORS // 4)
    return [_add_context(*pair) for pair in [*predicted[:predicted_count], *missed][:MAX_ERRORS]]


def _add_context(error: SlotError, dialogue: Dialogue) -> SlotError:
    start = max(0, error.turn - CONTEXT_TURN_COUNT)
    context = [
        ContextTurn(turn=number, system=turn.get_system_text(), user=turn.get_hypotheses()[0][0])
        for number, turn in enumerate(dialogue.turns[start : error.turn], start + 1)
    ]
    return error.model_copy(update={"context": context})
