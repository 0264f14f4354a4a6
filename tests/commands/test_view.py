import os
import shutil

import pytest

sync_playwright = pytest.importorskip("playwright.sync_api").sync_playwright

HOSTILE = "</p><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


@pytest.fixture
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"], env=dict(os.environ))


def test_the_page_shows_shared_memory_as_text_filters_it_and_fetches_nothing(world, browser):
    world.append("A", f"fix the importer {HOSTILE}")
    world.append("A", "the summary", "compact_checkpoint")
    for line in (
        "/reg dec use JWT",
        "/reg dec use cookies --supersedes 1",
        f"/reg dec {HOSTILE}",
        "/reg gol ship it",
        "/iso",
        "/reg dec bluefalcon",
    ):
        world.slash(line, "A")
    path = world.folder / "page.html"
    world.run("thread", "view", "--output", path, "--session", "A")
    assert "bluefalcon" not in path.read_text(encoding="utf-8")

    page, requests, complaints = browser.new_page(color_scheme="light"), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert (requests, complaints, page.title()) == ([path.as_uri()], [], "project: thread memory")
    assert page.locator(".chain .box p").all_text_contents() == [HOSTILE, "use JWT", "use cookies"]
    assert page.locator(".edge").count() == page.locator(".track u").count() == 1

    page.fill("#filter", "jwt")
    assert page.locator(".item:visible").count() == 1
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
