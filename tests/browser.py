"""Pages as a browser shows them."""

import base64
import contextlib
import csv
import html
import io
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import numbers

PHONE, DESKTOP = 360, 1440
OPEN_ALL = """() => {
  dispatchEvent(new Event("beforeprint"));
  dispatchEvent(new Event("resize"));
}"""
BROKEN_IMAGES = "[...document.images].filter((image) => !image.naturalWidth).length"
CUT_NUMBERS = """[...document.querySelectorAll("td.number")].filter((cell) =>
  cell.getBoundingClientRect().right > cell.closest(".scroll").getBoundingClientRect().right + 1
  || cell.scrollWidth > cell.clientWidth + 1).map((cell) => cell.textContent)"""
FINDINGS = """[...document.querySelectorAll("#findings li")].map((item) => {
  const target = document.querySelector(item.querySelector("a").hash);
  const texts = target.querySelectorAll("h4, figcaption, summary, th, td");
  return [item.querySelector(".sentence").textContent, target.querySelector("img")?.src,
    [...texts].map((each) => each.textContent).join(" "), target.querySelectorAll("mark").length];
})"""
LISTINGS = """[...document.querySelectorAll(".listing")].map((listing) => [
  listing.querySelector(".download a").href,
  [...listing.querySelectorAll("th")].map((heading) => heading.textContent),
  [...listing.querySelector("tbody").rows]
    .map((row) => [...row.cells].map((cell) => cell.textContent)),
])"""
# Of all columns of numbers, the one with the most different values.
RICHEST_COLUMN = """() => {
  const values = (th) => [...th.closest("table").tBodies[0].rows]
    .map((row) => row.cells[th.cellIndex].dataset.value).filter(Boolean).map(Number);
  const headings = [...document.querySelectorAll("th.number")];
  const heading = headings.sort((a, b) => new Set(values(b)).size - new Set(values(a)).size)[0];
  heading.id = "chosen";
  window.chosenValues = () => values(heading);
}"""


@contextlib.contextmanager
def opened(path):
    """The page at a phone's width, which must load nothing and log nothing."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the build works; the page's checks need Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": PHONE, "height": 800})
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        page.evaluate(OPEN_ALL)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
        assert page.evaluate(CUT_NUMBERS) == []
        assert len([url for url in requests if not url.startswith("data:")]) == 1
        check_downloads(page)
        yield page
        assert problems == []


def check_page(path):
    """Call it last: without Chromium it skips the rest of the test."""
    with opened(path) as page:
        assert page.evaluate("document.images.length") > 0
        assert page.evaluate(BROKEN_IMAGES) == 0
        check_evidence(page)
        page.set_viewport_size({"width": DESKTOP, "height": 900})
        page.evaluate(OPEN_ALL)
        assert page.locator(".cards").count() == 0
        check_sorting(page)
        check_filter(page)
        assert page.is_visible("nav details a >> nth=0")


def content(url):
    return base64.b64decode(url.partition(",")[2]).decode()


def check_evidence(page):
    findings = page.evaluate(FINDINGS)
    assert findings
    for sentence, image, text, marks in findings:
        drawn = re.findall(r">([^<]+)</text>", content(image)) if image else []
        assert numbers(sentence) <= numbers(" ".join([text, *map(html.unescape, drawn)])), sentence
        assert image or marks or not numbers(sentence), sentence


def check_downloads(page):
    for url, headings, rows in page.evaluate(LISTINGS):
        header, *records = csv.reader(io.StringIO(content(url), newline=""))
        starts = [at for at, name in enumerate(header) if not name.endswith((": from", ": to"))]
        assert [header[at].removeprefix("'") for at in starts] == headings
        for row, record in zip(rows, records, strict=True):
            for text, start, end in zip(row, starts, [*starts[1:], None], strict=True):
                assert shows(text, (record or [""])[start:end]), (headings, row, record)


def shows(text, fields):
    """Whether a cell's text is these fields of a download, rounded."""
    if text in (fields[0], fields[0].removeprefix("'")):
        return True
    if not fields[0] or fields[0] in ("true", "false"):
        return text == {"": "–", "true": "yes", "false": "no"}[fields[0]]
    if text.startswith("<"):
        return float(fields[0]) < float(text[1:])
    written = re.findall(r"[−-]?\d[\d,:]*(?:\.\d+)?(?:e[+−-]\d+)?", text)
    values = [float(field) for field in fields if field]
    pairs = list(zip(written, set(values) if len(written) == 1 else values, strict=True))
    # Shares are shown in hundredths.
    return any(all(rounds(value * scale, each) for each, value in pairs) for scale in (1, 100))


def rounds(value, written):
    digits, _, exponent = written.replace("−", "-").replace(",", "").partition("e")
    parts = reversed(digits.lstrip("-").split(":"))
    size = sum(float(part) * 60**place for place, part in enumerate(parts))
    whole, _, decimals = digits.partition(".")
    place = -len(decimals) if decimals else len(whole) - len(whole.rstrip("0"))
    shown = (-size if digits.startswith("-") else size) * 10.0 ** int(exponent or 0)
    return abs(shown - value) <= 0.501 * 10.0 ** (place + int(exponent or 0))


def check_sorting(page):
    page.evaluate(RICHEST_COLUMN)
    before = page.evaluate("chosenValues()")
    assert len(set(before)) > 1
    for descending in (False, True):
        page.click("#chosen button")
        assert page.evaluate("chosenValues()") == sorted(before, reverse=descending)


def check_filter(page):
    for listing in page.locator(".listing:has(input)").all()[:1]:
        rows = listing.locator("tbody tr").count()
        assert listing.locator("output").text_content() == f"{rows:,} of {rows:,} rows"
        listing.locator("input").fill("no row says this")
        assert listing.locator("tbody tr:visible").count() == 0
        listing.locator("input").fill(listing.locator("td").first.text_content())
        left = listing.locator("tbody tr:visible").count()
        assert left and listing.locator("output").text_content() == f"{left:,} of {rows:,} rows"
