import pytest

from hyst_models.backends.loader import load_tracker
from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.dialogue.belief import Belief, SlotValue
from hyst_models.dialogue.turn import Turn
from hyst_models.schema import Schema, Slot
from hyst_models.scoring.calibration import compute_auroc
from hyst_models.scoring.comparison import is_correct, is_state_correct
from hyst_models.scoring.scorer import evaluate, score_beliefs
from hyst_models.scoring.slot_errors import MAX_ERRORS

SCHEMA = Schema(
    slots=[Slot(name="tea-kind", values=["Green", "mint"]), Slot(name="cake-kind")],
)


def score_turns(*turns):
    """Each turn is (labels, predicted). A predicted value may be (value, confidence)."""
    labelled = [LabelledTurn(user=f"turn {n}", state=t[0]) for n, t in enumerate(turns, 1)]
    beliefs = [
        Belief(
            slots={
                slot: SlotValue(*(value if isinstance(value, tuple) else (value, 0.9)), "ovst", 1)
                for slot, value in predicted.items()
            }
        )
        for _, predicted in turns
    ]
    return score_beliefs([Dialogue(id="d", turns=labelled)], [beliefs], SCHEMA)


def tea_state(value):
    return {"tea-kind": value}


@pytest.mark.parametrize(
    ("value", "label", "expected"),
    [
        ("Earl Grey", "earl grey", True),
        ("SF", ["San Francisco", "sf"], True),
        (None, None, True),
        ("Zu\u0308rich", "ZÜRICH", True),
        ("Zurich", "Zürich", False),
        ("guesthouse", "guest house", False),
        ("a|b", "b|a", False),
        ("a", "a|b", False),
        ("dontcare", None, False),
        (None, "dontcare", False),
    ],
)
def test_only_letter_case_and_composition_are_ignored(value, label, expected):
    assert is_correct(value, label) is expected


def test_a_state_is_incorrect_with_an_extra_or_a_missing_slot():
    assert is_state_correct({"a": "X"}, {"a": "x"})
    assert not is_state_correct({"a": "x", "b": "y"}, {"a": "x"})
    assert not is_state_correct({}, {"a": "x"})


def test_accuracy_by_turn_domain_and_slot():
    report = score_turns(
        ({}, {}),
        (None, tea_state("ignored")),
        (tea_state("green"), tea_state("green")),
        (tea_state("green") | {"cake-kind": "plum"}, tea_state("green")),
        (tea_state("green") | {"soup-kind": "leek"}, tea_state("green")),
    )
    assert (report.turns, report.labelled_turns, report.joint_goal) == (5, 4, 0.5)
    by_domain = {name: (share.correct, share.total) for name, share in report.domains.items()}
    assert by_domain == {"tea": (3, 3), "cake": (0, 1), "soup": (0, 1)}
    assert report.slots["cake-kind"].accuracy == 0.75
    assert report.slots["cake-kind"].in_play.accuracy == 0
    assert report.unknown_slots == ["soup-kind"]


def test_nothing_to_measure_is_none():
    report = score_turns((None, tea_state("green")))
    assert {report.joint_goal, report.requests, report.ece, report.auroc} == {None}
    assert {report.slot_f1.f1, report.intent_accuracy, report.act_f1.f1} == {None}


def test_slot_f1_counts_an_incorrect_value_as_predicted_and_as_labelled():
    report = score_turns(
        (tea_state("green") | {"cake-kind": "plum"}, tea_state("green")),
        (tea_state("green") | {"cake-kind": "plum"}, tea_state("mint")),
        ({}, {}),
    )
    assert (report.slot_f1.precision, report.slot_f1.recall) == (1 / 2, 1 / 4)
    assert report.slot_f1.f1 == pytest.approx(1 / 3)


def test_a_null_intent_is_a_label_and_an_absent_one_is_not():
    labels = [{"intent": "ORDER"}, {"intent": None}, {"intent": None}, {"intent": "pay"}, {}]
    turns = [LabelledTurn(user="", **label) for label in labels]
    beliefs = [Belief(intent=intent) for intent in ("order", None, "order", None, "pay")]
    report = score_beliefs([Dialogue(id="d", turns=turns)], [beliefs], SCHEMA)
    assert (report.intent_turns, report.intent_accuracy) == (4, 0.5)
    actual = {name: (each.precision, each.recall) for name, each in report.intents.items()}
    assert actual == {"order": (0.5, 1), "pay": (None, 0)}


def test_act_f1_covers_the_turns_that_label_acts():
    turns = [LabelledTurn(user="", acts=acts) for acts in (["affirm", "thank"], [], None)]
    beliefs = [Belief(acts=acts) for acts in (("affirm",), ("affirm", "negate"), ("thank",))]
    report = score_beliefs([Dialogue(id="d", turns=turns)], [beliefs], SCHEMA)
    assert (report.act_turns, report.act_f1.precision, report.act_f1.recall) == (2, 1 / 3, 1 / 2)
    actual = {name: each.f1 for name, each in report.acts.items()}
    assert actual == {"affirm": 2 / 3, "negate": 0, "thank": 0}


def test_requests_are_compared_as_sets_on_the_turns_that_label_them():
    turns = [LabelledTurn(user="", requested=r) for r in (["b", "A"], [], None, ["a"])]
    beliefs = [Belief(requested=r) for r in (("a", "b"), (), ("a",), ("a", "b"))]
    report = score_beliefs([Dialogue(id="d", turns=turns)], [beliefs], SCHEMA)
    assert (report.request_turns, report.requests) == (3, pytest.approx(2 / 3))


def test_each_operation_has_its_own_f1():
    report = score_turns(
        (tea_state("green"), tea_state("green")),
        (tea_state(["Green", "sencha"]), tea_state("green")),
        (tea_state("mint"), tea_state("chai")),
        (tea_state("dontcare"), tea_state("dontcare")),
        ({}, {"cake-kind": "plum"}),
    )
    actual = {name: (f.predicted, f.labelled, f.f1) for name, f in report.operations.items()}
    assert actual == {
        "set": (2, 1, pytest.approx(2 / 3)),
        "change": (1, 1, 0),
        "dontcare": (1, 1, 1),
        "clear": (1, 1, 1),
    }


def test_operations_are_not_guessed_across_an_unlabelled_turn():
    report = score_turns((None, tea_state("green")), (tea_state("green"), tea_state("green")))
    assert report.operations["set"].f1 is None


def test_seen_means_listed_in_the_schema():
    report = score_turns(
        (tea_state("GREEN"), tea_state("green")),
        (tea_state("green|mint"), {}),
        (tea_state("chai"), tea_state("chai")),
        (tea_state("dontcare"), {}),
    )
    assert (report.seen.correct, report.seen.total) == (1, 2)
    assert (report.unseen.correct, report.unseen.total) == (1, 1)


def test_calibration_covers_the_slots_that_the_tracker_set():
    report = score_turns(
        (tea_state("a"), tea_state(("a", 1.0))),
        (tea_state("a"), tea_state(("b", 0.9))),
        (tea_state("a"), tea_state(("a", 0.3))),
        ({}, tea_state(("a", 0.1))),
        (tea_state("a"), {}),
    )
    assert [each.count for each in report.calibration] == [0, 1, 0, 1, 0, 0, 0, 0, 0, 2]
    assert report.ece == pytest.approx((2 * 0.45 + 0.7 + 0.1) / 4)
    assert report.auroc == 0.75


def test_a_tie_in_confidence_counts_half():
    assert compute_auroc([(0.5, True), (0.5, False)]) == 0.5
    assert compute_auroc([(0.5, True)]) is None


def test_an_error_is_listed_once_and_the_most_confident_first():
    report = score_turns(
        (tea_state("green") | {"cake-kind": "plum"}, tea_state(("mint", 0.6))),
        (tea_state("green") | {"cake-kind": "plum"}, tea_state(("mint", 0.7))),
        (tea_state("green") | {"cake-kind": "plum"}, tea_state(("chai", 0.8))),
    )
    assert [(e.turn, e.value, e.label) for e in report.errors] == [
        (3, "chai", "green"),
        (1, "mint", "green"),
        (1, None, "plum"),
    ]
    assert [each.user for each in report.errors[0].context] == ["turn 1", "turn 2", "turn 3"]


def test_missed_values_are_listed_among_many_errors():
    report = score_turns(*(({"cake-kind": "plum"}, tea_state(f"wrong {n}")) for n in range(150)))
    assert (report.error_count, len(report.errors)) == (151, MAX_ERRORS)
    assert report.errors[-1].value is None


def test_the_tracker_never_receives_a_label(monkeypatch):
    tracker = load_tracker()
    received, finished = [], []
    stages = tracker.run_stages

    def record_turn(memory, belief, turn, hints):
        received.append(turn)
        return stages(memory, belief, turn, hints)

    monkeypatch.setattr(tracker, "run_stages", record_turn)
    turn_text = "I am looking for an italian restaurant."
    turn = LabelledTurn(user=turn_text, state={"restaurant-food": "italian"}, transcript="a secret")
    dialogue = Dialogue(id="d", turns=[turn])
    assert evaluate(tracker, [dialogue], finished.append).joint_goal == 1
    assert [type(turn) for turn in received] == [Turn]
    assert received == [Turn(user=turn_text)]
    assert finished == [dialogue]
