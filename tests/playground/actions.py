"""User actions and locators for the playground's tests."""

import json
import re
import subprocess

from playwright.sync_api import expect

from hyst_testing.servers import create_environment

HOTEL_UTTERANCE = "I need a hotel in the north."
FOOD_UTTERANCE = "I am looking for a restaurant that serves Italian food."


def send_turn(page, user, system=""):
    page.fill("#system", system)
    page.fill("#user", user)
    page.keyboard.press("Enter")
    expect(page.locator("#user")).to_have_value("")


def get_row(page, slot):
    return page.locator(f'tr[data-slot="{slot}"]')


def expect_values(page, slot):
    return expect(get_row(page, slot).locator(".value"))


def edit_slot(page, slot, value):
    page.get_by_label(re.compile(f"^(Edit|Set) {slot}$")).click()
    page.fill("#value", value)
    page.keyboard.press("Enter")


def copy_curl(page, turn):
    page.click(f"#curl-{turn}")
    expect(page.locator("#copied")).to_have_text("Copied to the clipboard.")
    page.keyboard.press("Escape")
    return page.evaluate("navigator.clipboard.readText()")


def run_shell(command, directory, **variables):
    env = create_environment(no_proxy="*", **variables)
    process = subprocess.run(["sh", "-c", command], cwd=directory, env=env, capture_output=True)
    return json.loads(process.stdout)


def has_no_horizontal_overflow(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def wait_until_idle(page):
    page.wait_for_selector('main[aria-busy="false"]')


def select_model(page, title):
    page.select_option("#model", label=title)
    wait_until_idle(page)


def download_file(page, button_selector, directory):
    with page.expect_download() as download:
        page.click(button_selector)
    path = directory / download.value.suggested_filename
    download.value.save_as(path)
    return path
