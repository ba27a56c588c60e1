import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    assert chromium, "CI must install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, address):
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    expect(page.locator("#check-summary")).to_contain_text("checked")
    yield page
    page.close()
    assert not errors
    assert all(url.removeprefix("blob:").startswith(address) for url in requests)


def test_it_opens_on_one_mistake_which_typing_mends(page):
    wrong = page.locator(".finding.refuted")
    expect(wrong).to_have_count(1)
    expect(wrong.locator(".verdict")).to_have_text("✗ refuted")
    expect(wrong.locator(".highlight")).to_be_visible()
    expect(wrong).to_contain_text("counterexample")

    page.get_by_label("Hints only").check()
    expect(wrong).to_contain_text("check the constant factors")
    assert "counterexample" not in page.content() and "should be" not in page.content()

    text = page.input_value("#text")
    page.fill("#text", text.replace(r"+ \lambda w" "\n", r"+ 2 \lambda w" "\n").replace(r"\lambda I", r"2 \lambda I"))
    expect(page.locator("#check-summary")).to_have_text("checked 4 of 4 steps: 4 proved")


def test_every_example_says_what_its_name_promises(page):
    expected = {
        "The normal equations": "5 steps: 5 proved",
        "A missing assumption": "1 step: 1 refuted",
        "Shapes that do not fit": "1 step: 1 ill-formed",
        "Logistic regression": "2 steps: 2 proved",
        "NumPy style": "1 step: 1 proved",
    }
    for name, summary in expected.items():
        page.select_option("#check-example", name)
        expect(page.locator("#check-summary")).to_contain_text(summary)


def test_a_reload_a_link_and_the_back_button_lose_nothing(page, browser):
    typed = "∇_x (xᵀAx) = 2Ax\n\n50% & #1 + <img src=x onerror=alert(1)> = = x"
    page.fill("#text", typed)
    page.fill("#let", "A symmetric")
    page.reload()
    other = browser.new_page()
    other.goto(page.url)
    page.select_option("#check-example", "NumPy style")
    page.go_back()
    for restored in (page, other):
        expect(restored.locator("#text")).to_have_value(typed)
        expect(restored.locator(".finding.proved")).to_have_count(1)
        expect(restored.locator("img")).to_have_count(0)
    other.close()


def test_a_shape_is_corrected_by_keyboard(page):
    page.fill("#let", "")
    page.fill("#text", "tr(A^T) = tr(A)")
    expect(page.locator("#check-summary")).to_contain_text("1 step:")
    page.locator("#shapes button").first.press("Enter")
    page.keyboard.type("R^(p x q)")
    expect(page.locator("#let")).to_have_value("A in R^(p x q)")
    expect(page.locator("#check-summary")).to_contain_text("1 ill-formed")


def test_a_late_answer_does_not_replace_a_newer_one(page):
    held = []
    page.route("**/api/check", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/check"):
        page.fill("#text", "AB = BA")
    page.fill("#text", "(AB)^T = B^T A^T")
    expect(page.locator("#check-summary")).to_have_text("checked 1 of 1 step: 1 proved")
    held[0].fulfill(json={"summary": "stale", "html": "", "shapes": []})
    page.evaluate("fetch('icon.svg').then(response => response.text())")
    expect(page.locator("#check-summary")).to_have_text("checked 1 of 1 step: 1 proved")


def test_opening_a_file(page):
    def choose(name, content):
        page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})

    choose("hw.md", b"\xef\xbb\xbf# One\r\n\r\n$$(AB)^T = B^T A^T$$\r\n")
    expect(page.locator("#check-summary")).to_have_text("checked 1 of 1 step: 1 proved")
    assert page.input_value("#let") == ""
    page.fill("#let", "x > 0")
    for encoding, power in (("cp1252", "²"), ("utf-16", "³")):
        choose("hw.txt", f"(AB)^T = B^T A^T\nx{power} = x{power}".encode(encoding))
        expect(page.locator("#text")).to_have_value(f"(AB)^T = B^T A^T\nx{power} = x{power}")
    assert page.input_value("#let") == "x > 0"
    choose("hw.pdf", b"%PDF-1.7")
    expect(page.locator("#check-summary")).to_contain_text("Open the source")
    assert "(AB)^T" in page.input_value("#text")


def test_stepping_through_a_derivation_and_downloading_it(page):
    page.locator("#check-tab").press("ArrowRight")
    steps = page.locator("#steps .finding:visible")
    expect(steps).to_have_count(1)
    page.locator("#next").press("Enter")
    page.keyboard.press("ArrowRight")
    expect(steps).to_have_count(3)
    page.click("#all")
    expect(page.locator("#steps .finding[hidden]")).to_have_count(0)
    for name, content in {"Beamer": r"\begin{frame}", "NumPy code": "def "}.items():
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        assert content in download.value.path().read_text(encoding="utf-8")


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.click("#derive-tab")
    expect(page.locator("#derive-summary")).to_contain_text("Step 1")
    page.click("#all")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
