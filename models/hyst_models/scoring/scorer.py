"""Scoring of beliefs against a corpus's labels. docs/commands.md defines the metrics."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn, get_spellings
from hyst_models.dialogue.belief import DONTCARE, Belief
from hyst_models.dialogue.labels import Label
from hyst_models.errors import CorpusError, InputError
from hyst_models.inference.stages import Stages, run_batches
from hyst_models.inference.tracker import Tracker
from hyst_models.matching.keys import split_items
from hyst_models.schema import Schema
from hyst_models.scoring.calibration import (
    Outcome,
    compute_auroc,
    compute_bins,
    compute_calibration_error,
)
from hyst_models.scoring.comparison import OPERATIONS, classify_operation, fold_text, is_correct
from hyst_models.scoring.report import F1, Accuracy, Report, SlotError, SlotScore, compute_ratio
from hyst_models.scoring.slot_errors import find_errors, select_worst_errors


def evaluate(
    tracker: Tracker,
    dialogues: Sequence[Dialogue],
    on_dialogue: Callable[[Dialogue], object] | None = None,
) -> Report:
    """Track each dialogue as the service would, and score it. `on_dialogue` runs after each."""

    def track_dialogue(dialogue: Dialogue) -> Stages[list[Belief]]:
        try:
            beliefs = yield from tracker.track_dialogue(
                turn.remove_labels() for turn in dialogue.turns
            )
        except InputError as error:
            raise CorpusError(f"Dialogue {dialogue.id!r}: {error}") from error
        if on_dialogue:
            on_dialogue(dialogue)
        return beliefs

    return score_beliefs(dialogues, run_batches(map(track_dialogue, dialogues)), tracker.schema)


def score_beliefs(
    dialogues: Iterable[Dialogue], beliefs_per_dialogue: Iterable[Sequence[Belief]], schema: Schema
) -> Report:
    """Score the beliefs, one for each turn, of a model with `schema`."""
    accumulator = _Accumulator(schema)
    for dialogue, beliefs in zip(dialogues, beliefs_per_dialogue, strict=True):
        accumulator.add_dialogue(dialogue, beliefs)
    return accumulator.create_report()


class _ClassCounts:
    """The counts behind precision and recall, by class."""

    def __init__(self) -> None:
        self._matched, self._predicted, self._labelled = (Counter[str]() for _ in range(3))

    def add_pair(self, predicted: str | None, labelled: str | None, is_match: bool) -> None:
        """Count one decision. None is the absence of a class."""
        if predicted:
            self._predicted[predicted] += 1
        if labelled:
            self._labelled[labelled] += 1
            self._matched[labelled] += is_match

    def compute_by_class(self, names: Iterable[str] = ()) -> dict[str, F1]:
        return {
            name: F1.from_counts(self._matched[name], self._predicted[name], self._labelled[name])
            for name in names or sorted(self._predicted | self._labelled)
        }

    def compute_micro_average(self) -> F1:
        return F1.from_counts(
            self._matched.total(), self._predicted.total(), self._labelled.total()
        )


class _Accumulator:
    def __init__(self, schema: Schema) -> None:
        self._get_domain = schema.get_domain
        self._known_values = {slot.name: set(map(fold_text, slot.values)) for slot in schema.slots}
        self._dialogue_count = self._turn_count = self._act_turn_count = 0
        # Each counts True for a correct prediction and False for an incorrect one.
        self._joint, self._requests, self._intent, self._seen, self._unseen = (
            Counter[bool]() for _ in range(5)
        )
        self._domains: defaultdict[str, Counter[bool]] = defaultdict(Counter)
        self._slots: defaultdict[str, Counter[bool]] = defaultdict(Counter)
        self._values, self._operations, self._intents, self._acts = (
            _ClassCounts() for _ in range(4)
        )
        self._outcomes: list[Outcome] = []
        self._errors: list[tuple[SlotError, Dialogue]] = []

    def add_dialogue(self, dialogue: Dialogue, beliefs: Sequence[Belief]) -> None:
        self._dialogue_count += 1
        self._turn_count += len(dialogue.turns)
        self._errors += [(error, dialogue) for error in find_errors(dialogue, beliefs)]
        previous_state: Mapping[str, str] = {}
        previous_labels: Mapping[str, Label] | None = {}
        for turn, belief in zip(dialogue.turns, beliefs, strict=True):
            self._add_turn_labels(turn, belief)
            state, labels = belief.state, turn.state
            if labels is not None:
                self._add_state(belief, labels)
                # After an unlabelled turn, the labelled operations are unknown.
                if previous_labels is not None:
                    self._add_operations(previous_state, state, previous_labels, labels)
            previous_state, previous_labels = state, labels

    def _add_turn_labels(self, turn: LabelledTurn, belief: Belief) -> None:
        """Count the requests, the intent and the acts, each if `turn` labels it."""
        if turn.requested is not None:
            expected = set(map(fold_text, turn.requested))
            self._requests[expected == set(map(fold_text, belief.requested))] += 1
        if turn.has_intent_label:
            is_match = is_correct(belief.intent, turn.intent)
            self._intent[is_match] += 1
            self._intents.add_pair(
                belief.intent, belief.intent if is_match else turn.intent, is_match
            )
        if turn.acts is not None:
            self._act_turn_count += 1
            for act in {*turn.acts, *belief.acts}:
                predicted, labelled = (
                    act if act in each else None for each in (belief.acts, turn.acts)
                )
                self._acts.add_pair(predicted, labelled, predicted == labelled)

    def _add_state(self, belief: Belief, labels: Mapping[str, Label]) -> None:
        domains: dict[str, bool] = {}
        for slot in {**labels, **belief.slots}:
            predicted, label = belief.slots.get(slot), labels.get(slot)
            is_match = is_correct(predicted.value if predicted else None, label)
            self._slots[slot][is_match] += 1
            self._values.add_pair(slot if predicted else None, slot if label else None, is_match)
            domain = self._get_domain(slot)
            domains[domain] = is_match and domains.get(domain, True)
            if predicted:
                self._outcomes.append((predicted.confidence, is_match))
            if label and not is_correct(DONTCARE, label):
                (self._seen if self._is_known(slot, label) else self._unseen)[is_match] += 1
        for domain, is_match in domains.items():
            self._domains[domain][is_match] += 1
        self._joint[all(domains.values())] += 1

    def _is_known(self, slot: str, label: Label) -> bool:
        known = self._known_values.get(slot, set())
        return any(
            spelling in known or known.issuperset(split_items(spelling))
            for spelling in map(fold_text, get_spellings(label))
        )

    def _add_operations(
        self,
        previous_state: Mapping[str, str],
        state: Mapping[str, str],
        previous_labels: Mapping[str, Label],
        labels: Mapping[str, Label],
    ) -> None:
        for slot in {*previous_state, *state, *previous_labels, *labels}:
            predicted = classify_operation(previous_state.get(slot), state.get(slot))
            labelled = classify_operation(previous_labels.get(slot), labels.get(slot))
            is_match = predicted == labelled and is_correct(state.get(slot), labels.get(slot))
            self._operations.add_pair(predicted, labelled, is_match)

    def create_report(self) -> Report:
        labelled_turn_count = self._joint.total()
        bins = compute_bins(self._outcomes)
        slots = {name: self._slots[name] for name in sorted({*self._known_values, *self._slots})}
        return Report(
            dialogues=self._dialogue_count,
            turns=self._turn_count,
            labelled_turns=labelled_turn_count,
            request_turns=self._requests.total(),
            intent_turns=self._intent.total(),
            act_turns=self._act_turn_count,
            joint_goal=Accuracy.from_outcomes(self._joint).accuracy,
            slot_f1=self._values.compute_micro_average(),
            requests=Accuracy.from_outcomes(self._requests).accuracy,
            intent_accuracy=Accuracy.from_outcomes(self._intent).accuracy,
            act_f1=self._acts.compute_micro_average(),
            ece=compute_calibration_error(bins),
            auroc=compute_auroc(self._outcomes),
            domains={
                name: Accuracy.from_outcomes(self._domains[name]) for name in sorted(self._domains)
            },
            slots={
                name: SlotScore(
                    accuracy=compute_ratio(
                        labelled_turn_count - outcomes[False], labelled_turn_count
                    ),
                    in_play=Accuracy.from_outcomes(outcomes),
                )
                for name, outcomes in slots.items()
            },
            unknown_slots=[name for name in slots if name not in self._known_values],
            operations=self._operations.compute_by_class(OPERATIONS),
            intents=self._intents.compute_by_class(),
            acts=self._acts.compute_by_class(),
            seen=Accuracy.from_outcomes(self._seen),
            unseen=Accuracy.from_outcomes(self._unseen),
            calibration=bins,
            error_count=len(self._errors),
            errors=select_worst_errors(self._errors),
        )
