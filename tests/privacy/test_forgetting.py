"""Forgetting goes on past a busy store and a full disk, and holds on another machine and through a compaction."""

import os
import sqlite3
from contextlib import closing

import pytest

from tests.chat import Chat
from tests.proofs.support import bodies, event, hook, in_child, jsonl, needs_posix, thread, use_home
from tests.transcripts import Claude, stored_bytes, write_lines


@pytest.mark.parametrize("holding", ["BEGIN", "BEGIN IMMEDIATE"])
def test_a_busy_project_holds_up_no_other_and_is_done_when_it_can_be(world, holding):
    thread("config", "busy_retries", 0)
    for name in "abc":
        (world.folder / name).mkdir()
        world.append(name, f"the bluefalcon of {name}", project=world.folder / name)
    with closing(sqlite3.connect(world.ctx(project=world.folder / "a").store.path, isolation_level=None)) as other:
        other.execute(holding)
        other.execute("SELECT * FROM events").fetchone()
        done = thread("forget", "--text", "bluefalcon", "--yes", code=0 if holding == "BEGIN" else 1)
        assert ("old bytes may remain" if holding == "BEGIN" else "The text is still in") in done.err
        assert [bodies("--project", world.folder / name) for name in "bc"] == [
            [f"the [forgotten] of {name}"] for name in "bc"
        ]
        other.execute("ROLLBACK")
        thread("stats", code=None)  # in another project
        assert os.listdir(world.home.path("erasing")) == []
        assert b"bluefalcon" not in stored_bytes(world)


@needs_posix
@pytest.mark.parametrize(("room", "is_erased"), [(300_000, True), (33_000, False)])
def test_the_receipt_is_true_on_a_nearly_full_disk(world, room, is_erased):
    import resource
    import signal

    lines = [event(f"o{number}", os.urandom(100).hex(), session="kept") for number in range(3000)]
    thread("import", "-", stdin=jsonl(event("first", "bluefalcon"), *lines))

    def forget():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        done = thread("forget", "s1", "--yes", code=0 if is_erased else 1)
        assert ("Forgot session s1" in done.out, "Nothing was erased" in done.err) == (is_erased, not is_erased), done
        assert ("old bytes may remain" in done.err) == is_erased

    in_child(forget)
    assert ("bluefalcon" in bodies()) != is_erased
    thread("stats")
    assert (b"bluefalcon" in stored_bytes(world)) != is_erased


@pytest.mark.parametrize("only_the_rest", [False, True])
@pytest.mark.parametrize("first_sender", [0, 1])
@pytest.mark.parametrize("target", ["s1", "--everything"])
def test_the_unsynced_end_of_a_forgotten_session_stays_out_on_both_machines(world, first_sender, target, only_the_rest):
    homes = laptop, desktop = world.folder / "laptop", world.folder / "desktop"

    def send(sender):
        use_home(homes[1 - sender])
        held = thread("export", "--inventory").out
        use_home(homes[sender])
        export = thread("export", "--all", *["--except", "-"] * only_the_rest, stdin=held).out
        use_home(homes[1 - sender])
        thread("import", "-", stdin=export)

    use_home(desktop)
    chat = Chat(world.folder, "s1")
    for round in range(2):  # a session that goes on can be forgotten again
        use_home(desktop)
        chat.turn(f"start {round}")
        send(1)
        use_home(desktop)
        chat.turn("the bluefalcon end")
        chat.type("/thread-reg dec use bluefalcon")
        chat.write(chat.claude.assistant("an unread bluefalcon"))
        use_home(laptop)
        thread("forget", target, "--yes")
        hook("UserPromptSubmit", "s1", prompt=f"after {round}")
        for sender in (first_sender, 1 - first_sender, first_sender):
            send(sender)
        use_home(desktop)
        chat.hook("Stop")
        for home in homes:
            use_home(home)
            assert "bluefalcon" not in thread("export").out and f"after {round}" in bodies()


@pytest.mark.parametrize("target", ["s1", "--everything", "event-1", "in a fork"])
def test_a_summary_or_title_that_follows_a_forgetting_is_private(world, target):
    chat = Chat(world.folder, "s1")
    chat.turn("the bluefalcon merger")
    thread("forget", "s1" if target == "in a fork" else target, "--yes")
    if target == "in a fork":
        copied, chat = chat.path.read_text().replace('"s1"', '"s2"'), Chat(world.folder, "s2")
        chat.write(copied)
        chat.hook("Stop")
    title = {"type": "ai-title", "aiTitle": "Price bluefalcon", "sessionId": chat.name}
    chat.turn("go on", chat.claude.user("We priced bluefalcon", isCompactSummary=True), title)
    chat.turn("new work")
    assert "bluefalcon" not in str(bodies()) + thread("ls").out and "new work" in bodies()
    assert "We priced bluefalcon" in bodies("--session", chat.name)


def test_what_is_said_while_the_user_reads_the_preview_goes_too(world):
    from core.commands import forget

    path = write_lines(world.folder / "s1.jsonl", [Claude(world.project).user("first bluefalcon")])
    thread("import", path)
    plan = forget.plan(world.ctx(), everything=True)
    write_lines(path, [Claude(world.project).user("unread bluefalcon")], "a")
    hook("UserPromptSubmit", "s2", prompt="/thread-reg dec use bluefalcon")
    forget.carry_out(plan)
    thread("import", write_lines(path, [Claude(world.project).user("afterwards")], "a"))
    assert "bluefalcon" not in thread("export").out and "afterwards" in bodies()
