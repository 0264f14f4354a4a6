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
    answer = f"The **Audio** recorder: ![x](https://example.com/x) [y](https://example.com) </noscript>{HOSTILE}"
    world.append("A", f"{answer}\n\n```\n{'wide ' * 90}\n```", "assistant_message")
    world.run("improve", "add", "lesson", "--title", "Migrate", "--mistake", "old schema", "--prevention", "run make")
    for line in (
        "/reg dec store cents --propose",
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
    assert page.locator(".decision > p").all_text_contents() == [HOSTILE, "use cookies", "use JWT"]
    assert page.locator(".track u").count() == 1
    assert page.locator("section").first.locator("kbd").all_text_contents() == [
        "thread-cfm do c#1",
        "thread-cfm cnl c#1",
    ]
    assert page.locator("#lessons dt").all_text_contents() == ["Mistake", "Prevention"]

    def filtered(typed):
        page.fill("#filter", typed)
        page.evaluate("narrow()")
        return page.locator(".item:visible").count(), page.locator("mark:visible").all_text_contents()

    assert filtered("jwt") == (1, ["JWT"]) and "tool" in page.inner_text("#coverage")
    assert filtered("superseded") == filtered("prevention") == filtered('"recorder audio"') == (0, [])
    assert filtered("recorder audio") == (1, ["Audio", "recorder"])
    page.click(".excerpt")
    assert page.locator(".inside strong mark").last.text_content() == "Audio"
    assert (page.locator("main img, main a[href^=http]").count(), complaints) == (0, [])
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
