"""Undo, reload, evidence, corrections and downloads in headless Chromium."""

import pytest
from playwright.sync_api import expect

from hyst_models.corpus.io import read_corpus
from playground.actions import (
    FOOD_UTTERANCE,
    HOTEL_UTTERANCE,
    copy_curl,
    download_file,
    edit_slot,
    expect_values,
    get_row,
    run_shell,
    send_turn,
)


def test_undo_after_a_reload_reverts_the_last_correction(page):
    send_turn(page, HOTEL_UTTERANCE)
    send_turn(page, FOOD_UTTERANCE)
    edit_slot(page, "hotel-area", "west")
    expect_values(page, "hotel-area").to_have_text("west")
    page.reload()
    page.click("#undo")
    expect_values(page, "hotel-area").to_have_text("north")
    expect(page.locator("#transcript li")).to_have_count(2)


@pytest.mark.parametrize("button_selector", ["#retry", "#skip-restore"])
def test_a_503_during_a_reload_keeps_the_saved_dialogue(page, button_selector):
    send_turn(page, HOTEL_UTTERANCE)
    page.route(
        "**/turns", lambda route: route.fulfill(status=503, json={"detail": "Busy"}), times=1
    )
    page.reload()
    expect(page.locator("#start-error")).to_have_text("Busy")
    expect(page.locator("#user")).to_be_hidden()
    page.click(button_selector)
    send_turn(page, FOOD_UTTERANCE)
    page.reload()
    utterances = expect(page.locator(".utterance bdi"))
    if button_selector == "#retry":
        utterances.to_have_text([HOTEL_UTTERANCE, FOOD_UTTERANCE])
    else:
        utterances.to_have_text([FOOD_UTTERANCE])
        page.click("#undo", click_count=2)
        utterances.to_have_text([HOTEL_UTTERANCE])


def test_evidence_is_highlighted_at_its_code_point_offsets(page):
    send_turn(page, "🙂🙂 I want to book a 4 star hotel for 4 nights")
    get_following_text = "mark => mark.textContent + mark.nextSibling.textContent"
    for slot, expected in {"hotel-stars": "4 star", "hotel-bookstay": "4 nights"}.items():
        assert (
            page.locator(f'mark[title="{slot}"]').evaluate(get_following_text).startswith(expected)
        )


def test_curl_after_undo_returns_the_displayed_state(page, tmp_path):
    send_turn(page, HOTEL_UTTERANCE)
    edit_slot(page, "hotel-area", "west")
    expect(page.locator("#editor")).to_be_hidden()
    send_turn(page, FOOD_UTTERANCE)
    assert run_shell(copy_curl(page, 2), tmp_path)["state"]["restaurant-food"] == "italian"
    page.click("#undo")
    send_turn(page, "Thank you.")
    belief = run_shell(copy_curl(page, 2), tmp_path)
    assert (belief["turn"], belief["state"]) == (2, {"hotel-area": "west"})


@pytest.mark.parametrize(("turn_number", "expected"), [(None, "west"), ("2", "north")])
def test_a_correction_applies_from_the_turn_that_set_the_value(
    page, tmp_path, turn_number, expected
):
    send_turn(page, HOTEL_UTTERANCE)
    send_turn(page, FOOD_UTTERANCE)
    expect(get_row(page, "hotel-area")).to_contain_text("set on turn 1")
    page.get_by_label("Edit hotel-area").click()
    if turn_number:
        page.select_option("#edit-turn", turn_number)
    page.fill("#value", "west")
    page.press("#value", "Enter")
    expect_values(page, "hotel-area").to_have_text("west")
    [dialogue] = read_corpus(download_file(page, "#download", tmp_path))
    assert [turn.state["hotel-area"] for turn in dialogue.turns] == [expected, "west"]


def test_a_download_has_each_dialogue_once_under_a_new_id(page, tmp_path):
    send_turn(page, HOTEL_UTTERANCE)
    [original] = read_corpus(download_file(page, "#download", tmp_path))
    edit_slot(page, "hotel-area", "west")
    expect_values(page, "hotel-area").to_have_text("west")
    [corrected] = read_corpus(download_file(page, "#download", tmp_path))
    page.click("#undo", click_count=2)
    send_turn(page, FOOD_UTTERANCE)
    page.reload()
    first, second = read_corpus(download_file(page, "#download", tmp_path))
    assert first == corrected
    assert (first.turns[0].state["hotel-area"], second.turns[0].user) == ("west", FOOD_UTTERANCE)
    assert len({original.id, first.id, second.id}) == 3


@pytest.mark.parametrize("method", ["button", "escape"])
def test_cancel_during_a_slow_save_discards_the_edit(page, method):
    send_turn(page, HOTEL_UTTERANCE)
    pending_routes = []
    page.route("**/state", lambda route: pending_routes.append(route))
    with page.expect_request("**/state"):
        edit_slot(page, "hotel-area", "west")
    if method == "button":
        page.click("#cancel-edit")
    else:
        page.keyboard.press("Escape")
    expect(page.locator("#editor")).to_be_hidden()
    pending_routes[0].continue_()
    send_turn(page, "Thank you.")
    expect(page.locator("#state-title")).to_have_text("State after turn 2")
    expect_values(page, "hotel-area").to_have_text("north")
