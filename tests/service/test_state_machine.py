"""Any sequence of writes and retries agrees with a plain list of events."""

import uuid

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from calls import SessionCaller, assert_error, assert_ok
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Turn

TEXTS = st.sampled_from(
    ["", "I need a hotel in the north.", "I need a hotel in the south.", "A hotel with 4 stars."]
)
EDITS = st.dictionaries(
    st.sampled_from(["hotel-area", "taxi-departure"]), st.sampled_from([None, "west"]), min_size=1
)
CONDITIONS = st.fixed_dictionaries(
    {"keyed": st.booleans(), "match": st.sampled_from([None, None, "current", "stale"])}
)


class SessionMachine(RuleBasedStateMachine):
    def __init__(self, replicas, tracker):
        super().__init__()
        self.session = SessionCaller(uuid.uuid4().hex, *replicas)
        self.tracker = tracker
        # Each event is (text or edit, memory, belief). None means that there is no session.
        self.events = None
        self.revisions = []
        # Each retry is (call, first response, whether it is a delete).
        self.retries = []

    @property
    def latest(self):
        return self.events[-1][1:] if self.events else (b"", Belief())

    def send_write(self, call, conditions, error_status=None, deletes=False):
        """Send a write, check its status, and return whether the model has to apply it."""
        current = self.revisions[-1] if self.events is not None else "none"
        stale = self.revisions[0] if len(self.revisions) > 1 else "stale"
        match = {"current": current, "stale": stale, None: None}[conditions["match"]]
        key = uuid.uuid4().hex if conditions["keyed"] else None
        response = call(key=key, match=match)
        if match and (self.events is None or match != current):
            error_status = 412
        if error_status:
            assert_error(response, error_status)
            return False
        if deletes:
            assert response.status_code == 204
            # A delete removes the idempotency records. Only one with a key keeps other deletes.
            self.retries = [retry for retry in self.retries if retry[2] and key]
        else:
            assert assert_ok(response)["revision"] not in self.revisions
            self.revisions.append(response.json()["revision"])
        if key:
            self.retries.append((lambda: call(key=key, match=match), response, deletes))
        return True

    @rule(text=TEXTS, conditions=CONDITIONS)
    def post_turn(self, text, conditions):
        if self.send_write(lambda **c: self.session.post_turn(text, **c), conditions):
            result = self.tracker.step(*self.latest, Turn(user=text))
            self.events = [*(self.events or ()), (text, *result)]

    @precondition(lambda self: any(isinstance(event[0], str) for event in self.events or ()))
    @rule(text=TEXTS, conditions=CONDITIONS)
    def continue_turn(self, text, conditions):
        if self.send_write(
            lambda **c: self.session.post_turn(text, continues=True, **c), conditions
        ):
            index = max(i for i, event in enumerate(self.events) if isinstance(event[0], str))
            first, *edits = [event[0] for event in self.events[index:]]
            del self.events[index:]
            joined = " ".join(filter(None, (first, text)))
            self.events.append((joined, *self.tracker.step(*self.latest, Turn(user=joined))))
            for edit in edits:
                memory, belief = self.latest
                self.events.append((edit, memory, belief.edit(edit)))

    @rule(text=TEXTS)
    def post_dry_run(self, text):
        _, belief = self.tracker.step(*self.latest, Turn(user=text))
        assert (
            assert_ok(self.session.post_turn(text, params={"dry_run": "true"}))["state"]
            == belief.state
        )

    @rule(edit=EDITS, conditions=CONDITIONS)
    def patch_state(self, edit, conditions):
        missing = 404 if self.events is None else None
        if self.send_write(lambda **c: self.session.patch_state(edit, **c), conditions, missing):
            memory, belief = self.latest
            self.events.append((edit, memory, belief.edit(edit)))

    @rule(conditions=CONDITIONS)
    def undo(self, conditions):
        turns = [
            index for index, event in enumerate(self.events or ()) if isinstance(event[0], str)
        ]
        error_status = 404 if self.events is None else None if turns else 409
        if self.send_write(self.session.undo, conditions, error_status):
            del self.events[turns[-1] :]

    @rule(conditions=CONDITIONS)
    def delete(self, conditions):
        if self.send_write(self.session.delete, conditions, deletes=True):
            self.events = None

    @precondition(lambda self: self.retries)
    @rule(index=st.integers(0, 50))
    def retry_write(self, index):
        call, first, _ = self.retries[index % len(self.retries)]
        replay = call()
        assert (replay.status_code, replay.content) == (first.status_code, first.content)

    @invariant()
    def check_consistency(self):
        if self.events is None:
            assert_error(self.session.get(), 404)
            return
        answer, belief = assert_ok(self.session.get()), self.latest[1]
        assert (answer["turn"], answer["state"]) == (belief.turn, belief.state)
        assert answer["revision"] == self.revisions[-1]
        assert [(e.get("user", e.get("edit")), e["state"]) for e in self.session.get_history()] == [
            (event, belief.state) for event, _, belief in self.events
        ]


def test_sessions_agree_with_a_simple_model(replicas, tracker):
    run_state_machine_as_test(
        lambda: SessionMachine(replicas, tracker),
        settings=settings(
            max_examples=30,
            stateful_step_count=25,
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
