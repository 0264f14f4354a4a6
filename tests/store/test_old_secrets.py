"""A secret that format 1 stored in clear stays stored, reaches no model, and can be erased."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from core.commands.tools import call_tool
from tests.proofs.support import home, hook, improve, thread
from tests.store.frozen import thaw

PROJECT = "/frozen/project"
SECRET, KEY_LINE = "q7Zp2LmX9vRt4KwB8nYc3HsD", "f4MUFWrlniNQTOZmLtmaeSUHA1U6dHZwvs1O38FfaA6WEi3QrplK1xckSxKM27a4"
SAID = f"the billing wallaby job needs STRIPE_KEY={SECRET} to run"
KEY_FILE = "\n".join(
    f"{number:6}\t{line}" for number, line in enumerate(["-----BEGIN EC PRIVATE KEY-----", *[KEY_LINE] * 30, "wallaby"])
)


@pytest.fixture(autouse=True)
def released_store(scratch_home, monkeypatch):
    thaw(Path(__file__).parent / "format-1", home())
    monkeypatch.setenv("THREAD_CWD", PROJECT)
    [path] = home().glob("projects/*/memory.db")
    with closing(sqlite3.connect(path)) as db, db:
        for number, kind, body in ((101, "user_message", SAID), (102, "tool_result", KEY_FILE)):
            row = (number, "old", f"o{number}", None, "2026-01-01T00:00:00.000Z", kind, None, None, None, 0, 0, 1, None)
            db.execute(f"INSERT INTO events VALUES ({', '.join('?' * 14)})", (*row, body))
        db.execute("INSERT INTO sessions VALUES ('old', 'claude-code', NULL)")
        db.execute("UPDATE records SET text = ? WHERE kind = 'decision' AND number = 2", (SAID,))
    lessons = home() / "improve" / "memory" / "lessons.md"
    lessons.write_text(lessons.read_text().replace("use .nvmrc", f"use .nvmrc and APP_KEY={SECRET}"))


def every_byte():
    return b"".join(path.read_bytes() for path in home().rglob("*") if path.is_file())


def test_it_reaches_a_model_by_no_route(world):
    agent, ctx = {"CLAUDE_CODE_SESSION_ID": "new", "CLAUDECODE": "1"}, world.ctx("new", PROJECT)
    sent = [hook("SessionStart", "new", source="startup"), hook("UserPromptSubmit", "new", prompt="upgrade node")]
    sent += [call_tool(ctx, "query_session_memory", {"query": word}).text for word in ("wallaby", "billing job")]
    for line in ("search wallaby", "grep wallaby", "cat event-101", "cat event-102 --offset 40", "cat dec-2", "ls"):
        sent.append(thread(*line.split(), code=None, **agent).text)
    sent += [thread("show", "old", **agent).text, thread("why", "dec-2", "--json", **agent).text]
    sent += [thread("export", "--events", **agent).text, improve("list", "--json", **agent).text]
    text = json.dumps(sent)
    assert text.count("STRIPE_KEY=[masked]") >= 8 and text.count("APP_KEY=[masked]") >= 2
    assert SECRET[:8] not in text and KEY_LINE[20:40] not in text


def test_it_stays_stored_until_the_user_has_it_erased():
    assert SECRET in thread("cat", "event-101").out and thread("export", "--all").out.count(SECRET) == 3
    [check] = [check for check in thread("doctor", "--json", code=1).data["checks"] if check["name"] == "secrets"]
    assert check["detail"].startswith("4 stored rows") and "thread forget --secrets" in check["fix"]
    assert "event-101  the billing wallaby job needs STRIPE_KEY=[masked]" in thread("forget", "--secrets", code=1).err
    assert SECRET.encode() in every_byte()

    thread("search", "wallaby")
    assert thread("forget", "--secrets", "--yes", "--json").data == {"forgotten": True, "rows": 4}
    assert SECRET.lower().encode() not in every_byte().lower() and KEY_LINE not in thread("export").out
    assert "needs STRIPE_KEY=[masked] to run" in thread("cat", "dec-2").out
    assert "secrets" not in [check["name"] for check in thread("doctor", "--json", code=None).data["checks"]]
    thread("forget", "--secrets", "--yes", code=1)
