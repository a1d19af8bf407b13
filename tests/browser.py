"""A report as a phone's browser shows it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

BROKEN_IMAGES = "[...document.images].filter((image) => !image.naturalWidth).length"
# Of all columns of numbers, the one with the most different values.
RICHEST_COLUMN = """() => {
  const values = (th) => [...th.closest("table").tBodies[0].rows]
    .map((row) => row.cells[th.cellIndex].dataset.value).filter(Boolean).map(Number);
  const headings = [...document.querySelectorAll("th.number")];
  const heading = headings.sort((a, b) => new Set(values(b)).size - new Set(values(a)).size)[0];
  heading.id = "chosen";
  window.chosenValues = () => values(heading);
}"""


def check_page(path):
    """Call it last: without Chromium it skips the rest of the test."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the build works; the page's checks need Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("dispatchEvent(new Event('beforeprint'))")  # opens every table
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.evaluate("document.images.length") > 0
        assert page.evaluate(BROKEN_IMAGES) == 0

        page.evaluate(RICHEST_COLUMN)
        before = page.evaluate("chosenValues()")
        assert len(set(before)) > 1
        for descending in (False, True):
            page.click("#chosen button")
            assert page.evaluate("chosenValues()") == sorted(before, reverse=descending)

        with page.expect_download() as started:
            page.click("a[data-table=ingest]")
        assert started.value.path().read_bytes() == (path.parent / "tables/ingest.csv").read_bytes()
        assert problems == []
        assert len([url for url in requests if not url.startswith("data:")]) == 1
