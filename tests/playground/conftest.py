import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from hyst_models.artifacts.artifact import METADATA, ROUTES, SCHEMA, find_artifact, write_artifact
from hyst_testing.servers import TIMEOUT_SECONDS, Service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """Offers the bundled model, a `duplicate` of it, GLAD, and `no-domains`."""
    directory = tmp_path_factory.mktemp("playground")
    bundled = find_artifact()
    duplicate = shutil.copytree(bundled.directory, directory / "duplicate")
    (duplicate / METADATA).write_text(
        bundled.metadata.model_copy(update={"name": "duplicate"}).model_dump_json()
    )

    files = {name: bundled.read(name) for name in bundled.metadata.checksums}
    for slot in bundled.schema.by_name:
        for name in (SCHEMA, ROUTES):
            quoted_name = json.dumps(slot).encode()
            files[name] = files[name].replace(quoted_name, quoted_name.replace(b"-", b"_"))
    renamed = write_artifact(
        directory / "no-domains", files, name="no-domains", backend=bundled.metadata.backend
    )

    models = [bundled.directory, duplicate, "multiwoz-glad", renamed.directory]
    with Service(directory, *(f"--model={model}" for model in models)) as started:
        yield started


# Module scope, because Playwright's event loop would conflict with later async tests.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on the PATH. See the README."
    expect.set_options(timeout=TIMEOUT_SECONDS * 250)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all the tests, since a new one costs more than most of them."""
    context = browser.new_context(
        reduced_motion="reduce",
        timezone_id="Pacific/Marquesas",
        permissions=["clipboard-read", "clipboard-write"],
    )
    return context.new_page()


@pytest.fixture
def blank_page(tab, service):
    """The shared tab. A script error or a Content-Security-Policy violation fails the test."""
    errors = []
    listeners = {
        "pageerror": lambda error: errors.append(error),
        "console": lambda line: (
            line.type == "error"
            and not line.text.startswith("Failed to load resource")
            and errors.append(line.text)
        ),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1100, "height": 700})
    tab.emulate_media(color_scheme="light")
    # A document of the same origin with no scripts, so that nothing writes after the clearing.
    tab.goto(f"{service.url}/playground/icon.svg")
    tab.evaluate("sessionStorage.clear(), localStorage.clear()")
    yield tab
    tab.unroute_all()
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []


@pytest.fixture
def starter_page(blank_page, service):
    """The playground as it first opens."""
    blank_page.goto(service.url)
    expect(blank_page.locator("#user")).to_be_focused()
    return blank_page


@pytest.fixture
def page(blank_page, service):
    """An empty dialogue with the bundled MultiWOZ model, saved as hyst 0.2 saved it."""
    saved = {"format": 1, "script": {"id": "a", "steps": []}, "models": ["multiwoz-hyst"]}
    blank_page.evaluate("saved => sessionStorage['hyst-playground'] = saved", json.dumps(saved))
    blank_page.goto(service.url)
    expect(blank_page.locator("#user")).to_be_focused()
    return blank_page
