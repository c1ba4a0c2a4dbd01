"""Both adapters, called as ConvLab 3.0.1's `PipelineAgent` and `Environment` call a tracker."""

import copy
import subprocess
import sys

import pytest

from hyst import InputError
from hyst.integrations import convlab
from hyst.integrations.portable import convlab as portable
from hyst.integrations.portable.service import AdapterError
from manual import ROOT

FOOD = "I am looking for a cheap italian restaurant."


@pytest.fixture(params=["in process", "over HTTP"])
def create_tracker(request, server_url):
    if request.param == "in process":
        return convlab.HystDST
    return lambda **options: portable.HystDST(server_url, **options)


def run_agent_turn(dst, utterance, reply):
    dst.state["history"].append(["user", utterance])
    dst.state["user_action"] = utterance
    state = dst.update(utterance)
    dst.state["history"].append(["sys", reply])
    return state


@pytest.mark.parametrize("question", ["What area?", [["request", "restaurant", "area", "?"]]])
def test_in_a_pipeline_agent(create_tracker, question):
    dst = create_tracker()
    dst.state["history"].append(["sys", "null"])
    state = run_agent_turn(dst, FOOD, question)
    assert state["belief_state"]["restaurant"]["price range"] == "cheap"
    assert ["inform", "restaurant", "food", "italian"] in state["user_action"]

    state = run_agent_turn(dst, "In the north, please.", "Anything else?")
    assert state["belief_state"]["restaurant"]["area"] == "north"
    state = run_agent_turn(dst, "What is the address of the restaurant?", "Goodbye.")
    assert state["request_state"] == {"restaurant": {"address": 0}}
    assert [speaker for speaker, _ in state["history"]] == ["sys", *["user", "sys"] * 3]

    dst.init_session()
    state = run_agent_turn(dst, "Hello.", "Hello.")
    assert set(state["belief_state"]["restaurant"].values()) == {""}


def test_an_environment_that_logs_each_exchange_twice_takes_each_turn_once(create_tracker):
    dst = create_tracker()
    exchanges = [([], FOOD), ("Anything else?", "No."), ("Anything else?", "No.")]
    for count, (reply, utterance) in enumerate(exchanges, 1):
        dst.state["history"] += [["sys", reply], ["user", utterance]]
        assert dst.update(utterance)["turns_tracked"] == count
        dst.state["history"] += [["sys", reply], ["usr", utterance]]


def test_slots_have_convlabs_order_and_spelling(create_tracker):
    dst = create_tracker()
    dst.update("I am looking for a museum in the centre.")
    state = dst.update_turn("The museum is open.", "What is the entrance fee?")
    assert ["request", "attraction", "entrance fee", "?"] in state["user_action"]
    belief = state["belief_state"]
    assert [*belief] == ["attraction", "hotel", "restaurant", "taxi", "train", "hospital"]
    assert [*belief["taxi"]] == ["leave at", "destination", "departure", "arrive by"]
    assert sum(map(len, belief.values())) == 31


def test_a_cached_state_continues_in_any_tracker(create_tracker):
    dst, other = create_tracker(), create_tracker()
    dst.update_turn(None, FOOD)
    cached = dst.to_cache()
    dst.update_turn("What day?", "Book a table for Friday.")
    for each in (dst, other):
        each.from_cache(cached)
        each.update_turn("What area?", "In the north, please.")
    assert dst.state == other.state
    restaurant = dst.state["belief_state"]["restaurant"]
    assert [restaurant[slot] for slot in ("food", "area", "book day")] == ["italian", "north", ""]


def test_the_same_words_twice_are_two_turns(create_tracker):
    dst = create_tracker()
    dst.update("Hello.")
    assert dst.update("Hello.")["history"] == [["user", "Hello."]] * 2


def test_an_ontologys_names_are_used(create_tracker):
    dst = create_tracker(slots={"Restaurant": {"Price_Range": ""}, "police": {"name": ""}})
    belief = dst.update(FOOD)["belief_state"]
    assert belief["Restaurant"]["Price_Range"] == "cheap"
    assert belief["police"] == {"name": ""}


def test_acts_from_an_nlu_are_refused():
    with pytest.raises(InputError, match="nlu=None"):
        convlab.HystDST().update([["inform", "restaurant", "food", "italian"]])


def test_a_session_that_a_copy_changed_or_deleted_is_replayed(server_url):
    dst = portable.HystDST(server_url)
    dst.update(FOOD)
    copy.deepcopy(dst).update_turn("What day?", "Book a table for Friday.")
    dst.update_turn("What area?", "In the north, please.")
    copy.deepcopy(dst).init_session()
    restaurant = dst.update("Thank you.")["belief_state"]["restaurant"]
    assert [restaurant[slot] for slot in ("food", "area", "book day")] == ["italian", "north", ""]


def test_errors_have_the_services_explanation(start_server):
    url = start_server(env={"HYST_API_KEYS": "test-key-0123456789"}).url
    with pytest.raises(AdapterError, match="401"):
        portable.HystDST(url)
    with pytest.raises(AdapterError, match=r"404: .*'nothing'"):
        portable.HystDST(url, "nothing", api_key="test-key-0123456789")


def test_the_standalone_package_needs_only_the_standard_library(server_url, tmp_path):
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation"]
    subprocess.run([*install, "--target", tmp_path, ROOT / "adapters"], check=True)
    code = (
        "import sys; sys.path.append(sys.argv[1]); from hyst_adapters.convlab import HystDST;"
        "print(HystDST(sys.argv[2]).update(sys.argv[3])['belief_state']['restaurant']['food'])"
    )
    command = [sys.executable, "-IS", "-c", code, tmp_path, server_url, FOOD]
    assert subprocess.check_output(command, text=True) == "italian\n"
