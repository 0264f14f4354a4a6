"""The harnesses whose history is not a plain growing transcript, and those that are only imported."""

import gzip
import json
import shutil
import sqlite3
import time
from contextlib import closing
from hashlib import sha256

import pytest

from core.history import record_source
from core.store.database import connect_read_only
from core.store.events import every_event
from core.store.usage import tokens_by_model
from tests.proofs.support import needs_links
from tests.transcripts import Claude, imported, said, ts, write_lines

SAMPLES = {
    "qwen-code": (["Why do the tests fail?"], 1),
    "pi": (["Why do the tests fail?", "Which files exist?"], 1),
    "opencode-1": (['"Why do the tests fail?"'], 1),
    "opencode-2": (['"Why do the tests fail?"'], 1),
    "gemini-cli": (["Why do the tests fail?", "Which files exist?", "Count to 3000."], 1),
    "copilot-cli": (["Why do the tests fail?", "Which files exist?"], 1),
    "kimi-code": (["Why do the tests fail?"], 1),
    "cline": (["Why do the tests fail?"], 0),
}


def events(world, project=None):
    return [event for event in every_event(world.ctx(project=project).store) if event.kind not in ("raw", "fact")]


def database(home, script):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA synchronous = OFF")
    db.executescript(script)
    return db


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_real_history_is_found_in_its_usual_place_and_read_once(world, shared_data, scratch_home, sample):
    folder = shared_data / "more-harness-samples" / sample
    for dump in folder.glob("*.sql"):
        database(scratch_home, dump.read_text(encoding="utf-8")).close()
    for own in folder.glob(".*"):
        shutil.copytree(own, scratch_home / own.name)
    first, second = imported(world), imported(world)
    assert (first["problems"], first["passed_over"], first["sessions"], second["added"]) == ([], [], 1, 0)
    assert not any(name.startswith("unexpected") for name in first["kept_raw"])
    found = events(world, "/home/dev/proj")
    kinds = [event.kind for event in found]
    assert (said(found), kinds.count("compact_checkpoint")) == SAMPLES[sample]
    assert kinds.count("tool_call") == kinds.count("tool_result") >= 2
    assert [event.body for event in found if event.kind == "reasoning"] == ["Check the config first."]
    failure = next(event for event in found if event.kind == "tool_result")
    assert failure.error and failure.tool and "No such file" in failure.body
    assert world.ctx(project="/home/dev/proj").store.value("SELECT count(DISTINCT path) FROM touches") >= 1
    assert not any(event.is_rewound for event in found)
    tokens = tokens_by_model(world.ctx(project="/home/dev/proj").events)[0]  # the mock counts 10 for each answer
    assert tokens["model"] != "unknown" and tokens["output"] == 10 * tokens["requests"] >= 30
    assert tokens["input"] >= 27_000


class OpenCode:
    def __init__(self, home):
        self.db = database(
            home,
            """PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, parent_id, directory, title, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
            CREATE TABLE credential (value); INSERT INTO credential VALUES ('bluefalcon')""",
        )
        self.now = int(time.time() * 1000)

    def session(self, name, folder):
        self.db.execute("INSERT INTO session VALUES (?, NULL, ?, 'A title', ?)", (name, str(folder), self.now))
        for position, role in enumerate(("user", "assistant")):
            row = (f"{name}-{role}", name, self.now + position, json.dumps({"role": role}))
            self.db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row)

    def part(self, session, role, name, **data):
        self.now += 1
        row = (name, f"{session}-{role}", session, self.now, self.now, json.dumps(data))
        self.db.execute("INSERT OR REPLACE INTO part VALUES (?, ?, ?, ?, ?, ?)", row)


def test_a_database_is_read_while_its_rows_change_and_each_session_goes_to_its_project(world, scratch_home):
    opencode = OpenCode(scratch_home)
    with closing(opencode.db):
        opencode.session("here", world.project)
        opencode.session("there", "/gone/app")
        opencode.part("there", "user", "p0", type="text", text="elsewhere")
        opencode.part("here", "user", "p1", type="text", text="a numbat")
        opencode.part("here", "assistant", "p2", type="text", text="half an ans")
        imported(world)
        assert [event.body for event in events(world)] == ["a numbat"]
        opencode.part("here", "assistant", "p2", type="text", text="a whole answer", time={"end": 1})
        opencode.part("here", "user", "p1", type="text", text="a wombat")
        imported(world)
    assert [event.body for event in events(world)] == ["a wombat", "a whole answer"]
    assert said(events(world, "/gone/app")) == ["elsewhere"]
    found = [len(world.slash(f"/search {word}").data["results"]) for word in ("wombat", "numbat", "bluefalcon")]
    assert found[0] and found[1:] == [0, 0]


def test_a_broken_or_newer_history_is_named_and_stops_no_other(world, scratch_home):
    database(scratch_home, "CREATE TABLE session (id, place); CREATE TABLE part (id)").close()
    write_lines(scratch_home / ".local/share/opencode/other.db", ["SQLite format 3\0" + "x" * 5000])
    write_lines(scratch_home / ".cline/data/sessions/1/1.messages.json", ['{"messages": [{"role": '])
    write_lines(scratch_home / ".cline/data/sessions/2/2.messages.json", [{"turns": []}])
    header = {"type": "session", "id": "p", "cwd": str(world.project), "timestamp": "2026-01-01T00:00:00Z"}
    write_lines(scratch_home / ".pi/agent/sessions/p/t_p.jsonl", [header, {"type": "turn", "id": "a"}])
    write_lines(scratch_home / ".claude/projects/p/s1.jsonl", [Claude(world.project).user("still here")])
    report = imported(world)
    assert said(events(world)) == ["still here"]
    named = sorted(
        one["file"].replace("\\", "/").rpartition("/")[2] for one in report["passed_over"] + report["problems"]
    )
    assert named == ["1.messages.json", "2.messages.json", "opencode.db", "other.db", "t_p.jsonl"]


def test_a_history_without_a_session_id_or_with_bytes_for_text_stops_no_other(world, scratch_home):
    opencode = OpenCode(scratch_home)
    opencode.session("o1", world.project)
    opencode.db.execute("UPDATE session SET title = x'ff'")
    opencode.db.close()
    record = {"sessionId": None, "cwd": str(world.project), "type": "user", "message": {"parts": [{"text": "okapi"}]}}
    write_lines(scratch_home / ".qwen/projects/p/chats/q1.jsonl", [record])
    write_lines(scratch_home / ".claude/projects/p/s1.jsonl", [Claude(world.project).user("still here")])
    imported(world)
    assert {event.session for event in every_event(world.ctx().store)} == {"o1", "q1", "s1"}


def test_only_the_conversation_tables_of_a_database_are_read(world, scratch_home, monkeypatch):
    def watched(path):
        db = connect_read_only(path)
        db.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and read.add(table)) or 0)
        return db

    opencode, read = OpenCode(scratch_home), set()
    opencode.session("o1", world.project)
    monkeypatch.setattr(record_source, "connect_read_only", watched)
    imported(world)
    opencode.db.close()
    assert read == {"sqlite_master", "session", "message", "part"}


def test_an_older_gemini_chat_finds_its_folder_by_its_hash_and_is_read_as_it_is_rewritten(world, scratch_home):
    other = world.folder / "other app"
    call = {"id": "c", "name": "read_file", "args": {"file_path": str(other / "src/a.py")}, "status": "error"}
    messages = [
        {"id": "m1", "timestamp": "2026-01-16T18:34:01Z", "type": "user", "content": "read it"},
        {"id": "m2", "timestamp": "2026-01-16T18:34:02Z", "type": "gemini", "content": "Read", "toolCalls": [call]},
    ]
    chat = {"sessionId": "g1", "projectHash": sha256(str(other).encode()).hexdigest(), "messages": messages}
    path = scratch_home / ".gemini/tmp" / chat["projectHash"] / "chats/session-1.json"
    imported(world, write_lines(path, [json.dumps(chat, indent=2)]))
    messages[1]["content"] = "Reading failed."
    call["result"] = [{"functionResponse": {"id": "c", "response": {"error": "not found"}}}]
    imported(world, write_lines(path, [json.dumps(chat, indent=2)]))
    assert [(event.body, event.error) for event in events(world, other)] == [
        *(("read it", False), ("Reading failed.", False), ("", False), ("not found", True))
    ]


def test_a_cursor_transcript_finds_its_folder_and_its_time(world, scratch_home):
    folder = world.folder / "my_app.v2"
    folder.mkdir()
    dashed = "-".join("".join(char if char.isalnum() else " " for char in str(folder)).split())
    prompt = "<timestamp>Monday, Mar 2, 2026, 3:01 PM (UTC-5)</timestamp>\n<user_query>\nyes\n</user_query>"
    call = {"type": "tool_use", "name": "Write", "input": {"path": str(folder / "a.md")}}
    turn = [
        {"role": "user", "message": {"content": [{"type": "text", "text": prompt}]}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": "Writing.\n\n[REDACTED]"}, call]}},
    ]
    transcripts = scratch_home / ".cursor/projects" / dashed / "agent-transcripts"
    write_lines(transcripts / "c1/c1.jsonl", turn * 2)
    write_lines(transcripts / "c1/subagents/a1.jsonl", turn[:1])
    imported(world)
    found = [event for event in events(world, folder) if event.kind != "notice" or event.agent]
    assert [event.tool or event.agent or event.body for event in found] == ["yes", "Writing.", "Write"] * 2 + ["a1"]
    assert {(event.session, event.ts) for event in found} == {("c1", "2026-03-02T20:01:00.000Z")}


def test_call_ids_that_start_again_in_every_reply_lose_no_call_and_a_branch_is_marked(world):
    entries = [{"type": "session", "id": "p", "cwd": str(world.project), "timestamp": "2026-01-01T00:00:00Z"}]

    def add(parent, role, content, **more):
        place = {"id": f"e{len(entries)}", "parentId": parent, "timestamp": f"2026-01-01T00:00:{len(entries):02}Z"}
        entries.append({"type": "message", **place, "message": {"role": role, "content": content, **more}})
        return place["id"]

    start = add(None, "assistant", "hello")
    for command in ("ls", "pwd"):
        call = {"type": "toolCall", "id": "call_0", "name": "bash", "arguments": {"command": command}}
        add(add(add(start, "user", command), "assistant", [call]), "toolResult", command, toolCallId="call_0")
    imported(world, write_lines(world.folder / "t_p.jsonl", entries))
    found = events(world)[1:]
    assert [(event.text.split()[-1], event.is_rewound) for event in found] == [("ls", True)] * 3 + [("pwd", False)] * 3
    entries[0] |= {"id": "fork", "parentSession": "/x/t_p.jsonl"}
    imported(world, write_lines(world.folder / "t_fork.jsonl", entries))
    assert len(events(world)) == 7


def test_kimi_code_marks_what_was_undone_and_keeps_a_skill_as_it_was_typed(world):
    def prompt(text, **origin):
        return {"type": "turn.prompt", "input": [{"type": "text", "text": text}], "origin": {"kind": "user"} | origin}

    part = {"type": "content.part", "part": {"type": "text", "text": "ok"}}
    answer = {"type": "context.append_loop_event", "event": part}
    skill = prompt("How to review", kind="skill_activation", trigger="user-slash", skillName="review", skillArgs="12")
    records = [{"type": "metadata", "protocol_version": "1.5"}, prompt("one"), answer, prompt("two"), answer]
    records += [{"type": "context.undo", "count": 1}, skill]
    imported(world, write_lines(world.folder / "wire.jsonl", [record | {"time": ts()} for record in records]))
    assert said(events(world)) == ["one", "two", "/review 12"]
    assert [event.body for event in events(world) if event.is_rewound] == ["two", "ok"]


def test_the_files_that_gemini_attaches_to_a_prompt_are_a_notice(world):
    parts = ["explain @a.py", "\n--- Content from referenced files ---", "\nContent from @a.py:\n", "okapi = 1"]
    message = {"id": "m", "type": "user", "timestamp": ts(), "content": [{"text": part} for part in parts]}
    imported(world, write_lines(world.folder / "chat.jsonl", [{"sessionId": "g", "projectHash": "0"}, message]))
    notice, typed = events(world)
    assert typed.body == "explain @a.py" and "okapi" in notice.body and notice.searchable


def test_event_lines_saved_as_one_array_are_imported(world):
    lines = [{"session": "s", "origin": word, "kind": "user_message", "body": word} for word in ("one", "two")]
    assert imported(world, write_lines(world.folder / "events.json", [json.dumps(lines, indent=2)]))["added"] == 2
    for indent in (None, 2):
        assert world.json("thread", "import", "-", stdin=json.dumps(lines, indent=indent))["known"] == 2
    (world.folder / "events.json.gz").write_bytes(gzip.compress(json.dumps(lines, indent=2).encode()))
    assert imported(world, world.folder / "events.json.gz")["known"] == 2
    spread = write_lines(world.folder / "spread.json", [json.dumps(line, indent=2) + "\n" for line in lines])
    assert "spread over several lines" in imported(world, spread)["passed_over"][0]["reason"]
    cut = write_lines(world.folder / "cut.json", [json.dumps(lines, indent=2)[:-9]])
    assert "not valid JSON" in imported(world, cut)["passed_over"][0]["reason"]


@needs_links
def test_a_history_folder_may_be_a_symbolic_link_even_to_itself(world, scratch_home):
    real = write_lines(world.folder / "disk/s1.jsonl", [Claude(world.project).user("linked")]).parent
    (scratch_home / ".claude/projects").mkdir(parents=True)
    (scratch_home / ".claude/projects/p").symlink_to(real)
    (real / "loop").symlink_to(real)
    assert imported(world)["files"] == 1 and said(events(world)) == ["linked"]


@pytest.mark.parametrize("title", ["summary: 'Don''t stall: uploads'", 'summary: Old\nname: "Don\'t stall: uploads"'])
def test_copilots_accepted_summary_is_its_answer_and_an_older_title_is_read(world, scratch_home, title):
    folder = scratch_home / ".copilot/session-state/s1"
    records = [
        ("session.start", {"sessionId": "s1", "context": {"cwd": str(world.project)}}),
        ("user.message", {"content": "why do uploads stall?"}),
        ("session.task_complete", {"summary": "No idea.", "success": False}),
        ("session.task_complete", {"summary": "The proxy buffers them."}),
    ]
    lines = [
        {"type": kind, "data": data, "id": f"e{number}", "parentId": None, "timestamp": ts()}
        for number, (kind, data) in enumerate(records)
    ]
    write_lines(folder / "events.jsonl", lines)
    (folder / "workspace.yaml").write_text(f"id: s1\n{title}\nsummary_count: 0\n")
    imported(world)
    assert [event.body for event in events(world)] == ["why do uploads stall?", "The proxy buffers them."]
    assert "Don't stall: uploads" in world.run("thread", "ls").stdout


@pytest.mark.parametrize("kind", [{"kind": "subagent"}, {}])
def test_a_gemini_subagents_document_is_read_under_its_parent(world, scratch_home, kind):
    own = scratch_home / ".gemini/tmp/shop"
    (own / "chats/parent").mkdir(parents=True)
    (own / ".project_root").write_text(str(world.project))
    for path, name, header in (("chats/session-1.json", "parent", {}), ("chats/parent/sub.json", "sub", kind)):
        messages = [{"id": "m1", "timestamp": ts(), "type": "gemini", "content": f"found by {name}"}]
        chat = {"sessionId": name, "projectHash": "0", "startTime": ts(), "messages": messages, **header}
        (own / path).write_text(json.dumps(chat, indent=2))
    imported(world)
    assert [(event.session, event.agent, event.body) for event in events(world)] == [
        ("parent", None, "found by parent"),
        ("parent", "sub", "found by sub"),
    ]


@pytest.mark.parametrize("layout", [{"indent": 2}, {"sort_keys": True}])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_opencodes_export_is_read_however_it_was_saved(world, layout, encoding):
    def message(role, text):
        about = {"id": f"msg_{role}", "role": role, "time": {"created": 1780000000000, "completed": 1780000001000}}
        return {"info": about, "parts": [{"id": f"prt_{role}", "type": "text", "text": text}]}

    about = {"id": "ses_1", "title": "Uploads", "directory": str(world.project), "time": {"created": 1780000000000}}
    export = {"info": about, "messages": [message("user", "why so slow?"), message("assistant", "The proxy.")]}
    (path := world.folder / "session.json").write_text(json.dumps(export, **layout), encoding=encoding)
    assert imported(world, path)["problems"] == []
    assert [event.body for event in events(world)] == ["why so slow?", "The proxy."]
