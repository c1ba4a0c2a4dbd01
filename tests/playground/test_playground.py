"""The playground in headless Chromium, against a real service and the bundled model."""

import json
import re

from playwright.sync_api import expect

from hyst.playground import STATIC
from hyst_models.artifacts.artifact import find_artifact
from hyst_models.corpus.io import read_corpus
from hyst_testing.servers import wait_until
from playground.actions import (
    FOOD_UTTERANCE,
    HOTEL_UTTERANCE,
    copy_curl,
    download_file,
    edit_slot,
    expect_values,
    get_row,
    has_no_horizontal_overflow,
    run_shell,
    select_model,
    send_turn,
)


def test_every_file_is_served_under_a_strict_policy(service):
    for file in STATIC.iterdir():
        response = service.http.get(
            "/" if file.name == "index.html" else f"/playground/{file.name}"
        )
        assert response.content == file.read_bytes()
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert not re.search(r"unsafe|http|\*", policy)
    assert service.http.get("/playground/__init__.py").status_code == 404


def test_a_turn_shows_the_belief(page):
    with page.expect_response("**/turns") as turn_response:
        send_turn(page, HOTEL_UTTERANCE, system="How can I help?")
    assert turn_response.value.request.post_data_json["system"] == "How can I help?"
    slot_belief = turn_response.value.json()["slots"]["hotel-area"]
    area = page.get_by_role("table", name="hotel").locator('[data-slot="hotel-area"]')
    expect(area.locator(".value")).to_have_text("north")
    expect(area.locator(".new")).to_be_visible()
    expect(area.locator(".source")).to_have_text(slot_belief["source"])
    expect(area.locator(".confidence")).to_contain_text(f"{slot_belief['confidence']:.0%}")
    expect(area.locator("q")).to_have_text("north")
    expect(page.locator('.utterance.user mark[title="hotel-area"]')).to_have_text("north")

    send_turn(page, "What is the phone number of the hotel?")
    expect(page.get_by_role("table", name="requests")).to_contain_text("hotel-phone")
    expect(area.locator(".new")).to_have_count(0)


def test_an_alternative_can_be_chosen(page):
    # No utterance is guaranteed to produce an alternative.
    def add_alternative(route):
        belief = route.fetch().json()
        belief["slots"]["hotel-area"]["alternatives"] = [{"value": "west", "confidence": 0.25}]
        route.fulfill(json=belief)

    page.route("**/turns", add_alternative)
    send_turn(page, HOTEL_UTTERANCE)
    page.get_by_role("button", name="west (25%)").click()
    expect_values(page, "hotel-area").to_have_text("west")
    expect(get_row(page, "hotel-area").locator(".was")).to_have_text("was north")


def test_editing_clearing_and_undoing_by_keyboard(page):
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("Hello\n")
    page.keyboard.type(f"{HOTEL_UTTERANCE}\n")
    expect(page.locator(".utterance")).to_have_text(
        ["Assistant: Hello", f"User: {HOTEL_UTTERANCE}"]
    )
    edit_button = page.get_by_label("Edit hotel-area")
    edit_button.press("Enter")
    expect(page.locator('#known-values option[value="east"]')).to_be_attached()
    page.keyboard.type("east\n")
    expect_values(page, "hotel-area").to_have_text("east")
    expect(get_row(page, "hotel-area").locator(".source")).to_have_text("edit")
    expect(edit_button).to_be_focused()

    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(get_row(page, "hotel-area")).to_contain_text("cleared")
    for expected in (["east"], ["north"], []):
        page.press("#undo", "Enter")
        expect_values(page, "hotel-area").to_have_text(expected)
    expect(page.locator("#welcome")).to_be_visible()
    expect(page.locator("#undo")).to_be_disabled()


def test_a_corrected_dialogue_survives_a_reload_and_downloads_as_a_corpus(page, tmp_path):
    send_turn(page, HOTEL_UTTERANCE)
    send_turn(page, FOOD_UTTERANCE, system="Anything else?")
    page.click("#turn-1")
    expect(get_row(page, "restaurant-food")).to_have_count(0)
    edit_slot(page, "hotel-name", "Café Zoë")
    expect_values(page, "hotel-name").to_have_text("Café Zoë")
    page.reload()
    expect(page.locator("#state-title")).to_have_text("State after turn 2")
    page.click("#restart")
    expect(page.locator("#welcome")).to_be_visible()
    page.click("#undo")
    expect_values(page, "restaurant-food").to_have_text(re.compile("italian", re.I))

    [dialogue] = read_corpus(download_file(page, "#download", tmp_path), find_artifact().schema)
    first, second = dialogue.turns
    assert (first.user, second.system, second.user) == (
        HOTEL_UTTERANCE,
        "Anything else?",
        FOOD_UTTERANCE,
    )
    assert first.state["hotel-name"] == second.state["hotel-name"] == "Café Zoë"
    assert "restaurant-food" in second.state.keys() - first.state.keys()


def test_errors_show_their_detail_and_lose_nothing(page, service):
    with page.expect_response("**/turns") as turn_response:
        send_turn(page, HOTEL_UTTERANCE)
    with page.expect_response("**/state") as error_response:
        edit_slot(page, "train-leaveat", "teatime")
    expect(page.locator("#editor-error")).to_have_text(error_response.value.json()["detail"])
    page.keyboard.press("Escape")

    page.fill("#user", "a" * 4001)
    with page.expect_response("**/turns") as error_response:
        page.keyboard.press("Enter")
    expect(page.locator("#error")).to_have_text(error_response.value.json()["detail"])
    expect(page.locator("#user")).to_have_value("a" * 4001)

    def drop_response(route):
        route.fetch()
        route.abort()

    page.route("**/turns", drop_response, times=1)
    page.fill("#user", FOOD_UTTERANCE)
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("did not answer")
    with page.expect_response(
        lambda r: r.ok and FOOD_UTTERANCE in (r.request.post_data or "")
    ) as retry_response:
        page.keyboard.press("Enter")
    assert retry_response.value.json()["turn"] == 2
    expect(page.locator("#user")).to_have_value("")
    abandoned = f"/sessions/{turn_response.value.json()['session_id']}"
    wait_until(
        lambda: service.http.get(abandoned).status_code == 404, "deletion of the old session"
    )

    # As if the session had expired.
    service.http.delete(f"/sessions/{retry_response.value.json()['session_id']}")
    send_turn(page, "Thank you.")
    expect(page.locator("#state-title")).to_have_text("State after turn 3")
    expect_values(page, "hotel-area").to_have_text("north")
    expect(page.locator("#error")).to_be_hidden()


def test_markup_and_shell_syntax_stay_text(page, service, tmp_path):
    text = """<b id="bold">it's</b> &amp; $(touch a) `touch b` \\' ; touch c # \u202e\x9b 🙂"""
    send_turn(page, text, system=text)
    edit_slot(page, "hotel-name", text)
    expect_values(page, "hotel-name").to_have_text(text)
    assert page.locator(".utterance bdi").all_text_contents() == [text, text]
    expect(page.locator("#bold")).to_have_count(0)

    command = copy_curl(page, 1)
    assert command.replace("\n", "").isprintable()
    session = run_shell(command, tmp_path)["session_id"]
    turn, _ = service.http.get(f"/sessions/{session}/turns").json()["turns"]
    assert turn["user"] == turn["system"] == text
    assert list(tmp_path.iterdir()) == []


def test_examples_play_to_the_end_and_one_undo_restores_the_typed_dialogue(page):
    examples = json.loads((STATIC / "examples.json").read_bytes())["examples"]
    slots = find_artifact().schema.by_name.keys()
    matching_examples = [each for each in examples if "-" in each["slots"][0]]
    assert all(slots >= set(each["slots"]) for each in matching_examples)
    buttons = page.locator("#examples button")
    expect(buttons).to_have_text([each["title"] for each in matching_examples])
    send_turn(page, FOOD_UTTERANCE)
    buttons.first.click()
    expect(page.locator(".utterance.user bdi")).to_have_text(
        [t["user"] for t in matching_examples[0]["turns"]]
    )
    expect_values(page, "train-day").to_have_text("friday", ignore_case=True)

    page.reload()
    page.click("#undo")
    expect(page.locator(".utterance.user bdi")).to_have_text([FOOD_UTTERANCE])


def test_two_models_side_by_side_on_a_dark_phone(page):
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light

    send_turn(page, HOTEL_UTTERANCE)
    page.get_by_label("Compare with").select_option("duplicate")
    expect_values(page, "hotel-area").to_have_text(["north", "north"])
    send_turn(page, FOOD_UTTERANCE)
    expect_values(page, "restaurant-food").to_have_count(2)
    expect(page.locator("#agreement")).to_have_text("The states agree")
    edit_slot(page, "hotel-area", "west")
    expect_values(page, "hotel-area").to_have_text(["west", "north"])
    expect(page.locator("#agreement")).to_have_text("1 slot differs")
    edit_slot(page, "hotel-name", "w" * 200)
    expect_values(page, "hotel-name").to_have_text("w" * 200)
    assert has_no_horizontal_overflow(page)

    page.select_option("#model", "duplicate")
    expect(page.locator("#comparison-model")).to_have_value("multiwoz-hyst")
    expect_values(page, "hotel-area").to_have_text(["west", "north"])
    page.select_option("#comparison-model", "no-domains")
    expect(get_row(page, "hotel-area")).to_contain_text("no such slot")
    expect_values(page, "hotel_area").to_have_text("north")


def test_hyst_and_glad_side_by_side_differ_on_a_new_name(page):
    page.get_by_label("Compare with").select_option("multiwoz-glad")
    send_turn(page, FOOD_UTTERANCE)
    expect_values(page, "restaurant-food").to_have_text(["italian", "italian"])
    expect(get_row(page, "restaurant-food")).to_contain_text("glad", ignore_case=True)
    send_turn(page, "I also need a train to Port Talbot.")
    expect(get_row(page, "train-destination").get_by_text("Port Talbot").first).to_be_visible()
    expect(page.locator("#agreement")).to_contain_text("differ")


def test_a_model_with_200_slots_and_no_domains(page):
    # The slots are added to the response only, so that no artifact is needed.
    def add_slots(route):
        listing = route.fetch().json()
        slots = next(m for m in listing["models"] if m["name"] == "no-domains")["slots"]
        names = ["constructor", "<u>"] + [f"extra_{n}" for n in range(198 - len(slots))]
        slots += [{"name": name, "description": "", "type": "text"} for name in names]
        route.fulfill(json=listing)

    page.route("**/models", add_slots)
    page.reload()
    select_model(page, "no-domains")
    expect(page.locator("#unset-slots button")).to_have_count(200)
    expect(page.locator("#examples")).to_be_hidden()
    page.fill("#filter", "<U")
    expect(page.locator("#unset-slots button")).to_have_text(["<u>"])
    page.fill("#filter", "train day")
    edit_slot(page, "train_day", "monday")
    expect(page.locator(".utterance.user")).to_contain_text("silence")
    send_turn(page, HOTEL_UTTERANCE)
    expect(page.get_by_role("table", name="slots")).to_contain_text(re.compile("monday.*north"))


def test_a_key_is_asked_for_and_never_copied_or_stored(page, start_server, tmp_path):
    key = "a-key-that-only-this-test-knows"
    keyed_service = start_server("--model", "multiwoz-hyst", env={"HYST_API_KEYS": key})
    page.goto(keyed_service.url)
    page.press("#key", "Escape")
    expect(page.locator("#start-error")).to_contain_text("needs an API key")
    page.click("#retry")
    page.fill("#key", "wrong 鍵")
    page.keyboard.press("Enter")
    expect(page.locator("#key-error")).to_contain_text("Unknown API key")
    page.fill("#key", f" {key} ")
    page.keyboard.press("Enter")
    select_model(page, "multiwoz-hyst")
    send_turn(page, HOTEL_UTTERANCE)
    expect_values(page, "hotel-area").to_have_text("north")
    expect(page.get_by_label("Compare with")).to_be_hidden()

    command = copy_curl(page, 1)
    stored = page.evaluate("JSON.stringify([sessionStorage, localStorage, document.cookie])")
    assert key not in command + stored + page.url + page.content()
    assert run_shell(command, tmp_path, HYST_API_KEY=key)["state"]["hotel-area"] == "north"
