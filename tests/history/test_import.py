import base64
import json
import os
import subprocess

import pytest
import zstandard

from core.commands import importing
from core.search.indexing import backlog
from core.store import digests
from tests.transcripts import (
    Claude,
    codex,
    codex_message,
    dsh_log,
    dsh_user,
    exported,
    imported,
    stored_bytes,
    write_lines,
)


def hits(world, query, *options):
    return world.json("thread", "search", query, *options, code=None)["results"]


def kinds_and_bodies(world, *options):
    return [(line["kind"], line.get("body")) for line in exported(world, *options)]


def test_long_messages_and_results_are_kept_and_found_to_their_last_line(world):
    claude = Claude(world.project)
    output = "\n".join(
        "zebrafish_4471" if number == 101 else f"line {number} " + "x " * 2500 for number in range(1, 202)
    )
    message = "word " * 30_000 + "quokka"
    path = write_lines(
        world.folder / "s1.jsonl", [claude.user(message), *claude.tool("Bash", {"command": "make"}, output)]
    )
    assert world.json("thread", "import", path)["added"] == 4  # with the folder
    path.unlink()
    for needle, whole in (("zebrafish_4471", output), ("quokka", message)):
        hit = hits(world, needle)[0]
        assert needle in hit["body"] and whole in world.run("thread", "cat", hit["id"]).stdout


def test_claude_code_text_that_the_user_did_not_type_is_no_user_message(world):
    claude, picture = Claude(world.project), b"\x89PNG not really"
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": base64.b64encode(picture).decode()},
    }
    records = [
        claude.user(
            [
                {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"},
                {"type": "text", "text": "why?"},
                image,
            ]
        ),
        claude.user("<bash-stdout>42</bash-stdout>"),
        claude.user("skill body", isMeta=True),
        claude.assistant([{"type": "thinking", "thinking": "hmm", "signature": "x"}]),
        claude.user("the summary", isCompactSummary=True),
        claude.user("<command-name>/thread-reg</command-name><command-args>dec a <b></command-args>"),
        claude.record("attachment", attachment={"type": "queued_command", "prompt": "typed meanwhile"}),
        claude.record("progress"),
        claude.user([image]),
    ]
    assert world.json("thread", "import", write_lines(world.folder / "s1.jsonl", records))["dropped"] == {"progress": 1}
    lines = exported(world)
    assert [line["body"] for line in lines if line["kind"] == "user_message"] == [
        "why?",
        "/thread-reg dec a <b>",
        "typed meanwhile",
        "",
    ]
    assert {line["kind"] for line in lines} == {"user_message", "notice", "reasoning", "compact_checkpoint"}
    assert base64.b64decode(lines[1]["images"][0]["data"]) == picture and stored_bytes(world).count(picture) == 1
    assert world.json("thread-reg", "dec")["records"] == []


def test_subagents_and_spilled_results_go_under_their_parent(world):
    folder, child = world.folder / "logs", Claude("/somewhere/else", isSidechain=True, agentId="a")
    write_lines(folder / "s1.jsonl", [Claude(world.project).user("hello")])
    write_lines(folder / "s1/subagents/agent-a.jsonl", [child.user("find the numbat"), child.assistant("a wombat")])
    write_lines(folder / "s1/tool-results/x.txt", ["a spilled platypus\n"])
    world.run("thread", "import", folder / "s1")
    world.run("thread", "import", folder)
    for needle in ("numbat", "wombat", "platypus"):
        assert [(hit["session"], hit["kind"] == "user_message") for hit in hits(world, needle)[:1]] == [("s1", False)]
    assert {line["session"] for line in exported(world)} == {"s1"}


def test_a_fork_adds_only_its_own_events_and_inherits_isolation(world):
    parent, folder = Claude(world.project, "parent"), world.folder / "logs"
    shared, private = [parent.user("shared start")], [parent.blocked("/thread-iso"), parent.user("bluefalcon")]
    write_lines(folder / "a.jsonl", [*shared, *private, parent.user("/thread-uniso"), parent.user("shared again")])
    for name, history in (("early", shared), ("late", shared + private)):
        write_lines(
            folder / f"{name}.jsonl",
            [*(record | {"sessionId": name} for record in history), Claude(world.project, name).user(f"{name} words")],
        )
    world.run("thread", "import", folder)
    assert [line["body"] for line in exported(world)] == [
        "shared start",
        "/thread-uniso",
        "shared again",
        "early words",
    ]
    assert "late words" in str(exported(world, "--session", "late"))
    assert "bluefalcon" in str(exported(world, "--session", "parent"))


def test_format_drift_is_counted_and_a_half_written_line_arrives_once_complete(world):
    tail = json.dumps(codex_message("assistant", "the tail")) + "\n"
    records = [
        codex("session_meta", id="x1", cwd=str(world.project)),
        codex_message("user", "hello"),
        codex("brand_new", a=1),
    ]
    path = write_lines(
        world.folder / "rollout.jsonl",
        [*records, '{"broken\n', codex("response_item", type="message", role="user"), tail[:30]],
    )
    first = world.json("thread", "import", path)
    assert [problem["line"] for problem in first["problems"]] == [4, 6]
    assert first["kept_raw"]["brand_new"] == first["kept_raw"]["unexpected response_item"] == 1
    write_lines(path, [tail[30:]], "a")
    assert [world.json("thread", "import", path)["added"] for _ in range(2)] == [1, 0]
    assert kinds_and_bodies(world) == [("user_message", "hello"), ("assistant_message", "the tail")]

    silent = write_lines(world.folder / "silent.jsonl", [codex("session_meta", id="x2", cwd=str(world.project))])
    assert "holds no messages" in world.run("thread", "import", silent).stderr


def test_old_codex_rollouts_give_each_message_once_and_failures_from_the_text(world):
    records = [
        codex("session_meta", id="x1", cwd=str(world.project)),
        codex_message("user", "<environment_context>x</environment_context>"),
        *[codex_message("user", "again"), codex("event_msg", type="user_message", message="again")] * 2,
        codex("response_item", type="function_call", name="shell", call_id="c1", arguments='{"command": ["ls"]}'),
        codex("response_item", type="function_call_output", call_id="c1", output="Exit code: 2\nOutput:\nnope"),
        codex("response_item", type="function_call", name="exec_command", call_id="c2", arguments='{"cmd": "make"}'),
        codex(
            "response_item",
            type="function_call_output",
            call_id="c2",
            output="Process running with session ID 1\nOutput:\nExit code: 1",
        ),
        codex("event_msg", type="exec_command_end", call_id="c2", aggregated_output="built", exit_code=0),
        codex("compacted", message="summary", replacement_history=[codex_message("user", "again")["payload"]]),
    ]
    path = world.folder / "rollout.jsonl.zst"
    path.write_bytes(zstandard.compress(write_lines(world.folder / "plain", records).read_bytes()))
    world.run("thread", "import", path)
    lines = exported(world)
    assert [line["body"] for line in lines if line["kind"] == "user_message"] == ["again", "again"]
    assert [(line["tool"], line["error"]) for line in lines if line["kind"] == "tool_result"] == [
        ("shell", True),
        ("exec_command", False),
        ("exec_command", False),
    ]
    assert (lines[-2]["body"], lines[-1]["kind"]) == ("built", "compact_checkpoint")


def test_a_dsh_log_of_many_frames_is_read_as_it_grows(world):
    result = {
        "message": {"content": [{"toolCallId": "c", "content": [{"type": "text", "text": "no\n[exit code: 1]"}]}]}
    }
    call = ("tool/call", {"callId": "c", "name": "bash", "arguments": '{"command": "ls"}'})
    log = dsh_log(
        world.project,
        "d1",
        dsh_user("你好"),
        dsh_user("card", "plugin:x"),
        call,
        ("tool/result", result),
        call,
        dsh_user("more"),
    )
    frames = [zstandard.compress(json.dumps(line).encode() + b"\n") for line in log]
    path = world.folder / "session.v4.jsonl.zstd"
    path.write_bytes(b"".join(frames[:-1]) + frames[-1][:9])
    world.run("thread", "import", path)
    path.write_bytes(b"".join(frames))
    assert world.json("thread", "import", path)["added"] == 1
    assert [line["kind"] for line in exported(world)] == [
        "user_message",
        "tool_call",
        "tool_result",
        "tool_call",
        "user_message",
    ]
    assert exported(world)[2]["error"]


def test_event_lines_come_back_as_they_went_in_and_origins_count_per_session(world):
    lines = [
        {
            "session": session,
            "origin": "c1/call",
            "ts": "2026-01-27T12:38:05Z",
            "kind": "tool_call",
            "call": "c1",
            "tool": "Bash",
            "input": {"command": "npm ci"},
        }
        for session in ("A", "B")
    ]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    assert [world.json("thread", "import", "-", stdin=text)[count] for count in ("added", "known")] == [2, 2]
    assert exported(world) == lines


def test_each_session_goes_to_its_own_folders_project_unless_one_is_named(world):
    path = write_lines(world.folder / "s.jsonl", [Claude("/gone/app").user("a numbat")])
    world.run("thread", "import", path)
    assert hits(world, "numbat") == [] and len(hits(world, "numbat", "--project", "/gone/app")) == 1
    world.run("thread", "import", path, "--project", world.project)
    assert len(hits(world, "numbat")) == 1


def test_an_import_cut_off_after_its_last_event_is_finished_by_the_next(world, monkeypatch):
    path = write_lines(world.folder / "s.jsonl", [Claude(world.project).user("feed the numbat")])
    with monkeypatch.context() as cut_off:
        cut_off.setattr(importing, "finish_project", lambda *_: None)
        imported(world, path)
    assert digests.stale(world.ctx().store)
    assert world.json("thread", "import", path)["added"] == 0
    assert (digests.stale(world.ctx().store), backlog(world.ctx())) == ([], 0)


def test_a_rewritten_file_is_read_again(world):
    claude, path = Claude(world.project), world.folder / "s.jsonl"
    world.run("thread", "import", write_lines(path, [claude.user("first")]))
    world.run(
        "thread",
        "import",
        write_lines(path, [claude.user("other"), json.dumps(claude.user("two on")), claude.user("one line")]),
    )
    assert [body for _, body in kinds_and_bodies(world)] == ["first", "other", "two on", "one line"]


def test_with_no_path_the_harnesses_own_folders_are_read(world, scratch_home):
    assert "name a path" in world.run("thread", "import").stderr
    write_lines(scratch_home / ".claude/projects/p/s1.jsonl", [Claude(world.project).user("one")])
    write_lines(scratch_home / ".dsh/sessions/p/d/session.v4.jsonl", dsh_log(world.project, "d", dsh_user("two")))
    write_lines(
        world.folder / "cx/sessions/r.jsonl",
        [codex("session_meta", id="x", cwd=str(world.project)), codex_message("user", "three")],
    )
    assert world.json("thread", "import", CODEX_HOME=world.folder / "cx")["sessions"] == 3


def test_an_excluded_folder_stores_nothing(world):
    world.run("thread", "config", "exclude", world.project)
    path = write_lines(world.folder / "s.jsonl", [Claude(world.project / "sub").user("bluefalcon")])
    assert "excluded" in world.run("thread", "import", path, code=None).stderr
    world.run(
        "thread", "import", "-", stdin='{"session": "s", "kind": "user_message", "body": "bluefalcon"}\n', code=None
    )
    assert b"bluefalcon" not in stored_bytes(world)


def test_secrets_reach_no_file_while_hashes_stay_searchable(world):
    secrets = [
        "ghp_" + "Zq9" * 12,
        "sk-sp-AAAA.bbbb",
        "0123456789abcdef0123456789abcdef.Zp99",
        "MIIEvQIBADANBgkqhkiG9w0BAQEF",
        "s3cretpw",
    ]
    sha = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    text = (
        "{} {} api_key: {}\n-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\npostgres://u:{}@h ".format(
            *secrets
        )
        + sha
    )
    claude = Claude(world.project)
    records = [
        claude.user(text),
        *claude.tool("Bash", {"command": text}, text * 20),
        claude.record("system", content=text),
    ]
    world.run("thread", "import", write_lines(world.folder / "s.jsonl", records))
    world.run("thread-reg", "dec", text)
    everything = stored_bytes(world).lower() + world.run("thread", "export", "--all").stdout.lower().encode()
    assert [secret for secret in secrets if secret.lower().encode() in everything] == []
    assert len(hits(world, sha)) >= 3


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX")
def test_every_file_is_its_owners_alone(world):
    world.run("thread-reg", "fdb", "be brief", "--global")
    world.run("thread", "repl", stdin="/reg dec use JWT\nJWT\n/config budget_chars 900\n")
    world.run("thread", "view")
    home = world.folder / "thread-home"
    assert [path for path in (home, *home.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_a_missing_path_imports_nothing_and_a_closed_pipe_is_quiet(world):
    path = write_lines(world.folder / "s.jsonl", [Claude(world.project).user("x" * 200) for _ in range(2000)])
    assert "nope" in world.run("thread", "import", path, "nope", code=1).stderr and exported(world) == []
    world.run("thread", "import", path)
    with subprocess.Popen(["thread", "export", "--events"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        export.stdout.readline()
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == (b"", 0)


def test_the_real_transcripts_import_once_and_are_found(world, shared_data):
    paths = (shared_data / "transcripts", shared_data / "harness-samples")
    first, second = (world.json("thread", "import", *paths) for _ in range(2))
    assert first["added"] > 3500 and first["bad_lines"] == second["added"] == 0
    assert not any(name.startswith("unexpected") for name in first["kept_raw"])
    assert any(one["file"].endswith("hooks.jsonl") for one in first["passed_over"])
    found = hits(world, "作为存储", "--all-projects", "--kind", "user_message")
    assert len(found[0]["similar"]) >= 2  # the same prompt in the other harnesses
    assert "作为存储" in world.run("thread", "cat", found[0]["id"]).stdout


def test_a_recorded_folder_that_is_not_absolute_is_one_project_from_anywhere(world, scratch_home):
    path = write_lines(world.folder / "s.jsonl", [Claude("C:\\code\\app").user("hello")])
    assert [world.json("thread", "import", path, cwd=folder)["added"] for folder in (world.project, scratch_home)] == [
        2,
        0,
    ]


def test_the_store_outlives_its_sources_and_its_index(world):
    folder = world.folder / "logs"
    paths = [
        write_lines(folder / f"s{n}.jsonl", [Claude(world.project, f"s{n}").user(f"numbat {n}")]) for n in range(8)
    ]
    world.run("thread", "import", folder)
    for path in paths[:6]:
        path.unlink()
    world.run("thread", "import", folder)
    world.run("thread", "doctor", "--repair")
    assert sorted(world.slash(f"/cat {hit['id']}").text.strip()[-1] for hit in hits(world, "numbat")) == list(
        "01234567"
    )


def test_a_fifty_megabyte_transcript_is_read_to_its_end_and_what_is_dropped_is_named(world):
    claude = Claude(world.project)
    ticks = [claude.record("progress", data="x" * 100_000) for _ in range(500)]
    records = [claude.user("start"), *ticks, *claude.tool("Read", {"file_path": "limits.py"}, "QUOKKA_LIMIT = 7")]
    assert world.json("thread", "import", write_lines(world.folder / "s1.jsonl", records))["dropped"] == {
        "progress": 500
    }
    assert hits(world, "QUOKKA_LIMIT")[0]["body"] == "QUOKKA_LIMIT = 7"
