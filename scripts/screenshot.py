"""Retake docs/playground.png on the first starter schema: `python scripts/screenshot.py`."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from hyst_testing.servers import Service

OUTPUT_PATH = Path(__file__).resolve().parent.parent / "docs" / "playground.png"
EXAMPLE_TITLE = "A birthday cake"
WIDTH, MIN_HEIGHT = 1360, 640


def capture_screenshot(page: Page) -> None:
    page.get_by_role("button", name=EXAMPLE_TITLE).click()
    page.wait_for_selector('main[aria-busy="false"] #transcript li')
    if error := page.text_content("#error"):
        sys.exit(error)
    # The heights of the dialogue and the state depend on the model's predictions.
    overflow_heights = page.locator("#transcript-viewport, .pane-body").evaluate_all(
        "panes => panes.map(pane => pane.scrollHeight - pane.clientHeight)"
    )
    page.set_viewport_size({"width": WIDTH, "height": MIN_HEIGHT + max(overflow_heights)})
    page.screenshot(path=OUTPUT_PATH)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Put chromium on the PATH.")
    with (
        tempfile.TemporaryDirectory() as data_directory,
        Service(data_directory) as service,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": WIDTH, "height": MIN_HEIGHT},
            device_scale_factor=1.5,
            reduced_motion="reduce",
        )
        page.goto(service.url)
        capture_screenshot(page)
    print(f"Wrote {OUTPUT_PATH}")


if __name__ == "__main__":
    main()
