"""A large import stores the same with its helper processes as without, even if they die."""

import os
import shutil
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing
from itertools import chain

import pytest

from core.commands import bulk_import
from core.history import ingest, line_source, read_ahead
from core.live import derived
from core.search.indexing import backlog
from core.store.digests import stale
from core.store.events import every_event
from tests.transcripts import Claude, imported, said, write_lines


def with_helpers(monkeypatch):
    monkeypatch.setattr(bulk_import, "_HELPED_FROM_BYTES", 0)
    monkeypatch.setattr(bulk_import, "_cores", lambda: 2)


def arriving(monkeypatch, bundled):
    """So little is read that it would come as one bundle, in which each file has a batch and an end."""
    received = read_ahead.received
    monkeypatch.setattr(read_ahead, "received", lambda stream: chain.from_iterable(map(bundled, received(stream))))


def three_sessions(world):
    for name in "abc":
        write_lines(world.folder / f"logs/{name}.jsonl", [Claude(world.project, name).user(f"feed numbat {name}")])
    return world.folder / "logs"


@pytest.mark.parametrize("dies_after", [None, 0, 3])
def test_the_log_and_the_report_are_the_same(world, monkeypatch, dies_after):
    for name in "abc":
        claude = Claude(world.project, name)
        records = [claude.user("<ide_selection>x</ide_selection> password: Zq9xK2mPv7Lw"), claude.record("progress")]
        records += [claude.queue("enqueue", "yes"), claude.user("yes"), *claude.tool("Bash", {"command": "ls"}, name)]
        write_lines(world.folder / f"logs/{name}.jsonl", [*records, "{broken\n"])

    def outcome():
        report, ctx = imported(world, world.folder / "logs"), world.ctx()
        rows = [vars(event) for event in every_event(ctx.store)]
        assert backlog(ctx) == 0
        world.close()
        shutil.rmtree(world.home.data)
        return report, rows

    alone, read_here = outcome(), []
    with_helpers(monkeypatch)
    read = line_source.LineSource.read
    monkeypatch.setattr(line_source.LineSource, "read", lambda *given: read_here.append(1) or read(*given))
    if dies_after is not None:
        arriving(monkeypatch, lambda messages: [messages[:dies_after]])
    report, rows = outcome()
    assert rows == alone[1] and "Zq9xK2mPv7Lw" not in str(rows)
    assert len(read_here) == {None: 0, 0: 3, 3: 2}[dies_after]
    assert report | {"known": 0} == alone[0] | {"known": 0}


def test_the_store_is_not_locked_while_the_next_files_are_awaited(world, monkeypatch):
    seen = []

    def bundled(messages):
        yield messages[:4]
        with closing(sqlite3.connect(world.ctx().store.path, timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
            seen.extend(other.execute("SELECT DISTINCT session FROM events ORDER BY 1"))
        yield messages[4:]

    with_helpers(monkeypatch)
    arriving(monkeypatch, bundled)
    assert imported(world, three_sessions(world))["sessions"] == 3
    assert seen == [("a",), ("b",)]


def test_files_that_shared_an_interrupted_transaction_are_read_again(world, monkeypatch):
    logs, store_batch = three_sessions(world), ingest.store_batch

    def interrupted_in_the_last(ctx, source, *rest):
        store_batch(ctx, source, *rest)
        if source.path.endswith("c.jsonl"):
            raise KeyboardInterrupt

    with monkeypatch.context() as cut_off, pytest.raises(KeyboardInterrupt):
        with_helpers(cut_off)
        arriving(cut_off, lambda messages: [messages[:2], messages[2:]])
        cut_off.setattr(ingest, "store_batch", interrupted_in_the_last)
        imported(world, logs)
    assert said(world.ctx().events) == ["feed numbat a"]
    assert imported(world, logs)["sessions"] == 2
    assert said(world.ctx().events) == ["feed numbat a", "feed numbat b", "feed numbat c"]


@pytest.fixture
def held_up(world, monkeypatch):
    """The helpers that an import has left behind, stopped before they have made anything."""
    monkeypatch.delenv("THREAD_AUTO_IMPORT")
    with_helpers(monkeypatch)
    helpers, start = [], subprocess.Popen

    def stopped(command, **options):
        process = start(command, **options)
        if "core.live.indexer" in command:
            process.send_signal(signal.SIGSTOP)
            helpers.append(process)
        return process

    monkeypatch.setattr(subprocess, "Popen", stopped)
    imported(world, three_sessions(world))
    assert backlog(world.ctx()) and len(stale(world.ctx().store)) == 3
    yield helpers
    for process in helpers:
        with process:
            process.kill()


def go_on(helpers):
    for process in helpers:
        process.send_signal(signal.SIGCONT)


def test_the_helpers_finish_after_the_command_has_returned(world, held_up):
    go_on(held_up)
    assert [process.wait() for process in held_up] == [0, 0, 0]
    assert not backlog(world.ctx()) and not stale(world.ctx().store)


def test_a_search_and_a_list_are_whole_before_the_helpers_have_finished(world, held_up):
    for command in (["search", "numbat"], ["ls"]):
        assert len(world.json("thread", *command, THREAD_AUTO_IMPORT="0")["results"]) == 3


def test_a_start_that_has_no_time_to_derive_anything_waits_for_the_helpers(world, held_up, monkeypatch):
    monkeypatch.setattr(derived, "_AWAITED_SECONDS", 120)
    threading.Timer(0.3, go_on, [held_up]).start()
    derived.for_recall(world.ctx(), 0)
    assert not stale(world.ctx().store)


def test_a_start_does_the_work_of_helpers_that_were_killed(world, held_up, monkeypatch):
    monkeypatch.setattr(derived, "_AWAITED_SECONDS", 0.2)
    for process in held_up:
        process.kill()
    derived.for_recall(world.ctx())
    assert not stale(world.ctx().store) and not os.listdir(world.home.path("background", "deriving"))
