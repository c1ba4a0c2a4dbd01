"""The schema editor in headless Chromium. States are set by edits, not by the base model."""

import json
import shlex
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from hyst.playground import STATIC
from hyst_models.corpus.io import read_corpus
from hyst_models.schema_file import read_schema
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_testing.servers import HYST, wait_until
from playground.actions import (
    download_file,
    edit_slot,
    expect_values,
    get_row,
    run_shell,
    select_model,
    send_turn,
    wait_until_idle,
)

SCHEMA = {
    "locale": "en-GB",
    "timezone": "Europe/London",
    "slots": [
        {"name": "check-in", "type": "date"},
        {"name": "extras", "multiple": True},
        {"name": "<b>guest</b>", "description": "<img src=x>"},
    ],
    "intents": [{"name": "<i>book</i>", "required": ["check-in", "extras"]}, {"name": "cancel"}],
}


def apply_schema(page, text):
    page.fill("#schema-text", text)
    page.press("#schema-text", "Control+Enter")
    wait_until_idle(page)


def list_stored_names(service):
    return {each["name"] for each in service.http.get("/models").json()["models"] if each["stored"]}


def test_starters_cover_every_type_and_the_page_opens_on_one(starter_page):
    page = starter_page
    expect(page.locator("#schema-text")).to_have_value((STATIC / "bakery.yaml").read_text())
    schemas = {path.stem: read_schema(path) for path in STATIC.glob("*.yaml")}
    assert {slot.type for each in schemas.values() for slot in each.slots} == set(SLOT_TYPES)
    example_counts = {"bakery": 2, "my-business": 0, "recording-studio": 1, "window-cleaner": 1}
    for title, schema in schemas.items():
        select_model(page, title)
        expect(page.locator("#unset-slots button")).to_have_text(list(schema.by_name))
        expect(page.locator("#examples button")).to_have_count(example_counts[title])


def test_a_configured_default_model_is_selected_first(page, service):
    def reverse_models(route):
        listing = route.fetch().json()
        listing["models"] = [each for each in reversed(listing["models"]) if not each["stored"]]
        route.fulfill(json=listing)

    page.route("**/models", reverse_models)
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(page.locator("#model")).to_have_value("no-domains")
    expect(page.locator("#schema")).to_be_hidden()


def test_corrected_labels_download_and_load_in_evaluate(starter_page, tmp_path):
    page = starter_page
    page.fill("#schema-text", json.dumps(SCHEMA))
    send_turn(page, "Hello")
    edit_slot(page, "extras", "cot|parking")
    expect(get_row(page, "extras").locator(".value .chip")).to_have_text(["cot", "parking"])
    for intent in ("cancel", "<i>book</i>"):
        page.select_option("#intent", intent)
        wait_until_idle(page)
    expect(page.locator("#missing button")).to_have_text(["check-in"])
    edit_slot(page, "check-in", "2027-03-04")
    expect(page.locator("#missing")).to_have_text("nothing")
    expect(page.get_by_label("Edit check-in")).to_have_text("check-in")
    for act in ("handoff", "repeat"):
        page.click(f"#act-{act}")
        wait_until_idle(page)
    expected_acts = page.locator('#acts [aria-pressed="true"]').all_text_contents()
    assert {"handoff", "repeat"} <= set(expected_acts)
    expect(page.locator("main img, #state option i")).to_have_count(0)
    page.reload()

    schema_path = download_file(page, "#download-schema", tmp_path)
    corpus_path = download_file(page, "#download", tmp_path)
    assert json.loads(schema_path.read_text()) == SCHEMA
    [dialogue] = read_corpus(corpus_path, read_schema(schema_path))
    [turn] = dialogue.turns
    assert (turn.intent, list(turn.acts)) == ("<i>book</i>", expected_acts)
    assert (turn.state["check-in"], turn.state["extras"]) == ("2027-03-04", "cot|parking")
    assert abs(turn.now - datetime.now(UTC)) < timedelta(hours=1)
    assert turn.now.utcoffset() == timedelta(hours=-9, minutes=-30)
    command = shlex.join([*HYST, "evaluate", str(corpus_path), f"--model={schema_path}", "--json"])
    assert run_shell(command, tmp_path)["intent_turns"] == 1


def test_a_corrected_intent_lasts_until_the_predicted_intent_changes(starter_page, tmp_path):
    page = starter_page
    tools = [
        {
            "name": name,
            "input_schema": {"properties": {"day": {"type": "string", "format": "date"}}},
        }
        for name in ("book", "move", "cancel")
    ]
    apply_schema(page, json.dumps({"locale": "en-GB", "timezone": "UTC", "tools": tools}))
    predictions = iter(["book", "book", "cancel"])

    def replace_intent(route):
        belief = route.fetch().json()
        route.fulfill(json=belief | {"intent": next(predictions), "intent_confidence": 0.5})

    page.route("**/turns", replace_intent)
    for _ in range(3):
        send_turn(page, "Hello")
    page.click("#turn-1")
    page.select_option("#intent", "move")
    wait_until_idle(page)
    [dialogue] = read_corpus(download_file(page, "#download", tmp_path))
    assert [turn.intent for turn in dialogue.turns] == ["move", "move", "cancel"]


def test_an_invalid_schema_shows_its_error_and_is_never_lost(starter_page):
    page = starter_page
    invalid_text = "slots:\n  - name: size\n   type: count\n"
    apply_schema(page, '{"slots": [{"name": "colour"}]}')
    apply_schema(page, invalid_text)
    page.get_by_role("button", name="Go to line 3").click()
    assert (
        page.locator("#schema-text").evaluate(
            "t => t.value.slice(t.selectionStart, t.selectionEnd)"
        )
        == "   type: count"
    )
    page.reload()
    expect(page.locator("#schema-error")).to_contain_text("line 3")
    expect(page.locator("#unset-slots button")).to_have_text(["colour"])

    select_model(page, "window-cleaner")
    expect(page.locator("#schema-error")).to_be_hidden()
    select_model(page, "bakery")
    page.click("#reset-schema")
    expect(page.locator("#schema-status")).to_contain_text("Applied")
    page.get_by_role("button", name="Restore my edits").click()
    wait_until_idle(page)
    # As in a new tab.
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(page.locator("#schema-text")).to_have_value(invalid_text)


def test_leaving_the_editor_applies_the_schema_and_keeps_a_slow_click(starter_page):
    page = starter_page
    page.fill("#schema-text", "slots: [{name: flavour}]")
    page.get_by_label("Set flavour").click(delay=400)
    expect(page.locator("#editor")).to_be_visible()
    expect(page.locator("#unset-slots button")).to_have_text(["flavour"])


def test_an_edit_that_a_new_schema_rejects_is_kept(starter_page):
    page = starter_page
    apply_schema(page, "slots: [{name: size}]")
    edit_slot(page, "size", "large")
    expect_values(page, "size").to_have_text("large")
    apply_schema(page, "slots: [{name: size, type: count}]")
    expect(page.locator("#skipped-slots")).to_have_text("size")
    apply_schema(page, "slots: [{name: size, type: text}]")
    expect_values(page, "size").to_have_text("large")
    expect(page.locator("#skipped-edits")).to_be_hidden()


def test_temporary_models_are_bounded_and_other_models_are_untouched(starter_page, service):
    page = starter_page
    user_names = {"bakery", "hyst-playground-mine"}
    orphan_names = [f"hyst-playground-{index:013}-{'a' * 13}" for index in range(22)]
    for name in [*user_names, *orphan_names]:
        service.http.put(f"/models/{name}", json={"slots": [{"name": "own"}]}).raise_for_status()
    apply_schema(page, "slots: [{name: size}]")
    wait_until(lambda: len(list_stored_names(service) - user_names) <= 20, "deletion of orphans")
    with page.expect_response("**/turns") as response:
        send_turn(page, "Hello")
    active_name = response.value.json()["model"]["name"]

    # As if another tab had deleted it as one of the oldest.
    service.http.delete(f"/models/{active_name}")
    send_turn(page, "Thank you.")
    assert active_name in list_stored_names(service)
    page.goto(f"{service.url}/healthz")
    wait_until(lambda: active_name not in list_stored_names(service), "deletion on unload")
    for name in user_names:
        assert service.http.get(f"/models/{name}").json()["slots"][0]["name"] == "own"
    for name in list_stored_names(service):
        service.http.delete(f"/models/{name}")
