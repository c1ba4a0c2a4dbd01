"""The state labels of a dialogue, and the changes between consecutive turns."""

from collections.abc import Iterable, Iterator, Mapping

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn, get_spellings
from hyst_models.dialogue.labels import Label
from hyst_models.matching.keys import get_equality_key

# The accepted spellings of each slot's value.
type State = dict[str, list[str]]


def get_user_text(turn: LabelledTurn) -> str:
    """Return the transcript or, if there is none, the best hypothesis."""
    return turn.transcript if turn.transcript is not None else turn.get_hypotheses()[0][0]


def get_dialogue_key(dialogue: Dialogue) -> tuple[str, str]:
    """Return the id and the first utterance. Separate files often reuse the same ids."""
    return dialogue.id, " ".join(get_user_text(dialogue.turns[0]).lower().split())


def get_states(dialogue: Dialogue) -> list[State | None]:
    """Return each turn's state, or None for an unlabelled turn."""
    return [
        None
        if turn.state is None
        else {slot: get_spellings(label) for slot, label in turn.state.items()}
        for turn in dialogue.turns
    ]


def replace_states(dialogue: Dialogue, states: Iterable[State | None]) -> Dialogue:
    """Return a copy of `dialogue` with `states`. An unlabelled turn stays unlabelled."""
    turns = [
        turn if turn.state is None else turn.model_copy(update={"state": state})
        for turn, state in zip(dialogue.turns, states, strict=True)
    ]
    return dialogue.model_copy(update={"turns": turns})


def diff_labels(dialogue: Dialogue) -> Iterator[State]:
    """Return `diff_states` of the dialogue's own labels."""
    return diff_states(turn.state for turn in dialogue.turns)


def diff_states(states: Iterable[Mapping[str, Label] | None]) -> Iterator[State]:
    """Yield the slots whose value each turn changes. An empty list is a cleared slot."""
    previous: Mapping[str, Label] = {}
    for state in states:
        if state is None or state == previous:
            yield {}
            continue
        yield {
            slot: spellings
            for slot in {**previous, **state}
            if (label := state.get(slot, [])) != previous.get(slot)
            if {*map(get_equality_key, spellings := get_spellings(label))}.isdisjoint(
                map(get_equality_key, get_spellings(previous.get(slot, [])))
            )
        }
        previous = state
