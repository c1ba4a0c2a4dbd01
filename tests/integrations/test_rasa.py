"""The action in rasa-sdk's own action server, called with the events that Rasa 3.6 sends."""

import subprocess

import httpx
import pytest

from hyst_testing.servers import TIMEOUT_SECONDS, Process, create_environment, find_free_port

FOOD = "I am looking for a cheap italian restaurant."
SLOT_NAMES = ["restaurant_food", "restaurant_area", "hyst_requested"]
START = {"event": "session_started"}


class ActionServer(Process):
    def __init__(self, parent, python, service_url):
        super().__init__(parent)
        port = find_free_port()
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=TIMEOUT_SECONDS, trust_env=False
        )
        (self.directory / "actions.py").write_text("from hyst.integrations.rasa import TrackState")
        self._command = ["env", "-C", self.directory, python, "-m", "rasa_sdk"]
        self._command += ["--actions", "actions", "--port", str(port)]
        self._env = create_environment(HYST_URL=service_url, SANIC_HOST="127.0.0.1")

    def launch(self):
        self._spawn(self._command, self._env)

    def _ready(self):
        try:
            return self.http.get("/health").is_success
        except httpx.TransportError:
            return False


class Bot:
    """Rasa's side of the action protocol."""

    def __init__(self, sender_id, http):
        self.sender_id, self._http = sender_id, http
        self.events = [START]
        self.slots = dict.fromkeys(SLOT_NAMES)
        self._message_count = 0

    def send_reply(self, text):
        self.events.append({"event": "bot", "text": text})

    def receive_message(self, text, **fields):
        self._message_count += 1
        self.events.append(
            {"event": "user", "text": text, "timestamp": self._message_count} | fields
        )
        return self.run_action()

    def run_action(self):
        tracker = {"sender_id": self.sender_id, "slots": self.slots, "events": self.events}
        call = {"next_action": "action_track_state", "tracker": tracker, "domain": {}}
        events = self._http.post("/webhook", json=call).raise_for_status().json()["events"]
        self.events += events
        values = {event["name"]: event["value"] for event in events}
        self.slots.update(values)
        return values


@pytest.fixture(scope="module")
def action_server(prepare_environment, server_url, tmp_path_factory):
    with ActionServer(tmp_path_factory.getbasetemp(), prepare_environment("rasa"), server_url) as s:
        yield s
        s.http.close()


@pytest.fixture
def bot(action_server, session_id):
    return Bot(session_id, action_server.http)


@pytest.fixture
def get_turns(server, session_id):
    def get():
        entries = server.http.get(f"/sessions/{session_id}/turns").json()["turns"]
        return [(entry["system"], entry["user"]) for entry in entries if entry["kind"] == "turn"]

    return get


def test_changes_become_events_for_the_slots_that_the_domain_has(bot, get_turns):
    assert bot.receive_message(FOOD) == {"restaurant_food": "italian", "hyst_requested": None}
    bot.send_reply("Certainly.")
    bot.send_reply("What area?")
    assert bot.receive_message("In the north, please.")["restaurant_area"] == "north"
    values = bot.receive_message("What is the address of the restaurant?")
    assert values == {"hyst_requested": ["restaurant_address"]}
    assert [system for system, _ in get_turns()] == ["", "Certainly. What area?", ""]


def test_hyst_tracks_with_the_pydantic_that_rasa_sdk_pins(prepare_environment):
    code = f"import hyst; print(hyst.Conversation().turn({FOOD!r}).state['restaurant-food'])"
    assert subprocess.check_output([prepare_environment("rasa"), "-c", code]) == b"italian\n"


def test_a_long_reply_does_not_stop_the_turn(bot):
    bot.send_reply("Welcome. " * 500)
    assert bot.receive_message(FOOD)["restaurant_food"] == "italian"


def test_a_message_is_one_turn_however_often_the_action_runs(bot, get_turns):
    assert bot.run_action() == {}
    for text in (FOOD, "In the north, please."):
        assert bot.receive_message(text) == bot.run_action()
    assert get_turns() == [("", FOOD), ("", "In the north, please.")]


def test_buttons_and_reminders_are_not_tracked(bot, get_turns):
    assert bot.receive_message("/affirm") == {}
    bot.send_reply("What food?")
    assert bot.receive_message("EXTERNAL: remind", metadata={"is_external": True}) == {}
    bot.send_reply("Are you there?")
    bot.receive_message(FOOD)
    assert get_turns() == [("What food? Are you there?", FOOD)]


def test_a_slot_that_rasa_reset_stays_empty_until_it_is_said_again(bot):
    bot.receive_message(FOOD)
    bot.slots["restaurant_food"] = None
    assert "restaurant_food" not in bot.receive_message("Thank you.")
    assert bot.receive_message(FOOD)["restaurant_food"] == "italian"


def test_the_restart_command_deletes_the_session(bot, server):
    bot.receive_message(FOOD)
    assert bot.receive_message("/restart") == {}
    assert server.http.get(f"/sessions/{bot.sender_id}").status_code == 404


@pytest.mark.parametrize("keeps_old_events", [True, False])
@pytest.mark.parametrize("lost_message_count", [0, 1])
def test_a_restart_by_an_action_starts_a_new_session(
    bot, get_turns, keeps_old_events, lost_message_count
):
    for text in (FOOD, "In the north.", "Thank you."):
        bot.receive_message(text)
    bot.send_reply("Goodbye.")
    # Most tracker stores give only the events since the last session start.
    bot.events = [*bot.events, {"event": "restart"}] if keeps_old_events else [START]
    bot.events += [{"event": "user", "text": "Hello."}] * lost_message_count
    bot.slots = dict.fromkeys(SLOT_NAMES)
    bot.receive_message("A taxi to the restaurant.")
    assert get_turns() == [("", "A taxi to the restaurant.")]


def test_a_rasa_session_that_carries_slots_over_continues(bot, get_turns):
    bot.receive_message(FOOD)
    bot.events = [START, {"event": "slot", "name": "restaurant_food", "value": "italian"}]
    bot.receive_message("Thank you.")
    assert get_turns() == [("", FOOD), ("", "Thank you.")]
