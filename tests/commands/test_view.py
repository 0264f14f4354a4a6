import json

import pytest

from core.commands.view import page
from core.commands.view.markup import markdown
from tests import browsers

HOSTILE = "</p><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox], ids=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as started:
        yield started


def written(world, session="terminal"):
    page.run(world.ctx(session), str(path := world.folder / "page.html"))
    return path


def filtered(browser, typed, selector=".session b"):
    browser.type("#filter", typed)
    browser.until(f"history.state.filter === {json.dumps(typed)}")
    return browser.texts(selector)


def is_in_view(browser, selector):
    box = browser.value(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
    covered = max(0, browser.value("document.querySelector('header').getBoundingClientRect().bottom"))
    return covered <= box["top"] < browser.value("innerHeight")


def work(world, session, title, day, *paths, answer="Done, as you asked."):
    world.append(session, title, "fact", meta={"name": "user_title"}, ts=f"2026-02-{day:02}T09:00:00.000Z")
    prompt = world.append(session, title, ts=f"2026-02-{day:02}T09:00:00.000Z")
    for path in paths:
        use = {"tool": "Write", "call": path, "ts": f"2026-02-{day:02}T09:10:00.000Z"}
        world.append(session, "", "tool_call", input={"file_path": path, "content": "x"}, **use)
        world.append(session, "ok", "tool_result", **use)
    if answer:
        world.append(session, answer, "assistant_message", ts=f"2026-02-{day:02}T09:30:00.000Z")
    return prompt


def test_the_page_shows_shared_memory_as_text_and_fetches_nothing(world, browser):
    world.append("A", f"fix the importer {HOSTILE}")
    world.append("A", "the summary", "compact_checkpoint")
    answer = f"The **Audio** recorder: ![x](https://example.com/x) [y](https://example.com) </noscript>{HOSTILE}"
    world.append("A", f"{answer}\n\n```\n{'wide ' * 90}\n```", "assistant_message")
    world.run("improve", "add", "lesson", "--title", "Migrate", "--mistake", "old schema", "--prevention", "run make")
    for line in ("dec store cents --propose", "dec use JWT", "dec use cookies --supersedes 1", f"dec {HOSTILE}"):
        world.slash(f"/reg {line}", "A")
    world.slash("/iso", "A")
    world.slash("/reg dec bluefalcon", "A")
    work(world, "A", "price bluefalcon", 28, "bluefalcon.md")
    path = written(world, "A")
    assert "bluefalcon" not in path.read_text(encoding="utf-8")

    browser.open(path)
    assert browser.texts(".decision > p") == [HOSTILE, "use cookies", "use JWT"]
    assert len(browser.texts(".track u")) == 1
    assert browser.texts("#waiting kbd") == ["thread-cfm do c#1", "thread-cfm cnl c#1"]
    assert browser.texts("#lessons dt") == ["Mistake", "Prevention"]
    assert filtered(browser, "jwt", "mark") == ["JWT"] and "tool" in browser.texts("#coverage")[0]
    assert filtered(browser, '"recorder audio"', ".item") == [] and browser.texts("#nothing")
    assert filtered(browser, "recorder audio", "mark") == ["Audio", "recorder"]
    browser.click(".excerpt")
    assert browser.texts(".inside strong mark")[-1] == "Audio"
    assert browser.texts("main img, main a[href^=http]") == []
    assert browser.value("[document.title, performance.getEntriesByType('resource')]") == ["project: thread memory", []]
    light = browser.value("getComputedStyle(document.body).backgroundColor")
    browser.click("#theme")
    assert browser.value("getComputedStyle(document.body).backgroundColor") != light


def test_the_filter_finds_whatever_the_page_shows(world, browser):
    said = r"It doesn't load `x` from __init__.py in C:\Users\me\.config, and 2*3*4 is too slow."
    work(world, "A", "mend the loader", 18, answer=said)
    work(world, "B", "rename the tables", 19, answer="")
    prompt = world.append("B", "and these too: " + "table " * 2000, ts="2026-02-19T09:05:00.000Z")
    browser.open(written(world))
    for typed in ("2026-02-19", "unanswered", prompt.typed_id, "“rename the”"):
        assert filtered(browser, typed) == ["rename the tables"], typed
    for typed in ("__init__.py", r"C:\Users\me\.config", "2*3*4", "doesn’t", '"load `x` from"'):
        assert filtered(browser, typed) == ["mend the loader"], typed


@pytest.mark.parametrize("said", ["__init__.py", r"C:\me\.config \* \_", "2*3*4", "2**3**4", "src/**/a/**/b", "~~/a~~"])
def test_signs_in_an_answer_are_not_taken_for_markdown(said):
    assert f"<strong>See</strong> {said}" in markdown(f"**See** {said}")


def test_a_table_loses_no_cell():
    assert "<td>2</td>" in markdown("| a | b |\n|---|---|\n| 1 | 2 |")
    assert "last" in markdown("| a | b |\n|---|---|\n| `x || y` | last |")


def test_a_proposal_names_what_it_would_replace_and_a_revoked_chain_stays(world, browser):
    for line in ("use npm", "use yarn --supersedes 1", "use MySQL", "use Postgres --supersedes 3 --propose", "a slip"):
        world.slash(f"/reg dec {line}")
    world.slash("/rev dec 2,4")
    browser.open(written(world))
    assert browser.texts("#waiting blockquote") == ["Would replace dec-3 (active)use MySQL"]
    assert browser.texts(".decision > p") == ["use MySQL", "use yarn", "use npm"]
    assert browser.texts(".decision .badge")[1] == "revoked"


def test_filtering_shows_the_first_match_and_back_restores_box_and_list_alike(world, browser):
    for day in range(1, 29):
        work(world, f"S{day}", f"task {day} on the {'odd' if day % 2 else 'even'} side", day)
    browser.open(written(world))
    browser.value("scrollTo(0, document.body.scrollHeight)")
    assert len(filtered(browser, "even")) == 14 and is_in_view(browser, ".item:not([hidden])")
    (elsewhere := world.folder / "elsewhere.html").write_text("<p>elsewhere</p>")
    browser.open(elsewhere)
    browser.back()
    browser.until("document.querySelector('#filter')?.value === 'even'")
    assert len(browser.texts(".session b")) == 14


def test_a_link_to_evidence_lands_on_the_quote_each_time(world, browser):
    filler = "\n".join(f"Line {number} says little." for number in range(120))
    work(world, "A", "plan the login", 18, answer=filler)
    said = world.append("A", f"{filler}\nWe move to session cookies.\n{filler}", ts="2026-02-18T10:00:00.000Z")
    world.slash(f"/reg dec move to session cookies --from {said.typed_id}")
    browser.open(written(world))
    place = """(() => {
        const node = document.querySelector('.cited .stored').firstChild, range = new Range()
        range.setStart(node, node.data.indexOf('We move')); range.setEnd(node, node.data.indexOf('We move') + 1)
        return range.getBoundingClientRect().top / innerHeight
    })()"""
    for _ in range(2):
        browser.click("blockquote a")
        assert 0.2 < browser.value(place) < 0.8
        browser.value("scrollTo(0, 0)")


def test_the_page_says_who_changed_a_file_and_what_each_day_and_week_brought(world, browser):
    work(world, "A", "write the parser", 16, "src/parser.py", *(f"lib/part{number:02}.py" for number in range(17)))
    work(world, "B", "explain the design", 17, answer="It is all in src/parser.py, as before.")
    world.append("B", "Anything else is in the docs.", "assistant_message", ts="2026-02-18T08:00:00.000Z")
    browser.open(written(world))
    assert browser.texts(".day > h3") == ["Wednesday 2026-02-18", "Monday 2026-02-16"]
    assert "2026-02-17 09:00 to 2026-02-18 08:00" in browser.texts(".session small")[0]
    assert browser.texts("#report .piece > b") == ["write the parser", "explain the design"]
    browser.click("#report .piece a")
    browser.click(".inside .more summary")
    assert "src/parser.py" in browser.texts(".inside .more .stored")[0]
    assert filtered(browser, "parser.py", ".file a") == ["write the parser"]


def test_a_page_without_sessions_explains_itself(world, browser):
    world.run("improve", "add", "lesson", "--title", "Migrate", "--mistake", "old schema", "--prevention", "run make")
    browser.open(written(world))
    assert browser.texts("main h2")[0] == "This project has no sessions yet"
    assert "thread install" in browser.texts("#introduction kbd") and "agent" in browser.texts("#lessons .about")[0]


def test_on_a_phone_nothing_is_cut_off_and_a_session_closes_from_its_end(world, browser):
    work(world, "A", "run the tests", 18, answer="\n".join(["A line."] * 100))
    command = {"command": "pytest " + "tests/a/long/path/test_it.py " * 5}
    world.append("A", "", "tool_call", tool="Bash", call="c", input=command, ts="2026-02-18T09:20:00.000Z")
    browser.open(written(world), width=390)
    browser.click(".session > summary b")
    browser.until("document.querySelector('.calls') !== null")
    assert browser.value(
        "[...document.querySelectorAll('html, .calls')].every(one => one.scrollWidth <= one.clientWidth)"
    )
    browser.value("scrollTo(0, document.body.scrollHeight)")
    browser.click(".close")
    assert browser.texts(".inside") == [] and is_in_view(browser, ".session")
